import time
from datetime import date, datetime, timedelta

import pytest

from logtopics.errors import LogtopicsError
from logtopics.queries.times import parse_time
from tests.queries.asking import ask, state_of


@pytest.fixture(autouse=True)
def central_europe(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def seconds(text):
    return int(datetime.fromisoformat(text).timestamp())


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2h", "2024-03-31T08:00+02:00"),
        ("90 minutes ago", "2024-03-31T08:30+02:00"),
        ("now", "2024-03-31T10:00+02:00"),
        ("9:15", "2024-03-31T09:15+02:00"),
        ("23:00:30", "2024-03-30T23:00:30+01:00"),  # before the clocks went forward
        ("2024-01-05", "2024-01-05T00:00+01:00"),
        ("2024-01-05 02:10", "2024-01-05T02:10+01:00"),
        ("2024-01-05T02:10:00Z", "2024-01-05T02:10Z"),
        ("Feb 29 02:10", "2024-02-29T02:10+01:00"),
        ("Dec  3", "2023-12-03T00:00+01:00"),
    ],
)
def test_times_as_people_type_them(typed, meant):
    assert parse_time(typed, seconds("2024-03-31T10:00+02:00")) == seconds(meant)


def test_yesterday_is_by_the_calendar():
    assert parse_time("yesterday 14:00", 0) == seconds(f"{date.today() - timedelta(1)}T14:00")


def test_an_end_follows_its_start_over_midnight():
    start = seconds("2024-01-05T23:00")
    assert parse_time("01:00", start + 86400 * 9, not_before=start) == start + 7200


@pytest.mark.parametrize("typed", ["", "25:00", "2024-13-01", "Foo 3", "5", "9" * 400 + "x"])
def test_nonsense_is_refused(typed):
    with pytest.raises(LogtopicsError, match="cannot read the time"):
        parse_time(typed, 1_700_000_000)


def test_ages_count_from_now_unless_the_logs_are_old(tmp_path, sample):
    then = (datetime.now() - timedelta(hours=3)).astimezone().isoformat()
    state = state_of(tmp_path, [f"{then} web1 app[7]: tick"])
    assert [ask("clusters", state, "--since", age)["messages"] for age in ("2h", "4h")] == [0, 1]
    assert ask("clusters", sample, "--since", "2h")["since"] == "2025-03-15T01:04:00Z"
