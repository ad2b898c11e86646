import json
import random
import stat
from itertools import combinations

import pytest

from logtopics.tokens.vocabulary import is_common
from tests.queries.asking import SAMPLE, ask, refusal, run, stamped, write_log
from tests.report.browser import Browser
from tests.tools import require

HOSTILE = [
    "</script><script>window.owned = true</script> closes",
    "<img src=x onerror=window.owned=true> image",
    "<!--<script> comment $content ${script} \u2028 separator",
    '"><svg onload=window.owned=true> attribute \u202e reversed',
    "</style></title><link rel=stylesheet href=x.css> __proto__ constructor",
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    require("chromium")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    run("scan", SAMPLE, "--state", folder)
    run("report", "--state", folder, "--since", "02:10", "--output", folder / "report.html")
    return folder


@pytest.fixture
def page(browser, sample):
    browser.open(sample / "report.html")
    yield browser
    assert not browser.problems


def open_report(browser, folder, lines, *flags, name="app.log"):
    run("report", write_log(folder / name, lines), "--output", folder / "report.html", *flags)
    browser.open(folder / "report.html")


def test_it_shows_what_the_queries_say(page, sample):
    changes = ask("changes", "--state", sample, "--since", "02:10")["changes"]
    assert page.texts("#changes .id") == [change["id"] for change in changes]
    clusters = ask("clusters", "--state", sample)["clusters"]
    assert page.texts("#clusters .wide code") == [row["template"] for row in clusters]
    topics = ask("topics", "--state", sample)["topics"]
    assert page.texts(".cloud text:first-child") == [topic["words"][0] for topic in topics]
    page.enter("range", 1)
    totals = [text.split("\n")[1].split()[0] for text in page.texts("#timeline .bin title")]
    assert sum(map(int, totals)) == sum(row["count"] for row in clusters)


def test_words_in_a_cloud_do_not_overlap(page):
    clouds = page.evaluate(
        """[...document.querySelectorAll(".cloud svg")].map((cloud) => [...cloud.children].map(
            (word) => word.getBBox()).map((b) => [b.x, b.y + b.height / 2, b.width, b.height]))"""
    )
    pairs = [pair for cloud in clouds for pair in combinations(cloud, 2)]
    assert pairs
    for (x, y, width, height), (x2, y2, width2, height2) in pairs:
        assert x + width <= x2 or x2 + width2 <= x or abs(y - y2) > 0.4 * (height + height2)


def test_the_cut_moves_by_slider_and_by_hand(page, sample):
    page.enter("cut", 0.7)
    groups = len(ask("clusters", "--state", sample, "--cut", 0.7)["clusters"])
    assert f" in {groups} groups" in page.texts("#groups")[0]
    box = page.evaluate(
        """tree.scrollIntoView(); document.querySelector(".cut").getBoundingClientRect().toJSON()"""
    )
    page.drag((box["x"], box["y"] + 50), (box["x"] + 150, box["y"] + 50))
    assert page.texts("#cut-value") == ["0.20"]
    assert f" in {groups} groups" not in page.texts("#groups")[0]


def test_search_finds_a_cluster_and_opens_its_examples(page):
    page.enter("search", "SPACE left")
    assert page.texts("#clusters .program") == ["postgres"]
    examples = page.texts("#clusters pre")
    assert examples and set(examples) <= set(SAMPLE.read_text().splitlines())


def test_hostile_text_stays_text_and_nothing_is_fetched(browser, tmp_path):
    lines = [stamped(0, "tick"), *(stamped(300, text, "<b>app</b>") for text in HOSTILE)]
    open_report(browser, tmp_path, lines, name="<img src=x>.log")
    browser.evaluate("document.querySelectorAll('.row').forEach((row) => row.click())")
    shown = "\n".join(browser.texts("#clusters pre"))
    assert all(text.replace("\u202e", "\\u202e") in shown for text in HOSTILE)
    assert browser.evaluate("window.owned") is None
    assert browser.texts("img, b, link") == [] and len(browser.texts("script")) == 2
    requests = [sent["request"]["url"] for sent in browser.named("Network.requestWillBeSent")]
    assert requests == [(tmp_path / "report.html").as_uri()]
    assert not browser.problems


@pytest.mark.parametrize("engine", ["lda", "dendrogram"])
def test_one_line_and_one_engine_are_enough(browser, tmp_path, engine):
    open_report(browser, tmp_path, ["cache warmed"], "--engine", engine)
    assert len(browser.texts("#clusters .row")) == 1
    assert len(browser.texts("section[hidden]")) == 1
    assert not browser.problems


def test_thousands_of_clusters_make_a_small_page(browser, tmp_path):
    words = sorted({w for w in SAMPLE.read_text().split() if w.isalpha() and is_common(w)})
    rng = random.Random(0)
    lines = [stamped(n, " ".join(rng.sample(words, 9))) for n in range(5000)]
    open_report(browser, tmp_path, lines, "--engine", "dendrogram")
    assert browser.evaluate("content.entries.length") > 4900
    assert browser.evaluate("document.querySelectorAll('*').length") < 3000
    browser.evaluate("tree.scrollTop = 1e9; tree.dispatchEvent(new Event('scroll'))")
    last = browser.evaluate("forest.leaves.at(-1).entry.cluster.id")
    assert browser.texts(".leaf")[-1].startswith(last)
    browser.enter("search", last)
    assert browser.texts("#clusters .id") == [last]


def test_the_file_is_private_and_never_replaces_a_log(sample, tmp_path):
    assert not (sample / "report.html").stat().st_mode & stat.S_IROTH
    log = write_log(tmp_path / "app.log", ["cache warmed"])
    assert "is one of the logs" in refusal("report", log, "--output", log)
    assert "cannot write" in refusal(
        "report", "--state", sample, "--output", tmp_path / "no/r.html"
    )
    assert json.loads(run("report", "--state", sample, "--format", "json"))["hosts"] == ["web1"]
