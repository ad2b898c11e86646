"""Counts, models and read positions in SQLite."""
