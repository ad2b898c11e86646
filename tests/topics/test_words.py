import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logtopics.topics.words import MAX_WORDS, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Failed password for user ann from <*> port <*>", "failed password user port"),
        ("pam_unix(sshd:session): 0x1f x", "pam_unix sshd session"),
        ("Starting logrotate.service", "starting logrotate service"),
        ("4F2A9C01B7: to=cy, status=sent", "status"),
        ("Échec de connexion à <*>", "échec de connexion"),
        ("Сбой диска <*>", "сбой диска"),
        ("disk连接失败<*>", "disk 连接 接失 失败"),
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
