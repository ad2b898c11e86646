"""The daemon's pipeline, watch and scrape, on a clock that the test turns."""

import re
import time
from bisect import bisect_left
from concurrent.futures import Executor, Future
from datetime import datetime

from logtopics.queries.incidents import list_incidents
from logtopics.queries.selection import Filters, Selection
from logtopics.signals import watch
from logtopics.state import clock
from logtopics.state.snapshot import Snapshot
from tests.metrics.exporting import Host
from tests.mining import as_chunk
from tests.queries.asking import START


class _AtOnce(Executor):
    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


def watched(state, monkeypatch, lines, looks, restarts=(), **flags):
    """The minute at which each id was first scraped, and the incidents of the state at the end.

    The daemon reads, looks and is scraped at each of `looks`, in minutes from START.
    """
    times = [datetime.fromisoformat(line.split()[0]).timestamp() for line in lines]
    now, read, pages = START.timestamp(), 0, {}
    with monkeypatch.context() as patch:
        for owner, name in ((time, "time"), (time, "monotonic"), (clock, "_uptime")):
            patch.setattr(owner, name, lambda: now)
        patch.setattr(time, "thread_time", float)  # so that no look is put off for its cost
        patch.setattr(watch, "ThreadPoolExecutor", lambda _: _AtOnce())
        host = Host(state, engine="dendrogram", **flags)
        host.scrape()
        for minute in looks:
            if minute in restarts:
                host.restart()
                host.scrape()
            now = START.timestamp() + 60 * minute
            if (end := bisect_left(times, now)) > read:
                host.pipeline.feed("app.log", as_chunk(lines[read:end]))
                host.pipeline.flush("app.log")
                read = end
            host.pipeline.commit()
            host.scrape()  # begins the look that the next one shows
            for incident in re.findall(r'incident_info\{incident="([^"]+)', host.scrape()):
                pages.setdefault(incident, minute)
        host.pipeline.commit()
        snapshot = Snapshot(host.pipeline.store.connection)
        stored = list_incidents(Selection(snapshot, Filters())).incidents
        host.close()
    return pages, stored
