"""Sorts log messages into clusters and topics, with no configuration."""
