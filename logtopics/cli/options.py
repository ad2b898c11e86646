"""Flags that several commands share, and the settings that they make."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

lazy from logtopics.settings import Settings, load_settings

type Decorator = Callable[[Callable], Callable]

# The setting behind each flag.
_SETTINGS = {
    "learn": "metrics.learning_period",
    "state": "state",
    "engine": "engine",
    "seed": "seed",
    "catalogue": "catalogue",
    "distance": "clusters.distance",
    "cut": "clusters.cut",
    "topics": "topics.count",
    "alpha_words": "topics.alpha_words",
    "alpha_topics": "topics.alpha_topics",
    "listen": "metrics.listen",
    "journal": "input.journal",
    "encoding": "input.encoding",
    "date_order": "input.date_order",
}


def _topic_count(context: click.Context, option: click.Parameter, text: str | None) -> object:
    if text is None or text == "auto":
        return text
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise click.BadParameter("give a number from 1 to 1024, or auto")
    return int(text)


config_option = click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="Settings, in TOML."
)
state_option = click.option("--state", metavar="DIR", help="Where the state is kept.")
seed_option = click.option("--seed", type=click.IntRange(0), metavar="N", help="Seed for LDA.")
engine_option = click.option(
    "--engine", type=click.Choice(["both", "lda", "dendrogram"]), help="[default: both]"
)
distance_option = click.option(
    "--distance", type=click.Choice(["f-measure", "wer"]), help="[default: f-measure]"
)
cut_option = click.option(
    "--cut", type=click.FloatRange(0, 1), metavar="HEIGHT", help="Where to cut the tree, 0 to 1."
)
topics_option = click.option(
    "--topics", metavar="N|auto", callback=_topic_count, help="Number of topics.  [default: auto]"
)


def format_option(*formats: str) -> Decorator:
    choice = click.Choice(["table", "json", *formats])
    return click.option("--format", "output_format", type=choice, default="table")


def reading_options(command: Callable) -> Callable:
    """The flags of every command that reads files."""
    orders = click.Choice(["day-first", "month-first"])
    command = click.option("--date-order", type=orders, help="Of dates like 01/04/2030.")(command)
    return click.option("--encoding", metavar="NAME", help="Of the logs, as in cp1252.")(command)


def model_options(command: Callable) -> Callable:
    """The flags of every command that learns from logs."""
    for option in (
        reading_options,
        click.option("--catalogue", metavar="FILE", help="Start from a fleet's catalogue."),
        click.option("--alpha-topics", type=float, help="Prior on mixtures.  [default: learned]"),
        click.option("--alpha-words", type=float, help="Prior on a topic's words."),
        seed_option,
        topics_option,
        cut_option,
        distance_option,
        engine_option,
        state_option,
        config_option,
    ):
        command = option(command)
    return command


def settings_from(flags: dict[str, Any]) -> Settings:
    """The settings of --config, overridden by the other flags that were given."""
    given = {_SETTINGS[name]: value for name, value in flags.items() if name in _SETTINGS}
    return load_settings(flags.get("config"), given)
