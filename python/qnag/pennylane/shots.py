"""PennyLane's usual measurements from shots, drawn by qnag, which then needs no whole state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from pennylane.measurements import ExpectationMP, SampleMeasurement
from pennylane.ops import Sum
from pennylane.wires import Wires

from .. import _core
from .._values import Array
from .tapes import Job
from .tensors import is_plain


def _is_pauli_mean(measurement: Any) -> bool:
    if not isinstance(measurement, ExpectationMP) or measurement.obs is None:
        return False
    weights = (measurement.obs.pauli_rep or {}).values()
    return bool(weights) and all(is_plain(weight) and np.ndim(weight) == 0 for weight in weights)


def _reads_bits(measurement: Any) -> bool:
    """Whether it is found from samples of bits: it measures wires, or one product of Z."""
    if not isinstance(measurement, SampleMeasurement):
        return False
    if measurement.obs is None:
        return True
    words = measurement.obs.pauli_rep or ()
    return (
        len(words) == 1 and not isinstance(measurement.obs, Sum) and set(next(iter(words)).values()) == {"Z"}
    )


def _rows_of_bits(outcomes: _core.Outcomes, random: np.random.Generator) -> Any:
    bits, counts = outcomes.as_arrays()
    return bits[random.permutation(np.repeat(np.arange(len(counts)), counts)), ::-1].astype(np.int64)


def draw(job: Job, measurements: Sequence[Any], shots: Any, random: np.random.Generator) -> list[Any] | None:
    """The results for each number of shots, or None if these measurements need the whole state."""
    are_means = all(map(_is_pauli_mean, measurements))
    if not (are_means or all(map(_reads_bits, measurements))) or (found := job.as_gates()) is None:
        return None
    circuit, inputs = found
    readings = [*map(job.measured.add, measurements)] if are_means else []

    def at(row: Array, count: int) -> Any:
        seed = int(random.integers(2**63))
        if are_means:
            return _core.estimate_by_group(
                circuit, row, job.measured.readouts, count, seed, job.options._core
            )
        return _rows_of_bits(_core.sample(circuit, row, count, seed, job.options._core), random)

    def results(count: int) -> list[Any]:
        drawn = at(inputs, count) if inputs.ndim == 1 else np.stack([at(row, count) for row in inputs])
        if are_means:
            return [reading(drawn) for reading in readings]
        return [each.process_samples(drawn, Wires(job.wires)) for each in measurements]

    return [*map(results, shots)]
