import json
import random
import string

import pytest

from logtopics.state.writer import Store
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.protected import protected_words
from logtopics.tokens.vocabulary import listed_words
from tests.mining import Mined, as_chunk, new_pipeline

NAMES = "ann bob cy dora eve finn gus hal ida jo".split()
TAIL = " in the course of the usual round that the scheduler makes over all of its many queues" * 12


def letters(generator, length=12):
    return "".join(generator.choices(string.ascii_lowercase, k=length))


@pytest.mark.parametrize("distance", ["f-measure", "wer"])
@pytest.mark.parametrize("tail", ["", TAIL])
@pytest.mark.parametrize(
    ("line", "one", "other"),
    [
        ("backup job nightly {}", "succeeded", "failed"),
        ("{} password for ann from 192.0.2.1 port 22 ssh2", "Accepted", "Failed"),
        ("guest vm-17 state change: VM {}", "Started", "Paused"),
        ("GET /api/items {} 12ms", "200", "503"),
        ("request served status={} took=12ms", "200", "404"),
        ("worker exited with status {}", "0", "3"),
        ("check finished with {} errors", "0", "3"),
        ("mail to=<ann> status={}", "sent", "undeliverable"),
        ("[2026-03-04 12:30:45] production.{}: Sync ended", "INFO", "ERROR"),
        ('[GIN] 2026/03/14 - 10:00:00 | {} | 1.2ms | 192.0.2.1 | GET "/a"', "200", "503"),
        ("sync done err={}", "<nil>", "EOF"),
        ("check of item 1 errno={}", "0", "13"),
        ("check of item 1 {}", "✅", "❌"),
        ("peer is {}reachable", "", "not "),
        ("volume was {}mounted", "", "un"),
        ("2026-03-04 12:30:45 {} queue is long", "INFO", "ERROR"),
        ("event=job_{} id=7", "done", "failed"),
        ("check ran success={}", "true", "false"),
        ("node is {}", "Ready", "NotReady"),
        ("write: {}", "Broken pipe", "Disk quota exceeded"),
        ("任务 7 {}", "成功", "失败"),
    ],
)
def test_failure_never_merges_with_success(line, one, other, tail, distance):
    lines = [line.format(word) + tail for word in (one, other)]
    assert len(set(Mined(lines, clusters__cut=1, clusters__distance=distance).ids)) == 2


def test_an_outcome_at_the_end_of_a_long_line_counts():
    assert len(Mined([f"job{TAIL} {end}" for end in ("succeeded", "failed")]).counts) == 2


@pytest.mark.parametrize(
    "field",
    [
        {"status": 503},
        {"state": "failed"},
        {"error": "no route"},
        {"err": {"type": "A"}},
        {"allowed": False},
    ],
)
def test_an_outcome_in_a_json_field_counts(field):
    lines = [json.dumps({"msg": "request done", "status": 200} | extra) for extra in ({}, field)]
    assert len(set(Mined(lines, clusters__cut=1).ids)) == 2


def test_outcome_words_can_be_added():
    lines = [f"the light on the main board is {colour}" for colour in ("green", "red")]
    assert len(Mined(lines, clusters__cut=0.5).counts) == 1
    assert len(Mined(lines, clusters__cut=0.5, clusters__outcome_words=["red"]).counts) == 2


def test_names_of_any_length_make_one_cluster():
    lines = [f"Invalid user {name} from 192.0.2.1" for name in (*NAMES, "mary jane", "")]
    assert Mined(lines).counts == {"Invalid user <*> from <*>": 12}


def test_keyed_values_are_variables():
    operations = ("cache flush complete", "closing the object store")
    lines = [f"user={name} op={operation}" for name in NAMES[:3] for operation in operations]
    assert Mined(lines).counts == {f"user=<*> op={operation}": 3 for operation in operations}


def test_json_in_any_key_order_and_delimited_lines():
    lines = []
    for second in range(6):
        fields = [("ts", f"2030-01-01T00:00:0{second}Z"), ("level", "info"), ("msg", "tick")]
        lines.append(json.dumps(dict(random.Random(second).sample(fields, 3))))
        lines.append(f"2030-01-0{second + 1}|worker|job_done|{second * 7}")
        lines.append(json.dumps(dict(random.Random(second).sample([("a", 1), ("b", second)], 2))))
    assert sorted(Mined(lines).counts.values()) == [6, 6, 6]


def test_templates_read_like_the_statement():
    lines = [
        f"Failed password for {n} from 192.0.2.{len(n)} port {len(n) * 999} ssh2" for n in NAMES
    ]
    assert list(Mined(lines).counts) == ["Failed password for <*> from <*> port <*> ssh2"]
    assert list(Mined(["link eth0 is slow", "link eth1 is slow"]).counts) == ["link <*> is slow"]


def test_titles_of_several_words_are_one_variable():
    titles = [
        "Mail Relay",
        "Daily Report Job",
        "Time Sync",
        "Disk Monitor Daemon",
        "Web Proxy",
        "Key Agent",
    ]
    assert Mined([f"Failed to start {title}." for title in titles]).counts == {
        "Failed to start <*>.": 6
    }


def test_words_of_any_script_are_words():
    lines = ["соединение закрыто 1", "соединение открыто 2", "соединение закрыто 3", "用户7登录"]
    assert Mined(lines).counts == {
        "соединение закрыто <*>": 2,
        "соединение открыто <*>": 1,
        "用户<*>登录": 1,
    }


def test_order_changes_nothing():
    generator = random.Random(1)
    lines = [f"mail for {letters(generator, 5)} queued at {n}" for n in range(150)]
    lines += [f"{letters(generator, 6)} sent {letters(generator, 6)} a note" for _ in range(150)]
    lines += [f"the {part} cache was cleared" for part in ("page", "name", "route")]
    lines += [f"Invalid user {name} from 192.0.2.1" for name in NAMES]
    expected = dict(zip(lines, Mined(lines).ids, strict=True))
    assert len(set(expected.values())) == 6
    for _ in range(3):
        generator.shuffle(lines)
        assert dict(zip(lines, Mined(lines).ids, strict=True)) == expected


def test_the_first_id_outlives_new_names_and_a_restart(tmp_path):
    ids = []
    for names in (NAMES[:1], NAMES[1:4], NAMES[4:]):
        store = Store.open(tmp_path)
        pipeline = new_pipeline(online=True, store=store)
        for name in names:
            pipeline.feed("app.log", as_chunk([f"session opened for {name}"]))
            pipeline.flush("app.log")
            pipeline.commit()
            ids += [cluster.id for cluster in pipeline.dendrogram.table.clusters.values()]
        store.close()
    assert ids == [ids[0]] * len(NAMES)
    assert pipeline.dendrogram.table.clusters[1].template == "session opened for <*>"


def test_a_merged_id_still_resolves():
    pipeline, founded = new_pipeline(online=True), []
    for part in ("page", "name", "route", "block", "file", "query"):
        pipeline.feed("app.log", as_chunk([f"the {part} cache was cleared"]))
        pipeline.flush("app.log")
        pipeline.sync()
        founded += [
            c.id for c in pipeline.dendrogram.table.clusters.values() if c.id not in founded
        ]
    pipeline.rebuild()
    ((number, cluster),) = pipeline.dendrogram.table.clusters.items()
    assert len(founded) > 1
    assert (cluster.id, cluster.template) == (founded[0], "the <*> cache was cleared")
    assert {pipeline.dendrogram.number_of(name) for name in founded} == {number}


def test_fresh_words_add_nothing_to_memory_and_hide_no_failure():
    generator = random.Random(2)
    lines = [f"request {letters(generator)} finished" for _ in range(50_000)]
    mined = Mined([*lines, "request failed finished"], engine="both")
    assert mined.counts == {"request <*> finished": 50_000, "request failed finished": 1}
    assert len(mined.ledger.shapes) < 100
    assert len(mined.pipeline.scanner.forms.readings) < 100


@pytest.mark.parametrize("flood", ["{}", "failed {}"])
def test_a_rare_error_is_listed_whatever_floods_the_caps(flood):
    generator = random.Random(3)
    vocabulary, size = sorted(listed_words() - protected_words(Outcomes())), 3000
    if flood == "{}":
        vocabulary, size = [letters(generator, 6) for _ in range(300_000)], 50_000
    words = (" ".join(generator.sample(vocabulary, 6)) for _ in range(size))
    lines = [f"Mar  4 12:30:45 h noisy: {flood.format(text)}" for text in words]
    lines.append("Mar  4 12:30:45 h raid: array degraded, disk 3 failed")
    if flood == "{}":
        lines.append("Mar  4 12:30:45 h noisy: qqq www eee rrr ttt failed")
    mined = Mined(*(lines[at : at + 500] for at in range(0, len(lines), 500)), limits__shapes=200)
    assert mined.counts["array degraded, disk <*> failed"] == 1
    assert flood != "{}" or mined.counts["qqq www eee rrr ttt failed"] == 1
    assert mined.counts[None] > 0.95 * size
    assert len(mined.pipeline.scanner.forms.readings) < 3100
    assert mined.counts.total() == len(lines)
    assert len(mined.ledger.shapes) <= 200


def test_a_digit_does_not_mask_a_failing_unit():
    mined = Mined([f"Failed to start {name}.service" for name in ("apache2", "bind9", "k3s")])
    assert len(mined.ledger.shapes) == 3


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("Search returned {} results", ["503", "250", "12"]),
        ("POST /a took {} ms", ["503", "204"]),
        ('Search query "{}" took 3 ms', ["desk lamp", "usb cable", "tv"]),
        ("Notifying members: {}", ["alice, grace, carol", "bob, eve", "finn"]),
        ("{} sent a message to the desk", [*NAMES, "mark", "will"]),
        ("ユーザー{}がログインしました", NAMES),
    ],
)
def test_values_that_could_pass_for_wording(line, values):
    mined = Mined([line.format(value) for value in values])
    assert (len(set(mined.ids)), mined.details()[1]) == (1, "info")


@pytest.mark.parametrize(
    "line",
    [
        "2026-03-04 12:30:45 INFO will auth {}",
        '2026-03-04T12:30:45Z,INFO,auth,"{}"',
        '{{"severity":"INFO","textPayload":"{}"}}',
        '{{"level":"INFO","fields":{{"message":"{}"}}}}',
        '{{"unheard_of":"{}"}}',
    ],
)
def test_statements_stay_apart_behind_an_odd_prefix(line):
    texts = (
        "Cache warmed in 3 ms|Scheduler tick|Flushing buffers|Pool resized to 3|"
        "Checkpoint written at offset 3|Heartbeat received from node 3|Queue drained"
    )
    assert len(set(Mined([line.format(text) for text in texts.split("|")]).ids)) == 7


def test_repeated_message_counts_as_that_many():
    lines = [
        "Mar  4 12:30:45 h a[1]: " + text
        for text in ("disk 3 is slow", "message repeated 5 times: [ disk 3 is slow]")
    ]
    assert Mined(lines).counts == {"disk <*> is slow": 6}


def test_secrets_are_not_stored(tmp_path):
    lines = [
        "login with password=hunter2 for ann",
        'calling {"api_key": "swordfish"} now',
        "header Authorization: Bearer opensesame",
        "fetching https://ann:letmein@example.org/x",
        "2026-03-04 12:30:45 INFO X-Api-Key: hunter2x",
        "sent password=b'hunter2y' and <password>hunter2z</password>",
        "ran curl -u ann:swordfish https://example.org/?key=opensesame",
        "got Cookie: sid=a; auth=letmein",
        "CREATE USER ann IDENTIFIED BY 'letmein'",
        "swordfishA" + "b" * 54,
        "last and still open token=xyzzyplugh",
    ]
    store = Store.open(tmp_path)
    pipeline = new_pipeline(online=True, store=store, engine="both")
    pipeline.feed("app.log", as_chunk(lines))
    pipeline.commit()
    store.close()
    stored = (tmp_path / "state.db").read_bytes()
    assert b"login with password" in stored
    for secret in (b"hunter2", b"swordfish", b"opensesame", b"letmein", b"xyzzyplugh"):
        assert secret not in stored
