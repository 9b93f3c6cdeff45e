from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.primitives import BaseEstimatorV2, BaseSamplerV2, DataBin, PrimitiveJob, PubResult

from .._values import Array, Noise, hardware_of
from ..circuit import Circuit
from .cache import Plans
from .pubs import Observables, Sweep, estimator_pubs, sampler_pubs
from .results import Registers, SamplerResult, Shots, job_of_pubs


def _numbered(shape: tuple[int, ...]) -> NDArray[np.int_]:
    return np.arange(math.prod(shape)).reshape(shape)


class Estimator(BaseEstimatorV2):
    """In place of `StatevectorEstimator`. As there, a precision adds Gaussian noise of that size."""

    def __init__(
        self, *, default_precision: float = 0.0, seed: Any = None, noise: Noise = None, device: str = "cpu"
    ) -> None:
        self.device = device
        self.default_precision = default_precision
        self.noise = noise
        self.seed = seed
        self._plans = Plans.shared()

    def run(self, pubs: Iterable[Any], *, precision: float | None = None) -> PrimitiveJob:
        precision = self.default_precision if precision is None else precision
        return job_of_pubs(self._run_pub(*pub) for pub in estimator_pubs(pubs, precision))

    def _run_pub(self, sweep: Sweep, observables: Observables, precision: float) -> PubResult:
        values = self._values(sweep, observables)
        if precision:
            values = np.asarray(np.random.default_rng(self.seed).normal(values, precision))
        data = DataBin(evs=values, stds=np.full(values.shape, float(precision)), shape=values.shape)
        return PubResult(
            data, metadata={"target_precision": precision, "circuit_metadata": sweep.source.metadata}
        )

    def _values(self, sweep: Sweep, observables: Observables) -> Array:
        rows, hardware = sweep.rows, hardware_of(self.noise, device=self.device)
        row_of, observable_of = np.broadcast_arrays(_numbered(sweep.shape), _numbered(observables.shape))
        if row_of.size == len(rows) * len(observables.flat):  # each point meets each observable
            readouts = self._plans.readouts(sweep.circuit, observables.flat, hardware)
            return np.asarray(readouts.values(rows)[row_of, observable_of])
        values = np.zeros(row_of.shape)
        for k, observable in enumerate(observables.flat):
            chosen = observable_of == k
            readouts = self._plans.readouts(sweep.circuit, [observable], hardware)
            values[chosen] = readouts.values(rows[row_of[chosen]])[:, 0]
        return values


class Sampler(BaseSamplerV2):
    """In place of `StatevectorSampler`. It also runs mid-circuit measurements, resets and `if_test`."""

    def __init__(
        self, *, default_shots: int = 1024, seed: Any = None, noise: Noise = None, device: str = "cpu"
    ) -> None:
        self.device = device
        self.default_shots = default_shots
        self.noise = noise
        self.seed = seed

    def run(self, pubs: Iterable[Any], *, shots: int | None = None) -> PrimitiveJob:
        shots = self.default_shots if shots is None else shots
        return job_of_pubs(self._run_pub(*pub) for pub in sampler_pubs(pubs, shots))

    def _run_pub(self, sweep: Sweep, shots: int) -> SamplerResult:
        source, circuit, rows = sweep.source, sweep.circuit.circuit, sweep.rows
        places = {r.name: [source.find_bit(bit).index for bit in r] for r in source.cregs}
        packed = {
            name: np.zeros((len(rows), shots, (len(bits) + 7) // 8), np.uint8)
            for name, bits in places.items()
        }
        for i, row in enumerate(rows if circuit._core.measures else []):
            outcomes, order = self._draw(circuit, row, shots)
            for name, bits in places.items():
                packed[name][i] = np.packbits(outcomes[:, bits], axis=1, bitorder="little")[order, ::-1]
        registers = {
            name: Shots(array.reshape(sweep.shape + array.shape[1:]), len(places[name]))
            for name, array in packed.items()
        }
        metadata = {"shots": shots, "circuit_metadata": source.metadata}
        return SamplerResult(Registers(**registers, shape=sweep.shape), metadata=metadata)

    def _draw(self, circuit: Circuit, point: Array, shots: int) -> tuple[NDArray[np.bool_], NDArray[np.int_]]:
        """The bits of each distinct outcome, and which outcome each shot gave."""
        random = np.random.default_rng(self.seed)  # an integer repeats its draws, and a Generator goes on
        counts = circuit.sample(
            point, shots=shots, seed=int(random.integers(2**63)), noise=self.noise, device=self.device
        )
        digits = np.frombuffer("".join(counts).replace(" ", "").encode(), np.uint8).reshape(len(counts), -1)
        order = np.repeat(np.arange(len(counts)), list(counts.values()))
        random.shuffle(order)
        return digits[:, ::-1] == ord("1"), order
