"""Sorts log messages into clusters and topics, with no configuration."""

from logtopics.errors import LogtopicsError

# So that a query from the command line does not wait for numba.
lazy from logtopics.api import ClusterSummary, Label, Miner, TopicSummary

__all__ = ["ClusterSummary", "Label", "LogtopicsError", "Miner", "TopicSummary"]
