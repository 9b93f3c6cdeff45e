"""Qiskit's containers, without their threads and their loops over shots."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any

from qiskit.primitives import BitArray, DataBin, PrimitiveJob, PrimitiveResult, SamplerPubResult


def finished_job(result: Any) -> PrimitiveJob:
    """The work was done in the caller's thread, where Ctrl-C reaches it."""
    job = PrimitiveJob(None)
    job._future = Future()
    job._future.set_result(result)
    return job


def job_of_pubs(results: Iterable[Any]) -> PrimitiveJob:
    return finished_job(PrimitiveResult(list(results), metadata={"version": 2}))


class Shots(BitArray):
    def _get_counts(self, *, loc: Any, converter: Callable[[bytes], Any]) -> dict[Any, int]:
        rows = self.array if loc is None else self.array[loc]
        if not rows.size:
            return dict(super()._get_counts(loc=loc, converter=converter))
        counts: Counter[Any] = Counter()
        for row, count in Counter(rows.ravel().view(f"V{rows.shape[-1]}").tolist()).items():
            counts[converter(row)] += count
        return dict(counts)


class ShotsResult(SamplerPubResult):
    data: DataBin

    def join_data(self, names: Iterable[str] | None = None) -> Shots:
        is_one = names is None and len(self.data) == 1
        joined = next(iter(self.data.values())) if is_one else super().join_data(names)
        return Shots(joined.array, joined.num_bits)
