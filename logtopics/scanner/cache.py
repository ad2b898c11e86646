"""The table in which the kernels look up everything that Python has already worked out."""

import numpy as np

from logtopics.scanner.kernels.hashing import insert, insert_rows


class Cache:
    def __init__(self, room: int = 2000) -> None:
        self.table = np.zeros((2 << room.bit_length(), 2), np.int64)
        self.size = 0

    def put(self, key: int, value: int) -> None:
        self.reserve(1)
        insert(self.table, key, value)

    def put_all(self, keys: np.ndarray, values: list[int]) -> None:
        self.reserve(len(keys))
        insert_rows(self.table, np.column_stack((keys, values)))

    def reserve(self, entries: int) -> None:
        self.size += entries
        while self.size * 2 > len(self.table):
            rows, self.table = self.table, np.zeros((len(self.table) * 2, 2), np.int64)
            insert_rows(self.table, rows)
