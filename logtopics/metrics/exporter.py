"""Takes snapshots of a running pipeline, and serves the latest to Prometheus."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version

from msgspec.structs import replace

from logtopics.durations import parse_duration
from logtopics.errors import LogtopicsError
from logtopics.metrics.counters import Counters
from logtopics.metrics.exposition import family, labels, single
from logtopics.metrics.health import SourceMetrics
from logtopics.metrics.naming import Naming
from logtopics.metrics.news import News
from logtopics.metrics.server import Server
from logtopics.metrics.values import Durations, LeadingValues
from logtopics.mining.pipeline import Pipeline, Update
from logtopics.settings import Settings
from logtopics.signals.keeper import Keeper
from logtopics.signals.watch import Watch
from logtopics.sources.source import SourceHealth
from logtopics.state import schema
from logtopics.state.marks import Mark, Mute, read_mutes
from logtopics.state.staging import Changes

_DESCRIBE_SECONDS, _RETITLE_SECONDS = 2.0, 15.0
_CURRENT_SECONDS = 1.5  # of lag
_UNMARKED = Mark()


class Exporter:
    def __init__(self, settings: Settings, pipeline: Pipeline) -> None:
        self._settings, self._pipeline = settings.metrics, pipeline
        self._naming = naming = Naming(pipeline, settings.metrics)
        self._counters = Counters(pipeline, naming, settings.metrics.max_series)
        self._durations = Durations(pipeline, naming, self._counters)
        self._leading = LeadingValues(pipeline, naming, self._counters)
        with schema.reading(pipeline.store.path):
            self._keeper = Keeper(pipeline)
            self._news = News(pipeline, naming, self._keeper)
        self._watch = Watch(pipeline.store.path, self._keeper)
        self._sources = SourceMetrics(naming.privacy.source)
        self._server: Server | None = None
        self._commit_failures = 0
        self._lines_before = pipeline.ledger.lines, pipeline.ledger.cut_lines
        build = labels(version=version("logtopics"), engine=settings.engine)
        self._constants = family("build_info", "The version and the engines.", [(build, 1)])
        self._constants += single("start_time_seconds", "When the daemon started.", time.time())
        self._parts: tuple[Callable[[], str], ...] = ()
        self._marks: dict[str, Mark] = {}
        self._mutes: dict[str, list[Mute]] = {}
        self._info: dict[str, tuple[tuple[str, Mark], str]] = {}
        self._descriptions: Callable[[], str] = str
        self._described: object = None
        self._next_description = self._next_titles = 0.0
        self._has_new_titles, self._titled_topics = True, 0
        self.reconfigure(settings)
        pipeline.observers += self, self._keeper

    def start(self) -> tuple[str, int]:
        self._take_snapshot((), 0)
        self._server = Server(self._settings, self.render, lambda: time.monotonic() - self._taken)
        return self._server.address

    def publish(self, sources: Sequence[SourceHealth], commit_failures: int) -> None:
        self._pipeline.sync()
        is_read = all(source.lag_seconds < _CURRENT_SECONDS for source in sources)
        self._watch.advance(is_current=is_read and commit_failures == self._commit_failures)
        self._commit_failures = commit_failures
        self._take_snapshot(sources, commit_failures)

    def render(self) -> str:
        """The latest snapshot as a scrape. Any thread may call it."""
        return self._constants + "".join([part() for part in self._parts])

    def reconfigure(self, settings: Settings) -> None:
        new, old = settings.metrics, self._settings
        if replace(new, learning_period=old.learning_period, max_series=old.max_series) != old:
            raise LogtopicsError("a change of address, TLS or text in [metrics] takes a restart")
        self._counters.budget = new.max_series
        self._news.learn_for(parse_duration(new.learning_period))

    def stop(self) -> None:
        if self._server:
            self._server.stop()
        self._watch.stop()

    def update(self, update: Update) -> None:
        self._counters.update(update)
        self._durations.update()
        self._leading.update(update)
        self._news.update(update)
        self._has_new_titles = True

    def changed_records(self) -> Changes:
        return self._news.changed_records()

    def _take_snapshot(self, sources: Sequence[SourceHealth], commit_failures: int) -> None:
        self._taken = time.monotonic()
        self._describe()
        ledger, topics = self._pipeline.ledger, self._pipeline.topics
        lines, cut_lines = self._lines_before
        values: list[tuple[str, str, float]] = [
            ("lines_total", "Lines read.", ledger.lines - lines),
            ("cut_lines_total", "Lines cut for their length.", ledger.cut_lines - cut_lines),
            ("commit_failures_total", "Failures to write the state.", commit_failures),
        ]
        if topics:
            surprise, usual_surprise, shift = topics.signals()
            values += (
                ("surprise", "Bits per word of recent messages.", surprise),
                ("usual_surprise", "Bits per word over the last day.", usual_surprise),
                ("topic_shift_ratio", "From the usual topic mix to the recent one.", shift),
            )
        self._parts = (
            lambda: "".join(single(*value) for value in values),
            self._durations.snapshot(),
            self._leading.snapshot(),
            self._counters.snapshot(list(self._naming.titles)),
            self._news.snapshot(self._mutes, self._watch.looked_at),
            self._descriptions,
            partial(self._sources.render, sources),
        )

    def _describe(self) -> None:
        """Refresh the metrics that carry text: at once for what is new, otherwise now and then."""
        now, naming = time.monotonic(), self._naming
        topics = len(self._counters.counted_topics())
        described = (self._counters.version, topics, self._pipeline.marks)
        if described == self._described and now < self._next_description:
            return
        self._described, self._next_description = described, now + _DESCRIBE_SECONDS
        if self._has_new_titles and (now >= self._next_titles or topics != self._titled_topics):
            naming.retitle_topics()
            self._has_new_titles, self._titled_topics = False, topics
            self._next_titles = now + _RETITLE_SECONDS
        self._marks = naming.marks()
        mutes = read_mutes(self._pipeline.store.connection, self._pipeline.clusters.aliases)
        self._mutes = {c: [m for m in own if m.is_in_force] for c, own in mutes.items()}
        info = [(self._about(cluster), 1) for cluster in self._counters.clusters]
        self._info = {c: self._info[c] for c in self._counters.clusters if c in self._info}
        titles = [
            (labels(topic=topic, words=naming.words[topic], title=self._name(topic) or title), 1)
            for topic, title in naming.titles.items()
        ]
        muted = [(labels(cluster=cluster), 1) for cluster in self._muted_ids()]
        families = (
            ("cluster_info", "A cluster's template and name.", info),
            ("topic_info", "A topic's top words, and its name or title.", titles),
            ("cluster_muted", "1 for a cluster that is muted.", muted),
        )
        self._descriptions = lambda: "".join(
            family(name, about, (sample for sample in samples if sample[0]))
            for name, about, samples in families
        )

    def _muted_ids(self) -> list[str]:
        """Those that are muted whole, also under the former ids that alerts may still have."""
        clusters = self._pipeline.clusters
        whole = {
            cluster
            for cluster, mutes in self._mutes.items()
            if (number := clusters.number_of(cluster)) is not None
            and any(mute.covers(clusters.template_of(number)) for mute in mutes)
        }
        return sorted(whole | {c for c in self._pipeline.marks if clusters.aliases.get(c) in whole})

    def _mark_of(self, cluster: str) -> Mark:
        return self._marks.get(self._naming.current_id(cluster), _UNMARKED)

    def _name(self, topic: int) -> str | None:
        return self._mark_of(str(topic)).name

    def _about(self, cluster: str) -> str:
        """Its labels, or "" if it is gone."""
        template = self._naming.template(cluster)
        if template is None:
            return ""
        key, cached = (template, self._mark_of(cluster)), self._info.get(cluster)
        if not cached or cached[0] != key:
            series = labels(cluster=cluster, template=template, name=key[1].name or "")
            cached = self._info[cluster] = key, series
        return cached[1]
