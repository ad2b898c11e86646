"""The `tune` command."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import click
lazy import msgspec
lazy import numpy as np
lazy from rich.console import Console
lazy from rich.progress import track

from logtopics.cli.options import (
    config_option,
    format_option,
    reading_options,
    seed_option,
    settings_from,
)
lazy from logtopics.cli.files import files_to_read, open_pipeline, read_files
lazy from logtopics.settings import Settings
lazy from logtopics.topics import tuning
lazy from logtopics.topics.tuning import Estimate
lazy from logtopics.topics.words import wording_of

_COUNTS = "1-8,10,12,14,16,18,20,24,28,32,40,48,64"


def _parse_counts(context: click.Context, option: click.Parameter, text: str) -> list[int]:
    counts = set[int]()
    for part in text.split(","):
        bounds = [int(n) if n.strip().isdecimal() else 0 for n in part.split("-", 1)]
        if not 1 <= bounds[0] <= bounds[-1] <= 1024:
            raise click.BadParameter("give numbers or ranges from 1 to 1024, such as 4-8,12,16")
        counts.update(range(bounds[0], bounds[-1] + 1))
    return sorted(counts)


@click.command()
@click.argument("files", nargs=-1)
@click.option(
    "--counts",
    default=_COUNTS,
    show_default=True,
    metavar="LIST",
    callback=_parse_counts,
    help="The numbers of topics to try.",
)
@click.option(
    "--chains", type=click.IntRange(2, 100), default=4, show_default=True, help="Fits per count."
)
@format_option()
@seed_option
@config_option
@reading_options
def tune(
    files: tuple[str, ...], counts: list[int], chains: int, output_format: str, **flags: Any
) -> None:
    """Recommend a number of topics, by held-out perplexity.

    \b
    Examples:
      logtopics tune /var/log/syslog
      logtopics tune --counts 10-30 --chains 8 app.log
    """
    settings = settings_from({**flags, "engine": "lda"})
    fits = tuning.plan(
        *read_shapes(files, settings), settings.topics, settings.seed, counts, chains
    )
    scores = track(
        tuning.run(fits),
        "Fitting",
        total=len(fits),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    )
    found = tuning.estimates(list(scores))
    recommended = tuning.recommend(found)
    if output_format == "json":
        shapes = len(fits[0].texts)
        result = {"recommended": recommended, "shapes": shapes, "chains": chains, "fits": found}
        click.echo(msgspec.json.encode(result))
    else:
        click.echo(_table(found, recommended))


def read_shapes(files: Sequence[str], settings: Settings) -> tuple[list[str], np.ndarray]:
    """The distinct wordings in some files, and the number of messages of each."""
    paths = files_to_read(files, settings)
    with open_pipeline(settings, None) as pipeline:
        if problem := read_files(pipeline, paths):
            raise problem
        shapes, series = pipeline.ledger.shapes, pipeline.ledger.series
    counts = np.bincount(series["shape"], series["count"], max(shapes, default=0) + 1)
    totals = Counter[str]()
    for number, shape in shapes.items():
        totals[" ".join(wording_of(shape))] += int(counts[number])
    return list(totals), np.array(list(totals.values()), np.int64)


def _table(found: Sequence[Estimate], recommended: int) -> str:
    lines = [f"{'topics':>6} {'perplexity':>12} {'error':>8} {'deviance':>12} {'error':>8}"]
    lines += [
        f"{e.topics:>6} {e.perplexity:>12,.1f} {e.perplexity_error:>8,.1f} "
        f"{e.deviance:>12,.0f} {e.deviance_error:>8,.0f}{'  <' * (e.topics == recommended)}"
        for e in found
    ]
    lines += [
        "",
        f"Recommended: --topics {recommended}, the fewest within one standard error of the best.",
    ]
    if len(found) > 1 and recommended == found[-1].topics:
        lines.append("It is also the most that were tried; --counts tries more.")
    return "\n".join(lines)
