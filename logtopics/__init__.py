"""Sorts log messages into clusters and topics, with no configuration."""

from typing import TYPE_CHECKING, Any

from logtopics.errors import LogtopicsError

if TYPE_CHECKING:
    from logtopics.api import ClusterSummary, Label, Miner, TopicSummary

__all__ = ["ClusterSummary", "Label", "LogtopicsError", "Miner", "TopicSummary"]


def __getattr__(name: str) -> Any:
    # On demand, so that a query from the command line does not wait for numba.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from logtopics import api

    return getattr(api, name)
