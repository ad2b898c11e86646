"""`show`, `explain` and `tree`, for a terminal."""

from collections.abc import Sequence
from datetime import timedelta

import msgspec

from logtopics.cli.list_views import branches, counted
from logtopics.cli.terminal import Column, Screen, sparkline
from logtopics.durations import length_of
from logtopics.queries.clusters import Value
from logtopics.queries.detail import Detail
from logtopics.queries.mixtures import TopicShare, WordTopic
from logtopics.queries.nearest import Neighbour
from logtopics.queries.times import local_time
from logtopics.queries.values import Field, Figures, Wildcard
lazy from logtopics.queries.explanation import Explanation
lazy from logtopics.queries.tree import Tree

_INDENT = 11
_FEW_NUMBERS = 5  # are listed as words are
_ROUTES = 5


def show_detail(screen: Screen, detail: Detail, period: str) -> None:
    def field(label: str, text: str, style: str = "") -> None:
        if text:
            screen.text(text, style, label, _INDENT)

    field(
        "Cluster", ", ".join(filter(None, (detail.id, detail.name, "muted" * detail.muted))), "id"
    )
    field("Template", detail.template, "template")
    field("Level", detail.level, detail.level)
    field("Messages", f"{detail.count:,}{period}")
    field("Seen", f"{local_time(detail.first_seen, True)} to {local_time(detail.last_seen, True)}")
    field("Programs", _listed(detail.programs))
    field("Hosts", _listed(detail.hosts))
    field("Sources", _listed(detail.sources))
    field("Former ids", ", ".join(detail.former_ids))
    if detail.history and any(detail.history):
        start, step = detail.timeline.start, detail.timeline.step_seconds
        end = start + timedelta(seconds=step * len(detail.history))
        field("History", sparkline(detail.history), "spark")
        scale = f"at most {max(detail.history):,} in {length_of(step)}"
        field("", f"{local_time(start)} to {local_time(end)}, {scale}", "dim")
    if detail.examples:
        screen.heading("Recent examples")
    for example in detail.examples:
        origin = "  ".join(filter(None, (example.source, example.host, example.program)))
        screen.line((f"{local_time(example.time, True)}  {origin}", "dim"))
        for line in example.text.split("\n"):
            screen.text(line, indent=2)
    _show_values(screen, detail.wildcards, detail.fields)
    _show_topics(screen, detail.topics, detail.words)
    _show_nearest(screen, detail.nearest, title=" (by wording, whatever their outcome)")


def show_explanation(screen: Screen, answer: Explanation) -> None:
    def field(label: str, text: str, style: str = "") -> None:
        screen.text(text or "none", style if text else "dim", label, _INDENT)

    header = answer.header
    field("Header", "fields" if header.text is None else header.text)
    field("  time", local_time(header.time, seconds=True))
    field("  level", header.level, header.level)
    field("  host", header.host)
    field("  program", header.program)
    field("Tokens", " ".join(answer.tokens), "template")
    field("Masks", ", ".join(answer.masks))
    field("Variables", ", ".join(answer.variables))
    if answer.cluster:
        field("Cluster", answer.cluster, "id")
        field("Template", answer.template or "", "template")
    else:
        field("Cluster", f"a new one; none that it may join is within {answer.cut}", "warning")
    reasons = Column("KEPT APART", [neighbour.apart or "" for neighbour in answer.nearest], most=40)
    _show_nearest(
        screen, answer.nearest, reasons, title=f" ({answer.distance}, cut at {answer.cut})"
    )
    _show_topics(screen, answer.topics, answer.words)


def show_tree(screen: Screen, tree: Tree) -> None:
    for branch, node in branches(msgspec.to_builtins(tree.roots)):
        if node["children"]:
            size = f" {counted(node['clusters'], 'cluster')}, {counted(node['count'], 'message')}"
            name = f"  {node.get('template', '')}", "template"
            screen.line((branch, "dim"), (f"{node['distance']:.2f}", "bold"), (size, "dim"), name)
        else:
            count = (f" ({node['count']:,}) ", node["level"])
            screen.line((branch, "dim"), (node["id"], "id"), count, (node["template"], "template"))
    shown = sum(root.clusters for root in tree.roots)
    summary = f"{counted(tree.cluster_count, 'cluster')} at {tree.distance} {tree.cut}"
    if shown < tree.cluster_count:
        summary += f"; the largest {shown:,} shown, and --limit 0 shows all"
    screen.text(f"{summary}. `clusters --cut HEIGHT` joins all below that height.", "dim")


def _show_values(screen: Screen, wildcards: list[Wildcard], fields: list[Field]) -> None:
    labelled: list[tuple[str, Field]] = [(f"{w.position} {w.context}", w) for w in wildcards]
    labelled += [(field.context, field) for field in fields]
    rows = [(label, lines) for label, place in labelled if (lines := _value_lines(place))]
    if not rows:
        return
    screen.heading("Values")
    indent = min(max(len(label) for label, _ in rows) + 2, screen.width // 2)
    for label, ((first, _), *others) in rows:
        screen.text(first, label=label[: indent - 1], indent=indent)
        for text, style in others:
            screen.text(text, style, indent=indent)


def _value_lines(place: Field) -> list[tuple[str, str]]:
    """Each with its style."""
    unit = f" {place.unit}" if place.unit else ""

    def quantiles(p50: float | None, p95: float | None) -> str:
        rounded = (float(f"{n:.3g}") if (n := q or 0) < 1000 else round(n) for q in (p50, p95))
        return "p50 {:,.12g}{unit}, p95 {:,.12g}{unit}".format(*rounded, unit=unit)

    def summary(figures: Figures) -> str:
        listed = sum(value.count for value in figures.values[:_FEW_NUMBERS])
        if figures.p50 is not None and (place.unit or listed < figures.messages):
            return quantiles(figures.p50, figures.p95)
        return _listed(figures.values, figures.messages)

    text = summary(place)
    if not text and isinstance(place, Wildcard) and place.sampled:
        text = f"in examples: {_listed(place.sampled[:4])}"
    lines = [(text, "")] if text else []
    if lines and place.before and (earlier := summary(place.before)):
        lines.append((f"before: {earlier}", "dim"))
    for route in place.routes[:_ROUTES] if lines else ():
        usual = f"; before: {quantiles(route.p50_before, route.p95_before)}"
        text = f"{route.route} ({route.count:,}): {quantiles(route.p50, route.p95)}"
        lines.append((text + usual * (route.p50_before is not None), ""))
    return lines


def _show_topics(screen: Screen, topics: list[TopicShare], words: list[WordTopic]) -> None:
    if not topics:
        return
    screen.heading("Topics")
    screen.table(
        Column("", [f"{topic.share:.0%}" for topic in topics], is_number=True),
        Column("", [f"topic {topic.id}" for topic in topics], [str(t.id) for t in topics]),
        Column("", [" ".join(topic.words) for topic in topics]),
    )
    tagged = [(f"{w.word}/{'?' if w.topic is None else w.topic}", str(w.topic)) for w in words]
    if tagged:
        screen.wrapped(tagged, "Words", 6)


def _show_nearest(
    screen: Screen, nearest: Sequence[Neighbour], *extra: Column, title: str = ""
) -> None:
    if nearest:
        screen.heading("Nearest clusters" + title)
        screen.table(
            Column("ID", [neighbour.id for neighbour in nearest], "id"),
            Column("DISTANCE", [f"{n.distance:.2f}" for n in nearest], is_number=True),
            *extra,
            Column("TEMPLATE", [neighbour.template for neighbour in nearest], "template"),
        )


def _listed(values: list[Value], total: int = 0) -> str:
    """With a total, each has its share of that too."""
    shares = [f", {value.count / total:.0%}" if total else "" for value in values[:8]]
    pairs = zip(values, shares, strict=False)
    shown = [f"{value.value or '(nothing)'} ({value.count:,}{share})" for value, share in pairs]
    return ", ".join(shown) + ", ..." * (len(values) > 8)
