"""Qiskit's containers, without their threads and their loops over shots."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from functools import cached_property
from typing import Any

from qiskit.primitives import BitArray, DataBin, PrimitiveJob, PrimitiveResult, SamplerPubResult


def finished_job(result: Any) -> PrimitiveJob:
    """A job that holds its result already. The work runs in the caller's thread, where Ctrl-C reaches it."""
    job = PrimitiveJob(None)
    job._future = Future()
    job._future.set_result(result)
    return job


def job_of_pubs(results: Iterable[Any]) -> PrimitiveJob:
    return finished_job(PrimitiveResult(list(results), metadata={"version": 2}))


def outcome_registers(names: Iterable[str]) -> list[str]:
    """The registers that `SamplerQNN` reads an outcome from, lowest bits first."""
    names = list(names)
    return ["meas"] if "meas" in names else names


class Shots(BitArray):
    @staticmethod
    def concatenate_bits(bit_arrays: Sequence[BitArray]) -> Shots:
        joined = BitArray.concatenate_bits(bit_arrays)
        return Shots(joined.array, joined.num_bits)

    def _get_counts(self, *, loc: Any, converter: Callable[[bytes], Any]) -> dict[Any, int]:
        rows = self.array if loc is None else self.array[loc]
        if not rows.size:
            return dict(super()._get_counts(loc=loc, converter=converter))
        counts: Counter[Any] = Counter()
        for row, count in Counter(rows.ravel().view(f"V{rows.shape[-1]}").tolist()).items():
            counts[converter(row)] += count
        return dict(counts)


class Registers(DataBin):
    @cached_property
    def _outcomes(self) -> Any:
        return self.joined(outcome_registers(self))

    def joined(self, names: Iterable[str]) -> Any:
        registers = [self[name] for name in names]
        return registers[0] if len(registers) == 1 else registers[0].concatenate_bits(registers)

    def get_counts(self, loc: Any = None) -> Any:
        """`SamplerQNN` looks for this first. Without it, it pools the rows unless the register is `meas`."""
        return self._outcomes.get_int_counts(loc)


class SamplerResult(SamplerPubResult):
    def join_data(self, names: Iterable[str] | None = None) -> Any:
        names = list(self.data if names is None else names)
        is_valid = names and all(name in self.data for name in names)
        return self.data.joined(names) if is_valid else super().join_data(names)
