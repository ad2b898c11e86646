"""The links of the manual lead somewhere, and its examples print what it shows."""

import re
import shlex
from pathlib import Path

import pytest

from tests.queries.asking import run

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLES = [
    pytest.param(command, shown, id=f"{page.name}: {command}")
    for page in PAGES
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.S)
    for command, shown in re.findall(r"^\$ logtopics (.*)\n((?:[^$].*\n)*)", block, re.M)
    if "examples/syslog.log" in command
]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize(("command", "shown"), EXAMPLES)
def test_an_example_prints_the_lines_shown_in_their_order(command, shown, monkeypatch):
    monkeypatch.chdir(ROOT)
    printed = iter(run(*shlex.split(command, comments=True), COLUMNS="100").splitlines())
    for line in shown.splitlines():
        assert line == "..." or line in printed
