"""The report on a phone, by keyboard, on paper, in both colour schemes, and at its limits."""

import random
import stat
from itertools import combinations
from math import dist
from pathlib import Path

import numpy as np
import pytest

from logtopics.queries.selection import Filters
from logtopics.report.content import content_of
from logtopics.report.page import page_of
from logtopics.state.reader import read_state
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.vocabulary import is_common
from tests.queries.asking import SAMPLE, ask, refusal, stamped, write_log
from tests.report.browser import PHONE
from tests.report.reading import messages, numbers, open_report, rows

HOSTILE = [
    "</script><script>window.owned = true</script> closes",
    "<img src=x onerror=window.owned=true> image",
    "<!--<script> comment $content ${script} \u2028 separator",
    '"><svg onload=window.owned=true> attribute \u202e reversed',
    "</style></title><link rel=stylesheet href=x.css> __proto__ constructor",
]
FOCUSED = "document.activeElement"


def test_on_a_phone_all_of_it_is_usable(browser, sample):
    def is_too_wide():
        rights = browser.each("main *:not(svg *), dialog *", "node.getBoundingClientRect().right")
        return max(*rights, browser.evaluate("document.documentElement.scrollWidth")) > PHONE[0]

    browser.open(sample / "report.html", size=PHONE)
    assert browser.each(".open h3", "node.getBoundingClientRect().bottom")[0] < PHONE[1]
    assert "error" in browser.text(".open h3") and not is_too_wide()
    for part in (".level", ".programs", ".plot"):
        assert len(browser.texts(f"#clusters {part}")) == len(rows(browser))

    # Scrolling moves neither the cut nor the period, wherever the finger lands.
    for selector in ("#cut", ".family .lines", "#timeline .chart"):
        box, top = browser.box(selector), browser.evaluate("scrollY")
        x, y = box["x"] + 20, box["y"] + 12
        browser.swipe((x, y), (x + 3, y + (150 if top else -150)))
        assert browser.evaluate("scrollY") != top and browser.evaluate("location.hash") == ""

    browser.open(sample / "report.html", size=PHONE)
    browser.click("#cut-steps a", "coarser")
    assert browser.text("#cut-label").startswith("A cut at 0.1")
    box = browser.box("#timeline .chart")
    browser.swipe((box["x"] + 200, box["y"] + 40), (box["right"] - 2, box["y"] + 40))
    assert 300 < messages(browser) < 2000
    browser.click(".step a")
    assert browser.texts("dialog pre") and not is_too_wide()


def test_by_keyboard_the_focus_is_never_lost(page):
    def focused():
        return page.evaluate(f"{FOCUSED} === document.body ? null : {FOCUSED}.textContent")

    def focus(selector):
        page.evaluate(f"document.querySelector({selector!r}).focus()")

    page.press("Tab", "Tab", "ArrowDown")
    assert page.evaluate(f"{FOCUSED}.id") == "program" and messages(page) < 3017
    page.step_history(-1)
    for selector in (".story h3 a", ".orders a:last-child", ".topic", ".topic"):
        focus(selector)
        text, address = focused(), page.evaluate("location.hash")
        page.press("Enter")
        assert focused() == text and page.evaluate("location.hash") != address

    focus("#clusters .more")
    page.press("Enter")
    assert focused() == rows(page)[25][0]
    page.press("Enter")
    assert page.evaluate(f"!!{FOCUSED}.closest('dialog[open]')")
    page.press("Escape")
    assert focused() == rows(page)[25][0] and "cluster=" not in page.evaluate("location.hash")

    focus("#timeline .chart")
    page.press("End")
    page.press("ArrowLeft", shift=True)
    page.press("Enter")
    assert "2025-03-15 02:00 to 04:00" in page.text("#narrowed")
    assert page.evaluate(f"{FOCUSED}.className") == "chart"
    focus("#narrowed .chip")
    page.press("Enter")
    assert messages(page) == 3017 and focused() is not None


def printed(browser, selector):
    """The texts that are on the page while it is being printed."""
    browser.call("Emulation.setEmulatedMedia", media="print")
    nodes = f"[...document.querySelectorAll({selector!r})].filter((n) => n.checkVisibility())"
    listener = f"() => {{ window.printed = {nodes}.map((node) => node.innerText); }}"
    browser.evaluate(f"addEventListener('beforeprint', {listener}, {{ once: true }})")
    browser.call("Page.printToPDF", pageRanges="1")
    return browser.evaluate("printed")


def test_on_paper_every_story_is_open_and_what_is_left_out_is_said(page):
    texts = printed(page, ".story figure, #clusters .row, #topics .more")
    assert sum(text.startswith("First line") for text in texts) == 4
    (more,) = (text for text in texts if "not printed" in text)
    assert len(texts) == 4 + 37 + 1 and more.endswith("more topics not printed")
    assert len(page.texts(".story.open")) == 1


def luminances(colour):
    channels = np.array(colour) / 255
    return np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)


def contrast(*colours):
    dark, light = sorted(luminances(c) @ (0.2126, 0.7152, 0.0722) + 0.05 for c in colours)
    return light / dark


def cielab(colour):
    to_xyz = [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]]
    x, y, z = np.cbrt(to_xyz @ luminances(colour))
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_aa_contrast_and_topics_can_be_told_apart(browser, sample, shop, scheme):
    script = Path(__file__).with_name("contrast.js").read_text()
    for folder, address in ((shop, "level=info"), (sample, "cut=0.5")):
        browser.open(folder / "report.html", address, scheme=scheme)
        browser.click(".step a")
        texts = browser.evaluate(f"{script}; contrasts()")
        assert len(texts) > 100
        assert [text for text, *colours in texts if contrast(*colours) < 4.5] == []
    paint = "painted([getComputedStyle(node).backgroundColor])"
    colours, (card,) = browser.each(".of-topic .swatch", paint), browser.each("#timeline", paint)
    assert len(colours) == 9 and min(contrast(colour, card) for colour in colours) >= 3
    assert min(dist(*pair) for pair in combinations(map(cielab, colours), 2)) > 25


def test_hostile_text_stays_text_and_nothing_is_fetched(browser, tmp_path):
    lines = [stamped(minute, "tick") for minute in range(99)]
    lines += [stamped(99, f"error: {text}", "<i>app</i>", "<i>host") for text in HOSTILE]
    log = write_log(tmp_path / "<img src=x>.log", lines)
    open_report(browser, tmp_path, log, "--source", "*", "--source", "</script><img src=y>")
    shown = browser.text("#incidents") + browser.text("#clusters")
    assert "<img src=x onerror" in shown and "\u202e" not in browser.text("body")
    for cluster in browser.evaluate("[...entryOf.keys()]"):
        browser.click(f"#clusters a[href*='{cluster}']")
        shown += "".join(browser.each("dialog pre", "node.textContent"))
        assert browser.each("img, i, link, [onload]", "node.outerHTML") == []
        browser.press("Escape")
    assert all(text.replace("\u202e", "\\u202e") in shown for text in HOSTILE)
    assert browser.evaluate("window.owned") is None and len(browser.each("script", "0")) == 2
    assert all(
        address.startswith("#") for address in browser.each("a", "node.getAttribute('href')")
    )
    requests = [sent["request"]["url"] for sent in browser.named("Network.requestWillBeSent")]
    assert requests == [(tmp_path / "report.html").as_uri()]


@pytest.mark.parametrize("engine", ["lda", "dendrogram"])
def test_one_line_and_one_engine_are_enough(browser, tmp_path, engine):
    log = write_log(tmp_path / "app.log", [stamped(0, "cache warmed")])
    open_report(browser, tmp_path, log, "--engine", engine)
    assert len(rows(browser)) == 1 and "try --learn" in browser.text("#incidents")
    assert ("Topics" in browser.texts("h2")) == (engine == "lda")
    browser.click("#clusters .cluster")
    assert "cache warmed" in browser.text("dialog pre")


def test_thousands_of_clusters_make_a_small_page(browser, tmp_path):
    words = sorted({w for w in SAMPLE.read_text().split() if w.isalpha() and is_common(w)})
    rng = random.Random(0)
    lines = [stamped(n, " ".join(rng.sample(words, 9))) for n in range(5000)]
    open_report(browser, tmp_path, write_log(tmp_path / "app.log", lines), "--engine", "dendrogram")
    clusters = numbers(browser.texts("#figures dd"))[2]
    assert clusters > 4900 and browser.evaluate("document.querySelectorAll('*').length") < 5000
    last = browser.evaluate("content.entries.at(-1).cluster.id")
    assert printed(browser, "#clusters .more") == [f"{clusters - 200:,} more clusters not printed"]
    browser.choose("text", last)
    assert len(rows(browser)) == 1


def test_a_large_history_gets_wider_cells_and_keeps_its_counts(
    browser, sample, tmp_path, monkeypatch
):
    monkeypatch.setattr("logtopics.report.counts.MOST_CELLS", 400)
    with read_state(sample) as connection:
        content = content_of(Snapshot(connection), Filters())
    assert sum(len(series.counts) for series in content.series) <= 2 * 400 + 100
    assert content.spans[-1].step == 60 < content.spans[-2].step
    (tmp_path / "report.html").write_text(page_of(content))
    browser.open(tmp_path / "report.html", "from=2025-03-13T07:07Z&to=2025-03-15T02:31Z")
    since, until = browser.evaluate("chosenPeriod().map(isoOf)")
    assert since < "2025-03-13T07:00" and until.startswith("2025-03-15T02:31")
    assert browser.evaluate("localTime(chosenPeriod()[0])") in browser.text("#narrowed")
    period = "--since", since, "--until", until
    assert messages(browser) == ask("clusters", "--state", sample, *period)["messages"]


def test_the_file_is_private_and_never_replaces_a_log(sample, tmp_path):
    assert not (sample / "report.html").stat().st_mode & stat.S_IROTH
    log = write_log(tmp_path / "app.log", ["cache warmed"])
    assert "is one of the logs" in refusal("report", log, "--output", log)
    assert "cannot write" in refusal(
        "report", "--state", sample, "--output", tmp_path / "no/r.html"
    )
