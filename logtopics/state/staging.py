"""Records that wait for the next commit, and outlast one that fails."""

from collections.abc import Mapping

import msgspec
import numpy as np

from logtopics.settings import ClusterSettings, Settings
from logtopics.state import schema
from logtopics.state.writer import Store

Changes = Mapping[str, Mapping[str, bytes | None]]  # by section, then by key; None deletes


class Staging:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[str, dict[str, bytes | None]] = {}
        # Both as last staged, or else as stored.
        self.assignments = schema.read_array(store.connection, "assignments", schema.ASSIGNMENT)
        self._settings = store.records("settings").get("current")

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, records: Changes) -> None:
        for section, changes in records.items():
            if changes:
                self._waiting.setdefault(section, {}).update(changes)

    def add_settings(self, encoded: bytes) -> None:
        """Queries read lines and cut trees as the state's writer did."""
        if encoded != self._settings:
            self.add({"settings": {"current": encoded}})
            self._settings = encoded

    def add_tree_settings(self, settings: ClusterSettings) -> bool:
        """Gives whether the stored clusters were made under others."""
        stored, encoded = self._store.records("settings"), msgspec.json.encode(settings)
        if "tree" in stored:
            before = msgspec.json.decode(stored["tree"], type=ClusterSettings)
        else:
            before = msgspec.json.decode(stored.get("current", b"{}"), type=Settings).clusters
        if encoded != stored.get("tree"):
            self.add({"settings": {"tree": encoded}})
        return before != settings

    def add_assignments(self, current: np.ndarray) -> None:
        known = len(self.assignments)
        differs = np.ones(len(current), bool)
        differs[:known] = current[:known].view(np.int64) != self.assignments.view(np.int64)
        if differs.any():
            self.add({"assignments": schema.changed_pages(current, np.flatnonzero(differs))})
            self.assignments = current

    def save(self) -> None:
        for section, changes in self._waiting.items():
            self._store.put_records(section, changes)

    def saved(self) -> None:
        self._waiting.clear()
