from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """A cache of the values that were used last. Keys are only compared, which is much quicker than hashing a circuit's."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: list[tuple[Any, T]] = []

    def get(self, key: Any, make: Callable[[], T]) -> T:
        # The list is replaced and never changed, so a race between threads can only lose an entry.
        entry = next((entry for entry in self._entries if entry[0] == key), None) or (key, make())
        self._entries = [entry, *(other for other in self._entries if other is not entry)][: self._size]
        return entry[1]
