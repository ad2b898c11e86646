"""What a reader does with the report, in Chromium."""

import json
import re
from collections import Counter

import pytest

from tests.queries.asking import SAMPLE, ask, only, run, stamped, write_log
from tests.report.reading import bars_of, messages, numbers, open_report, rows

SAMPLE_LINES = SAMPLE.read_text().splitlines()


def test_an_incident_is_a_story_in_order_of_time(page, sample):
    incidents = ask("incidents", "--state", sample)["incidents"]
    assert page.each(".story", "node.id") == [incident["id"] for incident in incidents]
    findings = incidents[-1]["findings"]
    assert page.texts(".step time") == [finding["time"][11:19] for finding in findings]
    assert page.texts(".step b") == [finding["program"] for finding in findings]
    assert "kernel: EXT4-fs warning (device vdb1): filesystem full" in page.text(".open h3")
    (first,) = (line for line in SAMPLE_LINES if "filesystem full" in line)
    assert page.text(".story figure").startswith("First line")
    assert page.text(".story pre") == first
    assert any(re.match(r'could not extend file "base/\d+', t) for t in page.texts(".step code"))

    assert any("/checkout" in text and "status=502" in text for text in page.texts(".step mark"))

    # The charts are of its own hours, so the errors spread out and the silence shows.
    assert "02:00" in page.texts(".story .axis span")
    charts = dict(zip(page.texts(".step b"), bars_of(page, ".step svg"), strict=True))
    (onset,) = charts["kernel"]
    assert len(charts["postgres"]) > 10 and min(charts["postgres"]) >= onset
    assert len(charts["order-mailer"]) >= 3 and max(charts["order-mailer"]) < onset < 600


def test_a_story_names_the_value_that_stands_out(browser, shop):
    browser.open(shop / "report.html")
    assert any(re.match(r"\d+% are 10.0.0.2:80, usually 3\d%", t) for t in browser.texts("mark"))


def test_a_story_is_copied_as_text(page):
    page.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text }")
    page.click(".story button", "Copy")
    lines = page.evaluate("copied").splitlines()
    assert "2025-03-15 02:10 to 03:04 UTC" in lines[0] and lines[2].strip() in SAMPLE_LINES
    assert all(line.startswith("    ") for line in lines)


def test_a_long_story_shows_its_key_findings_first(browser, tmp_path):
    parts = "boiler pump valve gauge nozzle piston rotor turbine filter heater mixer cooler".split()
    lines = [stamped(minute, "tick") for minute in range(100)]
    lines += [stamped(100 + n / 6, f"warning: {p} {p}ing un{p}ed", p) for n, p in enumerate(parts)]
    lines += [stamped(102, "warning: cooler coolering uncoolered", "cooler")] * 50
    lines += [
        stamped(103 + n, "FATAL: the plant is down", p) for n, p in enumerate(("plant", "hq"))
    ]
    open_report(browser, tmp_path, write_log(tmp_path / "app.log", lines))
    shown = browser.texts(".step b")
    assert shown[0] == "boiler" and shown[-2:] == ["cooler", "plant"] and len(shown) < 10
    browser.click(".story button", "Show all")
    assert [name for name in browser.texts(".step b") if name != "app"] == [*parts, "plant"]
    browser.choose("program", "hq")
    assert browser.texts(".step b") == ["hq"] and "plant[7]" not in browser.text("#incidents")
    assert browser.text(".step .facts").endswith(" 1 message")


def test_files_and_their_state_tell_the_same_incidents(page, tmp_path):
    told = page.text("#incidents")
    open_report(page, tmp_path, SAMPLE)
    assert page.text("#incidents") == told


def test_a_run_is_told_against_good_ones(browser, tmp_path):
    steps = ["volume attached", "image copied to the node", "instance is running now"]
    good = [stamped(n, text) for n, text in enumerate(steps * 30)]
    bad = [stamped(500 + n, steps[0]) for n in range(90)] + [stamped(590, "error: no such image")]
    logs = write_log(tmp_path / "good.log", good), write_log(tmp_path / "bad.log", bad)
    open_report(browser, tmp_path, "--baseline", *logs)
    assert "Against 1 good run" in browser.text("#incidents")
    assert {"new", "missing"} <= set(browser.texts(".step .tag"))
    assert rows(browser) == [("volume attached", 90), ("error: no such image", 1)]
    assert all(text in browser.text("main") for text in steps)


@pytest.mark.parametrize("start", [1, 0.9], ids=["click", "drag"])
def test_a_spike_narrows_the_whole_page(page, sample, start):
    box = page.box("#timeline .chart")
    spike = box["width"] * (bars_of(page, "#timeline svg")[0][-2] + 2) / 1000
    page.drag((box["x"] + start * spike, box["y"] + 50), (box["x"] + spike, box["y"] + 50))
    view = page.evaluate("Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")
    assert view["to"] == "2025-03-15T03:00Z"
    assert view["from"][:13] == ("2025-03-15T02" if start == 1 else "2025-03-14T14")
    period = "--state", sample, "--since", view["from"], "--until", view["to"]
    expected = ask("clusters", *period)
    assert messages(page) == expected["messages"] < 1000
    counts = [(row["template"], row["count"]) for row in expected["clusters"]]
    assert len(rows(page)) >= min(len(counts), 25) and set(rows(page)) <= set(counts)
    assert numbers(page.texts(".topic .soft"))[0] == ask("topics", *period)["topics"][0]["count"]
    assert len(page.texts(".story")) == 1
    colours = page.each(".topic .swatch", "node.style.background")[:8]
    assert len(set(colours)) == len(colours) > 4 and "var(--other)" not in colours
    assert all(
        row in counts
        for row in zip(page.texts(".leaf .what"), numbers(page.texts(".leaf .count")), strict=True)
    )


def test_filters_give_true_counts_of_a_shared_cluster(browser, shop):
    browser.open(shop / "report.html")
    assert "cart 19, stock 7" in browser.texts("#clusters .programs")
    browser.choose("level", "error")
    assert {"cart (19)", "stock (7)"} <= set(browser.each("#program option", "node.text"))
    browser.choose("program", "cart")
    assert rows(browser) == [("error: lost the lease", 19)] and messages(browser) == 19
    assert browser.texts(".story") == []
    browser.click("#narrowed a", "program cart")
    browser.choose("host", "web2")
    assert rows(browser) == [("error: lost the lease", 7)]
    browser.click("#narrowed a", "level error")
    assert messages(browser) == 107


def test_the_commands_give_true_counts_of_a_shared_cluster(shop):
    row = only(ask("clusters", "--state", shop)["clusters"], "lease")
    assert row["programs"] == [{"value": "cart", "count": 19}, {"value": "stock", "count": 7}]
    flags = "clusters", "--state", shop, "--text", "lease"
    assert "  cart 19, stock 7  " in run(*flags)
    assert "  2 programs  " in run(*flags, COLUMNS="75")
    assert run(*flags, "--format", "csv").endswith(",cart=19 stock=7\n")


def test_a_topic_has_one_name_and_one_count(page, sample):
    topics = ask("topics", "--state", sample)["topics"]
    page.click("#topics button")
    names = [topic["title"] for topic in topics if topic["count"]]
    assert sorted(page.texts(".topic .name")) == sorted(names)
    assert set(page.texts(".legend .of-topic")) - {"other topics"} <= set(names)
    for topic in (topic for topic in topics if topic["count"]):
        card, count = f".topic[data-key='{topic['id']}']", topic["count"]
        page.click(card)
        assert numbers(page.texts(f"{card} .soft")) == [count]
        assert sum(count for _, count in rows(page)) == messages(page) == count
        assert page.each("#topic :checked", "node.text") == [f"{topic['title']} ({count})"]
        assert topic["words"][0] in page.texts(f"{card} .cloud span")


def test_a_cluster_opens_with_its_history_first_line_and_values(page):
    page.click("#clusters a", "mail queue flushed")
    lines = [line for line in SAMPLE_LINES if "mail queue flushed" in line]
    assert page.texts("dialog figcaption b")[0] == "First line"
    assert page.texts("dialog pre")[0] == lines[0] and page.texts("dialog pre")[-1] == lines[-1]
    assert "03-12" in page.texts("dialog .chart .axis span")
    assert page.text("dialog .chart .scale") == "Messages peak 8 per 2 h"
    page.click("dialog a", "Close")
    page.click("#clusters a", "Invalid user")
    users = Counter(re.findall(r"Invalid user (\w+)", SAMPLE.read_text()))
    shown = dict(
        re.findall(r"(\w+) (\d+) · ", " ".join(page.texts("dialog .shares li:has(code)")[:5]))
    )
    assert len(shown) == 5 and all(users[user] == int(count) for user, count in shown.items())


def test_search_looks_in_templates_lines_and_values(page):
    page.click("#text")
    page.call("Input.insertText", text="SPACE left")
    assert page.texts("#clusters .programs") == ["postgres"] == page.texts(".step b")
    page.choose("text", "jenkins")
    assert set(page.texts("#clusters .programs")) == {"sshd"}


def test_the_view_is_in_the_address(page, sample):
    def seen():
        return page.texts("body"), page.each("select, input", "node.value")

    states = [seen()]
    for act in (
        lambda: page.click(".story h3 a"),
        lambda: page.click("#main a"),
        lambda: page.click(".orders a", "rarest"),
        lambda: page.choose("level", "error"),
        lambda: page.choose("program", "systemd"),
        lambda: page.choose("text", "mailer"),
        lambda: page.choose("cut", 0.6),
        lambda: page.click("#clusters a.cluster"),
    ):
        act()
        page.call("Input.dispatchMouseEvent", type="mouseMoved", x=0, y=0)
        page.evaluate("document.activeElement.blur()")
        assert seen() != states[-1]
        states.append(seen())
    address = page.evaluate("location.hash")
    page.reload()
    page.evaluate("document.activeElement.blur()")
    assert seen() == states[-1]
    for state in reversed(states[:-1]):
        page.step_history(-1)
        assert seen() == state
    page.open(sample / "report.html", address[1:])
    page.evaluate("document.activeElement.blur()")
    assert seen() == states[-1]


def test_an_address_that_fits_nothing_does_no_harm(browser, sample):
    address = "from=x&to=1&level=loud&sort=constructor&cut=9&cluster=__proto__&open=<b>&program=<i>"
    browser.open(sample / "report.html", address)
    assert browser.each("#program :checked", "node.text") == ["<i> (0)"] and messages(browser) == 0
    browser.open(sample / "report.html", "from=1970-01-01T00:00Z&to=9999-01-01T00:00Z")
    assert messages(browser) == 3017


def test_the_commands_filters_are_stated_and_obeyed(browser, sample, tmp_path):
    flags = "--level", "error", "--program", "postgres", "--program", "nginx", "--until", "02:30"
    open_report(browser, tmp_path, "--state", sample, *flags)
    stated = "--until 2025-03-15 02:30 --level error --program postgres --program nginx"
    assert browser.text("#made-with code") == stated
    expected = ask("clusters", "--state", sample, *flags)["clusters"]
    assert rows(browser) == [(row["template"], row["count"]) for row in expected]
    assert browser.texts(".step b") == ["postgres", "nginx"]
    assert "past the end of this report" in browser.text(".about")
    count = only(expected, "No space")["count"]
    assert browser.texts(".step .facts")[0].endswith(f" {count} messages")
    browser.click("#clusters a", "No space")
    assert re.search(r"last seen 2025-03-15 02:2\d\.", browser.text("dialog"))
    written = (tmp_path / "report.html").read_text()
    assert max(re.findall(r"2025-03-15T\d\d:\d\d", written)) <= "2025-03-15T02:30"
    assert "filesystem full" not in written


def test_every_reader_sees_the_zone_it_was_made_in(browser, tmp_path):
    hours = ("2024-03-30T23", "2024-03-31T00", "2024-03-31T01", "2024-03-31T02")
    log = write_log(tmp_path / "app.log", (f"{hour}:30:00Z tick" for hour in hours))
    open_report(browser, tmp_path, log, TZ="Europe/Berlin")
    assert "2024-03-31 00:30 to 04:31 UTC+02:00" in browser.text("header")
    assert "02:30" not in browser.texts("#timeline .axis span")


def test_a_log_without_times_is_given_none(browser, tmp_path):
    log = write_log(tmp_path / "plain.log", ["cache warmed", "error: disk is gone"] * 3)
    run("scan", log, "--state", tmp_path)
    open_report(browser, tmp_path, "--state", tmp_path)
    assert "No times were found in plain.log" in browser.text("header")
    assert [count for _, count in rows(browser)] == [3, 3]
    browser.click("#clusters a", "disk is gone")
    assert "no times" in browser.text("dialog")
    assert not re.search(r"\d\d:\d\d|seen", browser.text("body")) and not browser.texts(".plot")

    # Beside a log that has times, it neither stretches the charts nor looks like an incident.
    dated = write_log(tmp_path / "app.log", [stamped(minute, "tick") for minute in range(90)])
    open_report(browser, tmp_path, dated, log)
    assert "2024-05-06 00:00 to 01:30" in browser.text("header") and messages(browser) == 96
    assert not browser.texts(".story, #changes .row")


def test_a_long_silence_is_cut_short_and_named(browser, tmp_path):
    lines = [stamped(minute, "tick") for minute in (*range(30), *range(14430, 14460))]
    open_report(browser, tmp_path, write_log(tmp_path / "app.log", lines))
    assert len(bars_of(browser, "#timeline svg")[0]) == 60
    assert "no message for 10 d" in browser.text(".legend")


def test_the_dendrogram_has_named_families_with_the_largest_first(page, sample, shop):
    def branches(nodes):
        for node in (node for node in nodes if node["children"]):
            yield node
            yield from branches(node["children"])

    tree = ask("tree", "--state", sample)["roots"]
    named = {(node["template"], node["count"]) for node in branches(tree) if "template" in node}
    names, sizes = page.texts(".branch b"), numbers(page.texts(".branch .count"))
    assert "customer <*> signed in with a <*>" in names
    assert set(zip(names, sizes, strict=True)) <= named
    assert "148 messages  customer <*> signed in with a <*>" in run("tree", "--state", sample)
    sizes = numbers(page.texts(".family li:first-child .count"))
    assert len(sizes) > 2 and sizes == sorted(sizes, reverse=True)

    box = page.box("#cut")
    page.drag((box["right"] - 8, box["y"] + 12), (box["x"] + 8 + 0.6 * 200, box["y"] + 12))
    groups = ask("clusters", "--state", sample, "--cut", 0.4)["cluster_count"]
    assert page.text("#cut-label") == f"A cut at 0.4 leaves {groups} groups"

    page.open(shop / "report.html")
    assert rows(page)[0][1] == 500 and not re.search("[a-z]", rows(page)[0][0])
    assert rows(page)[0][0] not in page.texts("#families .what")


def test_json_has_the_same_content(sample):
    content = json.loads(run("report", "--state", sample, "--format", "json"))
    assert content["hosts"] == ["web1"] and len(content["entries"]) == 37


def test_many_incidents_fold_and_each_keeps_to_its_host(browser, tmp_path):
    lines = [stamped(minute, "tick") for minute in range(0, 600, 5)]
    parts = (
        "boiler pump valve gauge nozzle piston rotor turbine filter heater mixer cooler fan oven"
    )
    for n, part in enumerate(parts.split()):
        lines.append(stamped(100 + 30 * n, f"error: {part} {part}ing un{part}ed", part, "web2"))
    lines.append(
        stamped(490, "error: oven ovening unovened", "oven", "web3").replace(":00+", ":30+")
    )
    open_report(browser, tmp_path, write_log(tmp_path / "app.log", sorted(lines)))
    assert len(browser.texts(".story")) == 12
    assert browser.text(".step .facts").endswith(" 1 message")
    browser.click("#incidents button", "2 earlier incidents")
    assert len(browser.texts(".story")) == 14
    assert "boiler" in browser.evaluate("document.activeElement.textContent")
    browser.choose("host", "web3")
    assert messages(browser) == 1 and not browser.texts(".story")
