import re

from hypothesis import given, settings
from hypothesis import strategies as st

from logtopics.sieve import Phrases, Sieve

ATOMS = st.sampled_from(
    [*"abK é密", r"\w", r"\W", r"\s", r"\S", r"\d", ".", "[^a]", "[a-k]", r"[^\sé]", r"\n", r"\?"]
)
COUNTS = st.sampled_from(["?", "*", "+", "*?", "++", "{2}", "{1,3}", "{17,}", "{0,40}"])
ANCHORS = st.sampled_from([r"\b", r"\B", "^", "$", r"\A", r"\Z"])


def combined(parts):
    return st.one_of(
        st.builds("{}{}".format, parts, parts),
        st.builds("(?:{}|{})".format, parts, parts),
        st.builds("(?:{}){}".format, ATOMS, COUNTS),
        st.builds("({}{})".format, st.sampled_from(["", "?=", "?!", "?i:", "?>", "?s:"]), parts),
        st.builds("({}{})".format, st.sampled_from(["?<=", "?<!"]), ATOMS),
        st.builds(r"({})\1".format, ATOMS),
    )


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.recursive(ATOMS | ANCHORS, combined, max_leaves=6),
    st.sampled_from([0, re.ASCII, re.IGNORECASE, re.MULTILINE, re.DOTALL]),
    st.lists(st.lists(st.sampled_from([*"abkKA1 \n\x1cé密?\u212a", "a" * 20])), min_size=20),
)
def test_no_match_is_missed(source, flags, texts):
    try:
        pattern = re.compile(source, flags)
    except re.error:  # a reference to a group that is still open
        return
    sieve = Sieve(pattern)
    for text in map("".join, texts):
        assert pattern in sieve.passing(text) or not pattern.search(text), text


def test_only_patterns_that_come_close_pass():
    card, command = re.compile(r"(?<!\w)\d{13,16}"), re.compile(r"mysql(?= -p)")
    sieve = Sieve(card, command)
    assert not sieve.passing("mysql started on port 3306 in Zürich")
    assert sieve.passing("ran mysql -pX") == [command]
    assert sieve.passing("id x1234567890123") == [card]


def test_phrases_are_found_as_they_are_written():
    phrases = Phrases(["no such file", "i/o error (disk)", "file"])
    assert sorted(phrases.passing("\udcff: no such file")) == ["file", "no such file"]
    assert phrases.passing("an i/o error (disk)") == ["i/o error (disk)"]
    assert not phrases.passing("an i/o error disk")
