"""How qnag's own time falls with threads, up to all of this machine's cores."""

from __future__ import annotations

from driver import ALL_CORES, Driver
from timing import duration, heading, row
from workloads import WORKLOADS


def thread_scaling() -> None:
    counts = sorted({2**k for k in range(1, len(ALL_CORES).bit_length())} | {len(ALL_CORES)})
    heading("Times as fast as one thread, with the same bits", "", "One thread", *map(str, counts))
    for name in ["A4", "A8", "A12", "D4", "D8", "B12", "B16x40", "B20", "B24", "C20"]:
        driver = Driver(WORKLOADS[name](), threads=len(ALL_CORES))
        rounds = [[driver.seconds(threads, 0.05) for threads in [1, *counts]] for _ in range(3)]
        one, *others = map(min, zip(*rounds, strict=True))
        row(name, duration(one), *(f"{one / seconds:.1f}" for seconds in others))
        driver.close()
