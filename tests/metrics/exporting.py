"""The real pipeline and exporter on a real state, without the daemon's loop."""

import time
from datetime import UTC, datetime

from prometheus_client.parser import text_string_to_metric_families

from logtopics.metrics.exporter import Exporter
from logtopics.state.writer import Store
from tests.mining import as_chunk, new_pipeline

NOVELTY = "logtopics_novelty_timestamp_seconds"


def syslog(message, program="app", ago=0):
    moment = datetime.fromtimestamp(int(time.time() - ago), UTC)
    return f"{moment.isoformat()} web1 {program}[7]: {message}"


class Host:
    def __init__(self, state, **flags):
        self.state = state
        self.flags = {"engine": "both", "metrics__learning_period": "0"} | flags
        self._open()

    def _open(self):
        self.pipeline = new_pipeline(True, Store.open(self.state), **self.flags)
        self.exporter = Exporter(self.pipeline.settings, self.pipeline)

    def close(self):
        self.exporter.stop()
        self.pipeline.commit()
        self.pipeline.store.close()

    def restart(self, **flags):
        self.close()
        self.flags |= flags
        self._open()

    def log(self, *messages, **header):
        """The labels of the novelties that they bring."""
        return self.feed([syslog(message, **header) for message in messages])

    def feed(self, lines, source="app.log"):
        before = [sample.labels for sample in self.samples(NOVELTY)]
        self.pipeline.feed(source, as_chunk(lines))
        self.pipeline.flush(source)
        self.pipeline.commit()
        return [s.labels for s in self.samples(NOVELTY) if s.labels not in before]

    def scrape(self):
        self.pipeline.maintain()
        self.exporter.publish([], 0)
        return self.exporter.render()

    def samples(self, name):
        families = text_string_to_metric_families(self.scrape())
        return [sample for family in families for sample in family.samples if sample.name == name]

    def by_cluster(self):
        counts = {}
        for sample in self.samples("logtopics_cluster_messages_total"):
            cluster = sample.labels["cluster"]
            counts[cluster] = counts.get(cluster, 0) + sample.value
        return counts
