"""The queries that list: `clusters`, `topics` and `status`."""

from typing import Any

import click

from logtopics.cli.options import cut_option, format_option
from logtopics.cli.query_options import files_argument, filter_options, limit_option, state_options

CLUSTER_FIELDS = "id count level program topic first_seen last_seen name muted template".split()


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
    from logtopics.cli import asking, list_views, terminal
    from logtopics.queries.clusters import SPARK_BINS, list_clusters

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
@click.option("--words", type=click.IntRange(1), default=10, metavar="N", help="Words of a topic.")
@filter_options
@format_option("csv")
@state_options
def topics(
    files: tuple[str, ...], by: str | None, tree: bool, words: int, output_format: str, **flags: Any
) -> None:
    """List what the logs talk about, with each topic's top words.

    \b
    Examples:
      logtopics topics --since yesterday
      logtopics topics --by program
      logtopics topics --tree app.log
    """
    from logtopics.cli import asking, list_views, terminal, topic_views
    from logtopics.queries.clusters import SPARK_BINS
    from logtopics.queries.topics import list_topics, mixtures_by, require_topics

    if tree and (by or output_format == "csv"):
        raise click.UsageError("--tree goes with neither --by nor --format csv; leave one out")
    screen = terminal.Screen()
    with asking.open_snapshot(files, flags) as snapshot:
        require_topics(snapshot)
        selection = asking.select(snapshot, flags)
        answer = list_topics(selection, words, SPARK_BINS)
        answer.by, answer.mixtures = by, mixtures_by(selection, by) if by else None
        answer.tree = snapshot.topic_view.tree() if tree else None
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
    if output_format == "csv":
        return terminal.write_csv(("id", "count", "words"), answer.topics)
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
    from logtopics.cli import asking, terminal
    from logtopics.cli.status_view import show_status
    from logtopics.queries.status import SourceStatus, status_of

    with asking.open_snapshot(files, flags) as snapshot:
        answer = status_of(snapshot, None if files else asking.directory_of(flags))
    if output_format == "json":
        return terminal.write_json(answer)
    if output_format == "csv":
        return terminal.write_csv(SourceStatus.__struct_fields__, answer.sources)
    screen = terminal.Screen()
    show_status(screen, answer, asking.row_limit(limit, output_format))
    screen.show()
