"""Each format-N.sql.gz is a dump of a state of that format. Never make one anew."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from logtopics import Miner
from logtopics.state.schema import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_state_opens_whole(version, tmp_path):
    dump = gzip.decompress(Path(__file__).with_name(f"format-{version}.sql.gz").read_bytes())
    with closing(sqlite3.connect(tmp_path / "state.db")) as connection:
        connection.executescript(dump.decode())
    miner = Miner.load(tmp_path)
    assert miner.add("Invalid user cy from 192.0.2.9").cluster == "wvhcdvg"
    assert [cluster.count for cluster in miner.clusters()] == [3, 1]
    assert sum(topic.count for topic in miner.topics()) == 4
    miner.save(tmp_path / "again")
