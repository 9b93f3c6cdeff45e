"""PennyLane's usual measurements from shots, drawn by qnag, which then needs no whole state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from pennylane.measurements import ExpectationMP, SampleMeasurement
from pennylane.wires import Wires

from . import _core
from ._tapes import Job
from ._tensors import is_plain
from ._values import IDEAL


def _is_pauli_mean(measurement: Any) -> bool:
    sentence = (
        isinstance(measurement, ExpectationMP) and measurement.obs is not None and measurement.obs.pauli_rep
    )
    return bool(sentence) and all(is_plain(weight) and np.ndim(weight) == 0 for weight in sentence.values())


def _reads_bits(measurement: Any) -> bool:
    return isinstance(measurement, SampleMeasurement) and measurement.obs is None


def _rows_of_bits(counts: dict[str, int], random: np.random.Generator) -> Any:
    outcomes = np.frombuffer("".join(counts).encode(), np.uint8).reshape(len(counts), -1) - np.int64(ord("0"))
    return outcomes[random.permutation(np.repeat(np.arange(len(counts)), list(counts.values())))]


def draw(
    job: Job, measurements: Sequence[Any], shots: Any, random: np.random.Generator
) -> list[list[Any]] | None:
    """The results for each number of shots, or None if the tape is of another kind."""
    reads_bits = all(map(_reads_bits, measurements))
    if not (reads_bits or all(map(_is_pauli_mean, measurements))) or (bound := job.as_one_circuit()) is None:
        return None
    readings = [] if reads_bits else [*map(job.measured.add, measurements)]
    results = []
    for count in shots:
        seed = int(random.integers(2**63))
        if reads_bits:
            bits = _rows_of_bits(_core.sample(*bound, count, seed, IDEAL), random)
            results.append([each.process_samples(bits, Wires(job.wires)) for each in measurements])
        else:
            values = _core.estimate_by_group(*bound, job.measured.readouts, count, seed)
            results.append([reading(values) for reading in readings])
    return results
