"""What every benchmark shares: one core, the least of several times, and tables in Markdown."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from driver import ALL_CORES

T = TypeVar("T")


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Threads that a peer starts in here stay on that core."""
    os.sched_setaffinity(0, {max(ALL_CORES)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, ALL_CORES)


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """The result of one call, and its seconds."""
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def least_seconds(work: Callable[[], object], patience: float = 0.3) -> float:
    """The least time of `work`, repeated for `patience` seconds and at least once."""
    deadline = time.perf_counter() + patience
    least = float("inf")
    while True:
        began = time.perf_counter()
        work()
        least = min(least, time.perf_counter() - began)
        if time.perf_counter() > deadline:
            return least


def duration(seconds: float) -> str:
    unit, scale = ("s", 1.0) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("µs", 1e6)
    return f"{rounded(seconds * scale)} {unit}"


def rounded(number: float) -> str:
    """To three digits, with no exponent."""
    return f"{float(f'{number:.3g}'):,g}"


def times_faster(ratio: float) -> str:
    return f"**{rounded(ratio)}**"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def require_close(what: str, difference: float, tolerance: float) -> None:
    if not difference <= tolerance:
        raise SystemExit(f"{what} differs from qnag by {difference:.2g}, so its time does not count")
