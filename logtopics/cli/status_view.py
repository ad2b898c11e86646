"""`status`, for a terminal."""

from logtopics.cli.list_views import counted
from logtopics.cli.terminal import Column, Screen
from logtopics.queries.status import SourceStatus, Status
from logtopics.queries.times import local_time

_INDENT = 10


def show_status(screen: Screen, status: Status, limit: int | None) -> None:
    def field(label: str, text: str, style: str = "") -> None:
        screen.text(text, style, label, _INDENT)

    if status.state:
        field("Daemon", *(("running", "good") if status.running else ("not running", "warning")))
        field("State", status.state)
    if status.store_error:
        field("Storing", f"fails, so these figures are old: {status.store_error}", "error")
    if status.learning_until:
        field(
            "Learning", f"until {local_time(status.learning_until)}; new errors raise no alert yet"
        )
    field("Engine", status.engine)
    field("Read", f"{counted(status.lines, 'line')}, {counted(status.messages, 'message')}")
    field("Found", f"{counted(status.clusters, 'cluster')}, {counted(status.topics, 'topic')}")
    if status.last_seen:
        span = f"{local_time(status.history_from)} to {local_time(status.last_seen, seconds=True)}"
        field("History", span + (f", kept for {status.retention}" if status.state else ""))
    field("Caps", ", ".join(f"{c.used:,} of {c.limit:,} {name}" for name, c in status.caps.items()))
    losses = f"{counted(status.overflow, 'message')}, and {counted(status.cut_lines, 'line')} cut"
    field("Overflow", losses, "warning" if status.overflow or status.cut_lines else "")
    screen.line()
    sources = status.sources[:limit]
    conditions = [_condition(source, status.running) for source in sources]
    screen.table(
        Column("MESSAGES", [f"{source.messages:,}" for source in sources], is_number=True),
        Column("LAST MESSAGE", [local_time(s.last_seen, seconds=True) for s in sources], spare=1),
        Column("LAG", [text for text, _ in conditions], [style for _, style in conditions]),
        Column("SOURCE", [source.name for source in sources]),
    )
    for source in sources:
        if source.error:
            screen.text(f"{source.name}: {source.error}", "error")
        elif source.last_error:
            failures = counted(source.read_errors, "failure")
            screen.text(f"{source.name}: {failures}, the last: {source.last_error}", "warning")
    if len(sources) < len(status.sources):
        screen.text(f"{len(status.sources) - len(sources):,} more; --limit 0 shows all.", "dim")
    if not sources:
        screen.text("No source has been found yet; check the paths given to `logtopics run`.")


def _condition(source: SourceStatus, is_running: bool) -> tuple[str, str]:
    if source.error:
        return "unreadable", "error"
    if not is_running:
        return "", ""
    if not source.followed:
        return "not followed", "dim"
    if source.lag_bytes or source.lag_seconds:
        return f"{source.lag_bytes:,} bytes, {source.lag_seconds:.0f} s", "warning"
    return "none", "good"
