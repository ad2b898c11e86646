"""Why a line lands where it does."""

from datetime import datetime

import msgspec

from logtopics.errors import LogtopicsError
from logtopics.queries.mixtures import TopicShare, WordTopic, topics_of, words_by_topic
from logtopics.queries.nearest import Neighbour, nearest_clusters
from logtopics.queries.replay import Replay
from logtopics.queries.times import moment
from logtopics.queries.values import masked_values
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.levels import LEVELS
from logtopics.tokens.shapes import OVERFLOW, WILDCARD
from logtopics.values.fillings import values_in

_NO_TIME = 86400 * 366 * 30  # in 2000, for telling a line's own time from the one it is lent


class ExplainedHeader(msgspec.Struct):
    text: str | None  # None where the message is not simply the rest of the line
    time: datetime | None
    level: str
    host: str
    program: str


class Candidate(Neighbour):
    apart: str | None  # what keeps the line out at any distance


class Explanation(msgspec.Struct):
    line: str
    header: ExplainedHeader
    shape: str
    tokens: list[str]
    masks: list[str]  # the values that were masked on sight
    variables: list[str]  # the words in places that the cluster has learned to be variable
    cluster: str | None  # None if it would found a new one
    template: str | None
    distance: str
    cut: float
    nearest: list[Candidate]
    topics: list[TopicShare]
    words: list[WordTopic]


def explain_line(snapshot: Snapshot, line: bytes, source: str) -> Explanation:
    replay = Replay(snapshot)
    ledger, dendrogram = replay.pipeline.ledger, replay.pipeline.dendrogram
    series, time = _read(replay, line, source, snapshot.present)
    *_, number, origin_number, level = ledger.series[series].item()
    shape, origin = ledger.shapes[number], ledger.origins.keys[origin_number]
    text = replay.pipeline.grouper.shown_text(shape)
    decoded, row = line.decode(errors="backslashreplace"), replay.row_of(number)
    masks = masked_values(text, decoded) or []
    template = snapshot.clusters.templates[row] if row >= 0 else None
    filled = values_in(template, text) if template and dendrogram else None
    is_timed = _read(replay, line, source, _NO_TIME)[1] != _NO_TIME
    return Explanation(
        line=decoded,
        header=ExplainedHeader(
            _header_text(decoded, text, masks),
            moment(time) if is_timed else None,
            LEVELS[level],
            origin.host,
            origin.program,
        ),
        shape=text,
        tokens=text.split(),
        masks=masks,
        variables=[value for value in filled or () if value and WILDCARD not in value],
        cluster=snapshot.clusters.ids[row] if row >= 0 else None,
        template=template,
        distance=snapshot.settings.clusters.distance,
        cut=snapshot.settings.clusters.cut,
        nearest=_candidates(snapshot, replay, number, text),
        topics=topics_of(snapshot, [(shape, 1)]),
        words=words_by_topic(snapshot, shape),
    )


def _read(replay: Replay, line: bytes, source: str, written_by: int) -> tuple[int, int]:
    """The series and the time of the line's first message."""
    scanner = replay.pipeline.scanner
    lines = scanner.feed(source, line + b"\n", written_by, is_final=True).lines
    heads = lines[lines["series"] >= 0]
    scanner.close(source)
    if not len(heads) or replay.pipeline.ledger.shape_of(heads[0]["series"]) == OVERFLOW:
        raise LogtopicsError(
            "that line is blank, a fragment or excluded by the settings; try another"
        )
    return int(heads[0]["series"]), int(heads[0]["time"])


def _header_text(line: str, shape: str, masks: list[str]) -> str | None:
    line = " ".join(line.partition("\n")[0].split())
    start = shape.partition(WILDCARD)[0].strip() or "".join(masks[:1]) + shape.split(WILDCARD)[1]
    at = line.find(start)
    return line[:at].rstrip() if at >= 0 and not line.startswith("{") else None


def _candidates(snapshot: Snapshot, replay: Replay, number: int, text: str) -> list[Candidate]:
    grouper, shapes = replay.pipeline.grouper, replay.pipeline.ledger.shapes
    own, candidates = grouper.leaf_of(shapes[number]).block, []
    for neighbour in nearest_clusters(snapshot, text):
        row = snapshot.clusters.ids.index(neighbour.id)
        member = shapes.get(int((snapshot.clusters.of_shape == row).argmax()))
        other = grouper.leaf_of(member).block if member else own
        candidates.append(Candidate(**msgspec.structs.asdict(neighbour), apart=_apart(own, other)))
    return candidates


def _apart(own: str, other: str) -> str | None:
    """The levels, statuses and outcome words that only one of two blocks has."""
    if own == other:
        return None
    ours, theirs = own.split(), other.split()
    sides = [w for w in ours if w not in theirs], [w for w in theirs if w not in ours]
    return " / ".join(" ".join(side) or "-" for side in sides) if any(sides) else "word order"
