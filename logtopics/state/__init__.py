"""Counts, models and read positions: in memory, within the caps, and in SQLite."""
