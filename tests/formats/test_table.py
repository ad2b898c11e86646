import pytest

from logtopics.formats import matching
from logtopics.formats.table import FORMATS
from tests.formats.reading import LATER, NOON, read


@pytest.mark.parametrize("entry", FORMATS, ids=[entry.name for entry in FORMATS])
def test_the_samples_of_an_entry(entry, monkeypatch):
    matched, entry_at = [], matching._entry

    def noting(*place):
        matched.append(entry_at(*place)[0])
        return entry_at(*place)

    monkeypatch.setattr(matching, "_entry", noting)
    for lines, template, level, host, program in entry.samples:
        time = NOON if "30:45" in lines or str(NOON) in lines else LATER
        assert read(lines.split("\n")) == [(template, level, time, host, program)]
    assert entry in matched
