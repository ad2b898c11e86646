"""Keeps each new warning or error on show until Prometheus has had time to alert on it."""

import time
from collections.abc import Callable, Mapping

import msgspec

from logtopics.metrics.exposition import family, labels, single
from logtopics.metrics.naming import Naming
from logtopics.mining.pipeline import Pipeline, Update
from logtopics.signals.novelty import Novelties, Novelty
from logtopics.state.marks import Mark
from logtopics.state.staging import Changes
from logtopics.tokens.levels import LEVELS

SECTION = "alerts"
SHOWN_SECONDS = 900  # after the first scrape; the rule in config/alerts.yml has the same number
_UNSCRAPED_SECONDS = 7 * 86400
_MOST, _MOST_OF_A_PROGRAM = 200, 50


class Item(msgspec.Struct):
    """Its labels never change, or the alert would fire again."""

    number: int
    cluster: str
    level: str
    program: str
    template: str
    subject: str
    found: float
    served: float = 0.0  # set by the first scrape that shows it

    def is_over(self, now: float) -> bool:
        end = self.served + SHOWN_SECONDS if self.served else self.found + _UNSCRAPED_SECONDS
        return now > end


class Record(msgspec.Struct):
    first_start: float
    learning_until: float = 0.0
    last_number: int = 0
    text: str = ""  # the settings under which the items were worded
    items: list[Item] = []


class News:
    def __init__(self, pipeline: Pipeline, naming: Naming) -> None:
        self._pipeline, self._naming = pipeline, naming
        self._novelties = Novelties(pipeline)
        self._saved = pipeline.store.records(SECTION).get("news")
        self._record = (
            msgspec.msgpack.decode(self._saved, type=Record) if self._saved else Record(time.time())
        )
        self._found = 0
        if self._record.text != naming.privacy.mode:
            self._record.text = naming.privacy.mode
            for item in self._record.items:
                item.template, item.subject = naming.text(item.template), naming.text(item.subject)
                item.program = naming.privacy.program(item.program, is_tag=False)

    def learn_for(self, seconds: float) -> None:
        self._record.learning_until = self._record.first_start + seconds

    def update(self, update: Update) -> None:
        now, record = time.time(), self._record
        novelties = list(self._novelties.among(update.new_shapes)) if update.new_shapes else []
        novelties += [novelty for novelty, *_ in self._novelties.among_values()]
        if not novelties or now < record.learning_until:
            return
        record.items = [item for item in record.items if not item.is_over(now)]
        series = self._pipeline.ledger.series.take(update.series)
        origins = dict(series[["shape", "origin"]].tolist())
        for novelty in novelties:
            self._add(novelty, origins.get(novelty.shape, 0), now)

    def changed_records(self) -> Changes:
        encoded = msgspec.msgpack.encode(self._record)
        if encoded == self._saved:
            return {}
        self._saved = encoded
        until = msgspec.msgpack.encode(self._record.learning_until)
        return {SECTION: {"news": encoded, "learning_until": until}}

    def snapshot(self, marks: Mapping[str, Mark]) -> Callable[[], str]:
        current_id, until = self._naming.current_id, self._record.learning_until
        items = [
            i for i in self._record.items if not marks.get(current_id(i.cluster), Mark()).muted
        ]
        new_clusters, found = self._novelties.new_clusters, self._found

        def render() -> str:
            now = time.time()
            shown = [item for item in items if not item.is_over(now)]
            for item in shown:
                item.served = item.served or now
            parts = (
                family(
                    "novelty_timestamp_seconds",
                    "When a warning or error that was never seen before was first scraped.",
                    ((_labels_of(item), item.served) for item in shown),
                ),
                single("novelties_total", "New warnings and errors since learning ended.", found),
                single("new_clusters_total", "Clusters founded by new messages.", new_clusters),
                single(
                    "learning", "1 in the learning period of the first start.", int(now < until)
                ),
            )
            return "".join(parts)

        return render

    def _add(self, novelty: Novelty, origin: int, now: float) -> None:
        record, naming = self._record, self._naming
        self._found += 1
        shape = self._pipeline.ledger.shapes[novelty.shape]
        level, program = LEVELS[shape.level], naming.program(origin, novelty.shape)
        own = sum(item.program == program for item in record.items)
        if len(record.items) < _MOST and own < _MOST_OF_A_PROGRAM:
            own_text = naming.text(self._pipeline.grouper.shown_text(shape))
            template = own_text if novelty.is_new_word else naming.template_of_shape(novelty.shape)
            subject = naming.text(novelty.subject)
            if novelty.place:
                subject = naming.privacy.value(novelty.subject, novelty.template, novelty.place)
            fields = (novelty.cluster, level, program, template, subject)
        elif all(item.cluster != "other" for item in record.items):
            fields = ("other", level, "other", "more new messages than can be listed", "")
        else:
            return
        record.last_number += 1
        record.items.append(Item(record.last_number, *fields, now))


def _labels_of(item: Item) -> str:
    names = ("cluster", "level", "program", "template", "subject")
    return labels(novelty=item.number, **{name: getattr(item, name) for name in names})
