"""The queries that list: `clusters`, `topics` and `status`."""

from typing import Any

import click

from logtopics.cli.options import cut_option, format_option
from logtopics.cli.query_options import files_argument, filter_options, limit_option, state_options
lazy from logtopics.cli import asking, list_views, terminal, topic_views
lazy from logtopics.cli.status_view import show_status
lazy from logtopics.queries import topics as query
lazy from logtopics.queries.clusters import SPARK_BINS, list_clusters
lazy from logtopics.queries.status import SourceStatus, status_of

CLUSTER_FIELDS = (
    "id count level program topic first_seen last_seen name muted template programs".split()
)
TOPIC_FIELDS = (
    "id count words title name occurrences first_seen last_seen duration interval".split()
)


@click.command()
@files_argument
@filter_options
@click.option(
    "--sort",
    type=click.Choice(["count", "rarity", "age", "recent", "level"]),
    default="count",
    help="First the largest, rarest, newest, last seen or worst.",
)
@limit_option
@cut_option
@format_option("csv")
@state_options
def clusters(
    files: tuple[str, ...], sort: str, limit: int | None, output_format: str, **flags: Any
) -> None:
    """List the kinds of message, with counts and templates.

    \b
    Examples:
      logtopics clusters --since 2h --level error
      logtopics clusters --program sshd --sort rarity
      logtopics clusters --cut 0.4          coarser groups
      logtopics clusters app.log            from a file, with no daemon
    """
    screen = terminal.Screen()
    with asking.open_snapshot(files, flags) as snapshot:
        selection = asking.select(snapshot, flags)
        bins = 0 if output_format == "csv" else SPARK_BINS
        answer = list_clusters(selection, sort, asking.row_limit(limit, output_format), bins)
        if not answer.messages:
            screen.text(list_views.why_empty(selection))
    if output_format == "json":
        return terminal.write_json(answer)
    if output_format == "csv":
        return terminal.write_csv(CLUSTER_FIELDS, answer.clusters)
    if answer.messages:
        list_views.show_clusters(screen, answer, sort, list_views.period_of(selection))
    screen.show()


@click.command()
@files_argument
@click.option("--by", type=click.Choice(["program", "host", "source"]), help="Each one's mixture.")
@click.option("--tree", is_flag=True, help="Related topics under common parents.")
@click.option("--timeline", is_flag=True, help="A line for each time that a topic ran.")
@click.option("--steps", is_flag=True, help="The usual steps of each recurring topic.")
@click.option("--words", type=click.IntRange(1), default=10, metavar="N", help="Words of a topic.")
@filter_options
@format_option("csv")
@state_options
def topics(
    files: tuple[str, ...],
    by: str | None,
    tree: bool,
    timeline: bool,
    steps: bool,
    words: int,
    output_format: str,
    **flags: Any,
) -> None:
    """List the topics: the messages that come together.

    \b
    Examples:
      logtopics topics --since yesterday
      logtopics topics --timeline --since 06:00
      logtopics topics --by program
      logtopics topics --tree app.log
    """
    if bool(by) + tree + timeline + steps > 1:
        raise click.UsageError("choose one of --by, --tree, --timeline and --steps")
    if (tree or steps) and output_format == "csv":
        raise click.UsageError("--tree and --steps do not go with --format csv; use json")
    screen = terminal.Screen()
    with asking.open_snapshot(files, flags) as snapshot:
        query.require_topics(snapshot)
        selection = asking.select(snapshot, flags)
        answer = query.list_topics(selection, words, SPARK_BINS)
        answer.by, answer.mixtures = by, query.mixtures_by(selection, by) if by else None
        answer.tree = query.topic_tree(snapshot) if tree else None
        answer.timeline = query.timeline(selection, answer.topics) if timeline else None
        if steps:
            query.add_steps(snapshot, answer.topics)
        if not answer.messages:
            screen.text(list_views.why_empty(selection))
    if output_format == "json":
        return terminal.write_json(answer)
    if output_format == "csv" and by:
        rows = (
            {by: mixture.name, "count": mixture.count, "topic": share.id, "share": share.share}
            for mixture in answer.mixtures or ()
            for share in mixture.topics
        )
        return terminal.write_csv((by, "count", "topic", "share"), rows)
    if output_format == "csv" and answer.timeline is not None:
        fields = ("start", "end", "host", "topic", "title", "count")
        return terminal.write_csv(fields, answer.timeline)
    if output_format == "csv":
        return terminal.write_csv(TOPIC_FIELDS, answer.topics)
    if answer.messages:
        topic_views.show_topics(screen, answer, list_views.period_of(selection))
    screen.show()


@click.command()
@files_argument
@limit_option
@format_option("csv")
@state_options
def status(files: tuple[str, ...], limit: int | None, output_format: str, **flags: Any) -> None:
    """Report on the daemon, its sources and its caps.

    \b
    Examples:
      logtopics status
      logtopics status --format json | jq .running
    """
    with asking.open_snapshot(files, flags) as snapshot:
        answer = status_of(snapshot, None if files else asking.directory_of(flags))
    if output_format == "json":
        return terminal.write_json(answer)
    if output_format == "csv":
        return terminal.write_csv(SourceStatus.__struct_fields__, answer.sources)
    screen = terminal.Screen()
    show_status(screen, answer, asking.row_limit(limit, output_format))
    screen.show()
