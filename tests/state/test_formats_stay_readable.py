"""The files here were written by released versions. Never make one anew."""

import gzip
import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from logtopics import Miner
from tests.daemon import LOGTOPICS

HERE = Path(__file__).parent
SECRETS = "swordfishery opensesamely tigerlilies xyzzyplugh abracadabra".split()
UPLOADS, BAD_BLOCK, UNITS = "t34s47g", "v3nngsj", "phzqp2r"


def restore(name, folder):
    folder.mkdir(exist_ok=True)
    with closing(sqlite3.connect(folder / "state.db")) as connection:
        connection.executescript(gzip.decompress((HERE / f"{name}.sql.gz").read_bytes()).decode())


def leaks(text):
    return [secret for secret in SECRETS if secret in text.lower()]


def logtopics(*arguments):
    return subprocess.check_output([LOGTOPICS, *map(str, arguments)], text=True)


def test_a_stored_state_opens_whole(tmp_path):
    restore("format-1", tmp_path)
    miner = Miner.load(tmp_path)
    assert miner.add("Invalid user cy from 192.0.2.9").cluster == "wvhcdvg"
    assert [cluster.count for cluster in miner.clusters()] == [3, 1]
    assert sum(topic.count for topic in miner.topics()) == 4
    miner.save(tmp_path / "again")


def test_a_query_shows_no_secret_of_a_released_state(tmp_path):
    restore("format-1-with-secrets", tmp_path)
    assert leaks((tmp_path / "state.db").read_text("latin-1")) == SECRETS
    logtopics("report", "--state", tmp_path, "--output", tmp_path / "report.html")
    listed = logtopics("clusters", "--state", tmp_path, "--format", "json")
    assert len(json.loads(listed)["clusters"]) == 10
    assert not leaks(listed + (tmp_path / "report.html").read_text())


def test_a_released_state_is_cleaned_and_keeps_its_ids_names_and_mutes(new_host, tmp_path):
    restore("format-1-with-secrets", tmp_path / "state0")
    host = new_host()
    assert not leaks("".join(file.read_text("latin-1") for file in host.state.iterdir()))
    assert not host.log(
        "fatima uploaded a report", "error: bad block 9", "error: mariadb -pOther ran out of time"
    )
    host.pipeline.rebuild()
    host.restart()
    listed = json.loads(logtopics("clusters", "--state", host.state, "--format", "json"))
    rows = {row["id"]: row for row in listed["clusters"]}
    assert (rows[UPLOADS]["count"], rows[UPLOADS]["name"]) == (9, "uploads")
    assert (rows[BAD_BLOCK]["count"], rows[BAD_BLOCK]["muted"]) == (4, True)
    assert (len(rows), listed["messages"]) == (10, 23)


def test_a_released_catalogue_gives_its_ids_and_is_exported_clean(new_host, tmp_path):
    host = new_host(catalogue=str(HERE / "catalogue-1.json"))
    assert not host.log("fatima uploaded a report", "Failed to start postfix.service.")
    assert (host.by_cluster()[UPLOADS], host.by_cluster()[UNITS]) == (1, 1)
    assert len(host.log("Failed to start nginx.service.")) == 1
    exported = logtopics("export", "--state", host.state)
    assert not leaks(exported)
    assert len(json.loads(exported)["clusters"]) == 10


def test_a_catalogue_holds_wording_only(tmp_path):
    names = "xiomara wiki.corp.example horse kwame@example.org brightwater tangerine".split()
    lines = [
        "mailbox of xiomara is nearly full",
        "error: cannot reach wiki.corp.example",
        "unlocked the vault with key horse",
        "letter for kwame@example.org was queued",
        "Failed to start brightwater.service.",
        "order noted state=open owner=tangerine",
    ]
    (tmp_path / "app.log").write_text("\n".join(lines))
    exported = logtopics("export", tmp_path / "app.log")
    assert not [name for name in names if name.split(".")[0].split("@")[0] in exported]
    assert "is nearly full" in exported
    (tmp_path / "catalogue.json").write_text(exported)
    labels = logtopics("label", tmp_path / "app.log", "--catalogue", tmp_path / "catalogue.json")
    assert all(json.loads(label)["cluster"] in exported for label in labels.splitlines())
