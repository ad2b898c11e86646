"""The daemon's loop: read, count, publish, commit, sleep."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

from msgspec.structs import replace

from logtopics import globs, jit
from logtopics.errors import LogtopicsError
from logtopics.metrics.exporter import Exporter
from logtopics.mining.pipeline import Pipeline
from logtopics.service.commits import Commits
from logtopics.service.memory import Memory
from logtopics.service.signals import Signals
from logtopics.service.systemd import Notifier
from logtopics.service.waker import Waker
from logtopics.settings import Settings
from logtopics.sources.follow import Follower
from logtopics.sources.lines import CHUNK_SIZE, Chunk
from logtopics.sources.names import printable
from logtopics.sources.positions import POSITIONS
from logtopics.sources.source import SourceHealth
from logtopics.state import schema
from logtopics.state.location import state_directory
from logtopics.state.writer import Store

_OWN_PROGRAM = "logtopics"
# A turn costs much the same for few lines as for many, so a dense trickle gets fewer turns. The
# last message of each waits for the next turn, and in a dense trickle that is under one in 100.
_TICK, _DENSE_TICK, _DENSE_LINES_A_SECOND = 0.1, 0.14, 750
_QUIET_SECONDS = 0.12  # without a further line, after which a source's last message is whole
_HEARTBEAT_SECONDS = 1.0
_BACKLOG_PUBLISH_SECONDS = 0.5  # the engines work more cheaply on larger batches
_NEED_A_RESTART = ("state", "engine", "catalogue", "seed", "clusters", "topics")

_log = logging.getLogger(__name__)


def serve(paths: Sequence[str], load: Callable[[], Settings], signals: Signals) -> None:
    """Run until SIGTERM or SIGINT. `load` reads the settings, at the start and on SIGHUP."""
    settings, notifier, memory = _without_own_output(load()), Notifier(), Memory()
    jit.compile_in_children(lambda: Pipeline(Settings(), Store.in_memory()).warm_up())
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store.open(state_directory(settings, writing=True))))
        pipeline = Pipeline(settings, store, online=True)
        with schema.reading(store.path):
            follower = stack.enter_context(closing(Follower(store.records(POSITIONS))))
        exporter = Exporter(settings, pipeline)
        daemon = Daemon(paths, pipeline, follower, exporter)
        sources = daemon.follow(follower.choose(paths, settings), settings)
        pipeline.warm_up()
        waker = stack.enter_context(closing(Waker()))
        signals.has_work_to_save = True
        daemon.commits.try_commit(time.monotonic())
        host, port = exporter.start()
        stack.callback(exporter.stop)
        _log.info("following %s; state in %s", sources, printable(str(store.path.parent)))
        _log.info("serving /metrics on %s:%d", f"[{host}]" if ":" in host else host, port)
        notifier.send(f"READY=1\nSTATUS=Following {sources}")
        while not (signals.stop or follower.has_ended()):
            if signals.reload:
                signals.reload = False
                notifier.send("RELOADING=1")
                notifier.send(f"READY=1\nSTATUS={daemon.reload(load)}")
            notifier.ping(time.monotonic())
            memory.release_if_grown(time.monotonic())
            daemon.turn(waker, wake_by=notifier.next_ping)
        notifier.send("STOPPING=1")
        daemon.finish()
        if follower.has_ended():
            failed = [
                f"{source.name}: {source.error}" for source in follower.health() if source.error
            ]
            if failed:
                raise LogtopicsError(f"cannot read {failed[0]}; try `logtopics scan`")
            _log.info("the input has ended")


class Daemon:
    def __init__(
        self, paths: Sequence[str], pipeline: Pipeline, follower: Follower, exporter: Exporter
    ) -> None:
        self.commits = Commits(pipeline, follower)
        self._paths = paths
        self._pipeline, self._follower, self._exporter = pipeline, follower, exporter
        # By source, when its last message is counted. An earlier run may have left some open.
        self._flush_at = dict.fromkeys(pipeline.scanner.sources(), 0.0)
        self._unpublished = True
        self._last_tick, self._lines_at_tick = 0.0, pipeline.ledger.lines
        self._next_tick = self._next_heartbeat = self._next_backlog_publish = 0.0
        self._health: dict[str, SourceHealth] = {}
        self._doubts: set[tuple[str, str]] = set()

    def follow(self, sources: Sequence[str], settings: Settings) -> str:
        """Returns the sources as text."""
        # Opening and closing the database as a log would drop SQLite's locks.
        state = os.path.realpath(self._pipeline.store.path)
        lock = os.path.join(os.path.dirname(state), schema.LOCK_NAME)
        own_paths = [globs.escape(os.path.realpath(f"/dev/fd/{number}")) for number in (1, 2)]
        self._follower.follow(
            sources, settings, [*own_paths, globs.escape(state) + "*", globs.escape(lock)]
        )
        return ", ".join(map(printable, sources))

    def reload(self, load: Callable[[], Settings]) -> str:
        """Apply new settings, or none of them. Returns a line about the outcome."""
        try:
            settings = _without_own_output(load())
            sources = self._follower.choose(self._paths, settings)
            self._exporter.reconfigure(settings)
        except LogtopicsError as error:
            _log.error("keeping the old settings: %s", printable(str(error)))
            return f"Kept the old settings: {printable(str(error))}"
        self._pipeline.reconfigure(settings)
        outcome = self.follow(sources, settings)
        running = self._pipeline.settings
        if later := [k for k in _NEED_A_RESTART if getattr(settings, k) != getattr(running, k)]:
            outcome += f"; changes to {', '.join(later)} take a restart"
        _log.info("reloaded the settings; following %s", outcome)
        return f"Following {outcome}"

    def turn(self, waker: Waker, wake_by: float) -> None:
        follower = self._follower
        now = time.monotonic()
        is_tick = now >= self._next_tick  # in a backlog, most turns only read
        follower.poll(self._feed, waker.touched(now) if is_tick else ())
        if is_tick:
            self._set_next_tick(now)
            self._flush_quiet_sources(now)
        self._pipeline.maintain()
        if now >= self._next_heartbeat:
            self._heartbeat(waker, now)
        is_behind = follower.next_poll() <= now
        if self._unpublished and is_tick and (not is_behind or now >= self._next_backlog_publish):
            self._next_backlog_publish = now + _BACKLOG_PUBLISH_SECONDS
            self._pipeline.sync()
            self._exporter.publish(follower.health(), self.commits.failures)
            self._unpublished = False
        if now >= self.commits.due:
            self.commits.try_commit(now, is_behind)
        if not is_behind:
            self._rest(waker, wake_by)

    def finish(self) -> None:
        self._follower.drain(self._feed)
        self._flush_quiet_sources(float("inf"))
        self.commits.commit()

    def _set_next_tick(self, now: float) -> None:
        lines, seconds = self._pipeline.ledger.lines, now - self._last_tick
        is_dense = lines - self._lines_at_tick >= _DENSE_LINES_A_SECOND * seconds
        self._last_tick, self._lines_at_tick = now, lines
        self._next_tick = now + (_DENSE_TICK if is_dense else _TICK)

    def _feed(self, source: str, chunk: Chunk, written_by: float | None) -> None:
        self._pipeline.feed(source, chunk, written_by)
        self._note_news(is_trickle=source in self._flush_at and len(chunk) < CHUNK_SIZE // 2)
        self._flush_at[source] = time.monotonic() + _QUIET_SECONDS

    def _note_news(self, is_trickle: bool = False) -> None:
        self._unpublished = True
        self.commits.note_news(is_trickle)

    def _flush_quiet_sources(self, now: float) -> None:
        for source in [source for source, due in self._flush_at.items() if due <= now]:
            if self._follower.is_behind(source):
                self._flush_at[source] = now + _QUIET_SECONDS
                continue
            del self._flush_at[source]
            if self._pipeline.flush(source):
                self._note_news()

    def _heartbeat(self, waker: Waker, now: float) -> None:
        self._next_heartbeat, self._unpublished = now + _HEARTBEAT_SECONDS, True
        waker.watch(self._follower.folders_to_watch(), now)
        health = {source.name: source for source in self._follower.health()}
        for source in self._pipeline.scanner.sources():
            if source not in health:
                self._pipeline.scanner.close(source)
        scanner = self._pipeline.scanner
        doubts = {(name, text) for name in scanner.sources() for text in scanner.doubts_about(name)}
        for name, text in doubts - self._doubts:
            _log.warning("%s: %s", printable(name), text)
        self._doubts = doubts
        for name, state in health.items():  # a failure may have come and gone since the last look
            was = self._health.get(name, SourceHealth(name))
            if state.read_errors > was.read_errors and was.error != state.last_error:
                _log.warning("cannot read %s: %s (trying on)", name, state.last_error)
        self._health = health

    def _rest(self, waker: Waker, wake_by: float) -> None:
        """Turns are a tick apart at least, so that a trickle of lines is read in batches."""
        follower = self._follower
        if not any(follower.descriptors().values()):
            time.sleep(max(0.0, self._next_tick - time.monotonic()))
        deadlines = (wake_by, follower.next_poll(), self._next_heartbeat, self.commits.due)
        publish_at = [self._next_tick] if self._unpublished else []
        flush_at = (max(due, self._next_tick) for due in self._flush_at.values())
        wake_at = min(*deadlines, *publish_at, *flush_at)
        waker.wait(wake_at - time.monotonic(), follower.descriptors())


def _without_own_output(settings: Settings) -> Settings:
    programs = (*settings.input.exclude_programs, _OWN_PROGRAM)
    return replace(settings, input=replace(settings.input, exclude_programs=programs))
