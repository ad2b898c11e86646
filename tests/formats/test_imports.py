import re
from pathlib import Path

import pytest

import logtopics


@pytest.mark.parametrize(
    ("folder", "later"), [("formats", "scanner|state|mining"), ("scanner", "state|mining")]
)
def test_imports_go_one_way(folder, later):
    files = list((Path(logtopics.__file__).parent / folder).rglob("*.py"))
    assert files
    assert [f.name for f in files if re.search(rf"logtopics\.(?:{later})\b", f.read_text())] == []
