"""Every setting, with its default and its bounds. config/logtopics.toml explains them."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Meta

from logtopics import globs
from logtopics.durations import parse_duration
from logtopics.errors import LogtopicsError

SYSTEM_CONFIG = Path("/etc/logtopics/logtopics.toml")
LINE_LIMIT = 128 * 1024
EVEN_ODDS = 0.05  # the distance at which two shapes are as likely one statement as two

Count = Annotated[int, Meta(ge=1)]
Prior = Annotated[float, Meta(gt=0, le=1000)]
Distance = Literal["f-measure", "wer"]
DateOrder = Literal["day-first", "month-first"]


def _check_encoding(encoding: str | None) -> None:
    try:
        b"\xff-\xff".decode(encoding or "utf-8", "backslashreplace")
    except LookupError, ValueError:
        raise ValueError(f"unknown encoding {encoding!r}; use a name such as cp1252") from None


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class SourceSettings(Section, frozen=True):
    path: str
    timezone: str | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None
    masks: tuple[str, ...] = ()
    header: str | None = None
    multiline_start: str | None = None

    def __post_init__(self) -> None:
        _check_patterns(*self.masks, self.header, self.multiline_start)
        _check_encoding(self.encoding)
        try:
            if self.timezone:
                ZoneInfo(self.timezone)
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise ValueError(
                f"unknown timezone {self.timezone!r}; use a name such as Europe/Paris"
            ) from None


class InputSettings(Section, frozen=True):
    journal: bool = False
    journal_directory: str | None = None
    exclude_paths: tuple[str, ...] = ()
    exclude_programs: tuple[str, ...] = ()
    exclude_patterns: tuple[str, ...] = ()
    backfill: str = "all"
    poll_interval: str = "1s"
    max_open_files: Count = 256
    encoding: str | None = None  # these two are for the sources that state none
    date_order: DateOrder | None = None

    def __post_init__(self) -> None:
        _check_encoding(self.encoding)
        for pattern in self.exclude_patterns:
            _check_patterns(pattern)
        if parse_duration(self.poll_interval) <= 0:
            raise ValueError("poll_interval must be above zero")
        try:
            self.backfill_bounds()
        except ValueError:
            raise ValueError(
                'backfill must be "all", "none", an age such as "2d" or a size such as "100MB"'
            ) from None

    def backfill_bounds(self) -> tuple[float | None, int | None]:
        """How much of the past a first start reads, in seconds and in bytes. None is no bound."""
        if size := re.fullmatch(r"(\d+) ?([KMG])i?B", self.backfill, re.IGNORECASE):
            return None, int(size[1]) << 10 * " KMG".index(size[2].upper())
        if self.backfill == "all":
            return None, None
        seconds = 0 if self.backfill == "none" else parse_duration(self.backfill)
        return (seconds, None) if seconds else (None, 0)


class ClusterSettings(Section, frozen=True):
    distance: Distance = "f-measure"
    linkage: Literal["average", "complete", "single"] = "average"
    cut: Annotated[float, Meta(ge=0, le=1)] = EVEN_ODDS
    outcome_words: tuple[str, ...] = ()


class TopicSettings(Section, frozen=True):
    count: Annotated[int, Meta(ge=1, le=1024)] | Literal["auto"] = "auto"
    max_count: Annotated[int, Meta(ge=1, le=1024)] = 64
    alpha_words: Prior = 0.01
    alpha_topics: Prior | None = None
    document: Literal["auto", "burst", "line"] = "auto"


class MetricSettings(Section, frozen=True):
    listen: str = "127.0.0.1:9744"
    text: Literal["common", "full", "none"] = "common"
    words: tuple[str, ...] = ()
    max_series: Annotated[int, Meta(ge=50)] = 5000
    learning_period: str = "1h"
    tls_certificate: str | None = None
    tls_key: str | None = None
    tls_client_ca: str | None = None

    def __post_init__(self) -> None:
        self.address()
        parse_duration(self.learning_period)
        files = (self.tls_certificate, self.tls_key)
        if any((*files, self.tls_client_ca)) and not all(files):
            raise ValueError("TLS needs both tls_certificate and tls_key")

    def address(self) -> tuple[str, int]:
        host, _, port = self.listen.rpartition(":")
        if not re.fullmatch(r"[0-9]{1,5}", port) or int(port) > 65535:
            raise ValueError(f"listen must be HOST:PORT, as in 127.0.0.1:9744, not {self.listen!r}")
        return host.strip("[]") or "127.0.0.1", int(port)


class LimitSettings(Section, frozen=True):
    shapes: Annotated[int, Meta(ge=10)] = 50_000
    series: Annotated[int, Meta(ge=10)] = 200_000
    examples: Annotated[int, Meta(ge=0, le=100)] = 8
    retention: str = "30d"

    def __post_init__(self) -> None:
        parse_duration(self.retention)


class Settings(Section, frozen=True):
    state: str | None = None
    engine: Literal["both", "lda", "dendrogram"] = "both"
    catalogue: str | None = None
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    sources: tuple[SourceSettings, ...] = ()
    input: InputSettings = InputSettings()
    clusters: ClusterSettings = ClusterSettings()
    topics: TopicSettings = TopicSettings()
    metrics: MetricSettings = MetricSettings()
    limits: LimitSettings = LimitSettings()

    def for_source(self, name: str) -> SourceSettings:
        """The settings of the entry that covers `name` most closely, with [input]'s defaults."""
        covering = (source for source in self.sources if globs.covers(source.path, name))
        source = max(covering, key=_closeness, default=SourceSettings(path=name))
        return msgspec.structs.replace(
            source,
            encoding=source.encoding or self.input.encoding,
            date_order=source.date_order or self.input.date_order,
        )


def _closeness(source: SourceSettings) -> int:
    """How much of a path the entry spells out."""
    return len(re.sub(r"\[.*?\]|\*\*/|[*?]", "", os.path.abspath(os.path.expanduser(source.path))))


def load_settings(path: Path | None = None, flags: Mapping[str, Any] | None = None) -> Settings:
    """Read a TOML file, then apply `flags`, keyed like "topics.count". None means not given."""
    table = _read_table(path) if path else {}
    for dotted, value in (flags or {}).items():
        section, _, key = dotted.rpartition(".")
        target = table.setdefault(section, {}) if section else table
        if value is not None and isinstance(target, dict):
            target[key] = value
    try:
        return msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        raise LogtopicsError(f"{path or 'settings'}: {_explain(str(error))}") from None


def _read_table(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise LogtopicsError(f"cannot read {path}: {error.strerror}; check --config") from None
    except ValueError as error:
        raise LogtopicsError(f"{path} is not valid UTF-8 TOML: {error}; correct it") from None


def _explain(problem: str) -> str:
    problem = problem.replace("`$.", "`").replace(" - at ", " at ")
    unknown = re.match(r"Object contains unknown field `(.*?)`(.*)", problem)
    if not unknown:
        return f"{problem}; config/logtopics.toml shows the valid values"
    known = [name for section in Section.__subclasses__() for name in section.__struct_fields__]
    close = difflib.get_close_matches(unknown[1], known, n=1)
    if close == [unknown[1]]:
        cure = "it belongs in another section"
    else:
        cure = f"did you mean `{close[0]}`?" if close else "remove it"
    return f"unknown setting `{unknown[1]}`{unknown[2]}; {cure}"


def _check_patterns(*patterns: str | None) -> None:
    for pattern in filter(None, patterns):
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"bad regular expression {pattern!r}: {error}") from None
