"""Topics of messages that come together, and their occurrences."""

import json
import random

import numpy as np
import pytest

from logtopics import Miner
from logtopics.queries.selection import Filters, Selection
from logtopics.queries.topics import list_topics, timeline
from logtopics.topics import bursts, model
from logtopics.topics.records import open_records
from tests.topics.feeding import BACKUP, BOOT, DAY, LOGIN, MAIL, START, Host, quiet_host, stamped
from tests.topics.test_commands import run

LINES = stamped(quiet_host())
KINDS = [BOOT, LOGIN, BACKUP, [MAIL]]


def learned(lines=LINES, online=True, batch=100, **flags):
    host = Host(online, **flags)
    host.feed(lines, batch)
    if not online:
        host.pipeline.finish()
    return host


def story(host):
    selection = Selection(host.snapshot(), Filters())
    return timeline(selection, list_topics(selection).topics)


def are_apart(host, kinds=KINDS):
    found = [set(host.topics(kind)) for kind in kinds]
    return [len(topics) for topics in found] == [1] * len(kinds) == [1] * len(set.union(*found))


@pytest.mark.parametrize("online", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_what_comes_together_is_one_topic_across_programs_and_pauses(online, seed):
    host = learned(online=online, seed=seed)
    assert are_apart(host)
    assert len(host.model.view.ids) == len(KINDS)


@pytest.mark.parametrize("flags", [{"engine": "lda"}, {"topics__document": "line"}])
def test_lines_can_be_the_documents(flags):
    assert not are_apart(learned(online=False, **flags))


def test_bursts_can_be_the_documents_of_lda_alone():
    assert are_apart(learned(online=False, engine="lda", topics__document="burst"))


@pytest.mark.parametrize("stamp", ["", "2025-03-03T00:00:00Z "])
def test_lines_are_the_documents_where_times_tell_nothing(stamp):
    miner, kinds = Host(online=False), ["disk is nearly full", "mail queue was flushed"]
    miner.pipeline.feed("log", "".join(f"{stamp}{line}\n" for line in kinds * 30).encode())
    miner.pipeline.finish()
    assert len(miner.model.view.ids) == 2


def test_lines_that_are_added_one_by_one_make_bursts_too():
    miner = Miner()
    for line in LINES:
        miner.add(line)
    assert len(miner.topics()) == len(KINDS)


@pytest.mark.parametrize("online", [False, True])
def test_chunks_make_no_difference(online):
    stories = (story(learned(online=online, batch=batch)) for batch in (1000, 37, 1))
    first, *others = (sorted((o.start, o.title, o.end, o.count) for o in told) for told in stories)
    assert first and others == [first, first]


def test_a_restart_within_a_burst_makes_no_difference():
    host, middle = Host(), [n for n, line in enumerate(LINES) if BOOT[3] in line][2]
    host.feed(LINES[:middle])
    host.restart()
    host.feed(LINES[middle:])
    assert story(host) == story(learned())


def test_files_read_one_after_another_make_bursts_by_time():
    host = Host(online=False)
    for program in sorted({line.split()[2] for line in LINES}):
        host.feed([line for line in LINES if line.split()[2] == program], source=program)
    host.pipeline.finish()
    assert story(host) == story(learned(online=False))


def test_bursts_are_the_same_when_few_runs_can_wait(monkeypatch):
    def documents():
        stored = open_records(learned(online=False, batch=1000).records()).array("documents")
        return stored[["key", "count"]].tolist()

    expected = documents()
    monkeypatch.setattr(bursts, "MOST_RUNS", 64)
    assert documents() == expected


def test_a_very_busy_host_gets_longer_runs_and_so_keeps_more_of_its_past(monkeypatch):
    monkeypatch.setattr(bursts, "MOST_RUNS", 2048)
    events = [(time, f"{'abcdefghij'[time % 10]}{'klmnopqrst'[time // 10 % 10]}: {kind}")
              for time in range(4000) for kind in ("Lease renewed", "Probe sent")]  # fmt: skip
    runs = learned(stamped(events), online=False, batch=8000).model.timeline().runs
    assert runs["count"].sum() > 4000  # of 8,000, each of which would be a run by itself


def test_a_busy_host_gives_the_sampler_few_words():
    rng, subjects = random.Random(0), "disk mail queue cache timer socket index lease".split()
    verbs = "opened closed checked renewed flushed moved locked scanned".split()
    lines = [f"app[1]: {noun} was {verb}" for noun in subjects for verb in verbs]
    host = learned(stamped((time, rng.choice(lines)) for time in range(0, 40_000, 2)), batch=5000)
    assert len(open_records(host.records()).array("token_words")) < 3000  # of some 20,000


def test_hosts_have_bursts_of_their_own():
    times = range(0, 5 * DAY, 7000)
    lines = stamped([(t, line) for t in times for line in LOGIN])
    lines += stamped([(t, line) for t in times for line in BOOT], host="other")
    assert are_apart(learned(sorted(lines), online=False), [LOGIN, BOOT])


@pytest.mark.parametrize("online", [False, True])
def test_on_a_busy_service_steady_traffic_is_a_topic_and_a_fault_another(online):
    steady = ["web[1]: Request served", "web[1]: Cache entry renewed", "db[2]: Commit done"]
    fault = ["web[1]: Request failed", "db[2]: Disk quota exceeded"]
    rng = random.Random(0)
    events = [(second, rng.choice(steady)) for second in range(1200)]
    events += [(second, rng.choice(fault)) for second in range(900, 1200, 3)]
    hosts = [learned(stamped(events), online, 2000, seed=seed) for seed in range(7)]
    assert all(are_apart(host, [steady, fault]) for host in hosts)


def test_a_new_kind_of_message_has_its_own_topic_on_arrival():
    host = learned()
    known = set(host.model.view.ids)
    alarm = [(9 * DAY + second, "sensor[2]: Thermal limit reached") for second in range(0, 200, 5)]
    (topic,) = set(host.feed(stamped(alarm), batch=1))
    assert topic not in known and "thermal" in host.model.view.summaries[topic]


def test_a_silence_closes_the_last_burst(monkeypatch):
    host = learned(stamped((second, line) for second, line in enumerate(BOOT)))
    assert story(host) == []
    monkeypatch.setattr(model, "GAP_SECONDS", 0)
    host.pipeline.maintain()
    assert [occurrence.count for occurrence in story(host)] == [len(BOOT)]


def test_the_timeline_tells_each_occurrence_and_a_step_that_never_came(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("TZ", "UTC")
    lines = stamped(quiet_host(unfinished=[6]))
    day = run(lines, "topics", "--timeline", "--since=2025-03-09", "--until=2025-03-11").stdout
    assert "05:00 kernel, systemd: " in day and ", 20 s, 6 messages\n" in day
    assert ", 1 message; lacks 1 usual step: Archive sent offsite\n" in day
    assert ", 9 min, 2 messages\n" in day and day.count("lacks") == 1


def test_a_topic_knows_its_title_rhythm_and_steps():
    topics = json.loads(run(LINES, "topics", "--steps", "--format=json").stdout)["topics"]
    (backup,) = (topic for topic in topics if topic["programs"] == ["backup", "uploader"])
    assert backup["title"] == "backup, uploader: dumping tables archive sent offsite"
    assert (backup["occurrences"], backup["interval"], backup["duration"]) == (8, DAY, 540)
    steps = [(step["template"], step["after"], step["share"]) for step in backup["steps"]]
    assert steps == [("Dumping the tables", 0, 1), ("Archive sent offsite", 540, 1)]


def test_a_stray_message_of_a_large_topic_is_no_occurrence():
    boot = [f"kernel: {a} {b}" for a in "Probing Loaded Mapping Testing Using".split() for b in
            "memory disk clock timer console network".split()]  # fmt: skip
    events = [(day * DAY, line) for day in range(5) for line in boot] + [(5.5 * DAY, boot[0])]
    assert len(story(learned(stamped(events), online=False))) == 5


def test_time_for_which_the_host_was_off_brings_no_topics_together():
    rng, hours = (
        random.Random(0),
        [*range(0, 10_800, 300), *range(40 * DAY, 40 * DAY + 10_800, 300)],
    )
    events = [(t + rng.randrange(300), MAIL) for t in hours[::3]]
    events += [(t + rng.randrange(300), LOGIN[0]) for t in hours[1::3]]
    assert are_apart(learned(stamped(events), online=False), [[MAIL], LOGIN[:1]])


def test_frequent_series_make_room_for_the_runs_of_rare_ones(monkeypatch):
    monkeypatch.setattr(bursts, "MOST_RUNS", 200)
    host = learned(online=False)
    found = host.model.timeline().occurrences(np.append(host.model.topic_of, -1)[
        host.pipeline.ledger.series["shape"]
    ])  # fmt: skip
    boots, mail = (found[topic] for topic in host.topics([BOOT[0], MAIL]))
    assert len(boots.start) == 4 and mail.start[0] > START + DAY and len(mail.start) < 200
