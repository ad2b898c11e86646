import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logtopics.topics.words import MAX_WORDS, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Failed password for root from <*> port <*>", "failed password root port"),
        ("pam_unix(sshd:session): ext4 0x1f 12ms x", "pam_unix sshd session ext4"),
        ("open /var/lib/app.db: __init__", "open var lib app db init"),
        ("Échec de connexion à <*>", "échec de connexion"),
        ("Сбой диска <*>", "сбой диска"),
        ("डिस्क भरी हुई", "डिस्क भरी हुई"),
        ("disk连接失败<*>", "disk 连接 接失 失败"),
        ("<*> <*>: " + "z" * 41, ""),
    ],
)
def test_words(text, words):
    assert words_of(text) == words.split()


@settings(derandomize=True)
@given(st.text() | st.text("ab_1 .-<*>"), st.integers(1, 100))
def test_any_text_gives_few_words_without_spaces(text, times):
    words = words_of(text * times)
    assert len(words) <= MAX_WORDS
    assert " ".join(words).split() == words


@settings(derandomize=True)
@given(st.text("aB_1 .-<*>"))
def test_ascii_words_do_not_depend_on_other_scripts_nearby(text):
    assert words_of(text + " ¶") == words_of(text)
