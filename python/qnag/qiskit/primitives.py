from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.primitives import BaseEstimatorV2, BaseSamplerV2, DataBin, PrimitiveJob, PubResult

from .._core import DEFAULT_SHOTS, require_device
from .._values import Array, Hardware, Noise, hardware_of, noise_text
from ..circuit import Circuit
from .cache import Plans
from .pubs import Observables, Sweep, estimator_pubs, sampler_pubs
from .results import Registers, SamplerResult, Shots, job_of_pubs


def shots_for(precision: float | None) -> int:
    """For a value that can only be estimated."""
    return math.ceil(precision**-2) if precision else DEFAULT_SHOTS


def _numbered(shape: tuple[int, ...]) -> NDArray[np.int_]:
    return np.arange(math.prod(shape)).reshape(shape)


def _pairings(sweep: Sweep, observables: Observables) -> Any:
    """The row and the observable of each result."""
    return np.broadcast_arrays(_numbered(sweep.shape), _numbered(observables.shape))


class Estimator(BaseEstimatorV2):
    """In place of `StatevectorEstimator`. As there, a precision adds Gaussian noise of that size.

    Where noise is on too many qubits for exact values, they are estimates from 1 / precision^2 shots, or from 1000,
    and `stds` has their standard errors.
    """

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
        hardware = hardware_of(self.noise, device=self.device)
        return job_of_pubs(self._run_pub(*pub, hardware) for pub in estimator_pubs(pubs, precision))

    def _run_pub(
        self, sweep: Sweep, observables: Observables, precision: float, hardware: Hardware
    ) -> PubResult:
        metadata = {"target_precision": precision, "circuit_metadata": sweep.source.metadata}
        values = self._exact_values(sweep, observables, hardware)
        if values is None:
            shots = metadata["shots"] = shots_for(precision)
            values, errors = self._estimates(sweep, observables, hardware, shots)
        else:
            errors = np.full(values.shape, float(precision))
            values = (
                np.asarray(np.random.default_rng(self.seed).normal(values, precision))
                if precision
                else values
            )
        return PubResult(DataBin(evs=values, stds=errors, shape=values.shape), metadata=metadata)

    def _exact_values(self, sweep: Sweep, observables: Observables, hardware: Hardware) -> Array | None:
        rows = sweep.rows
        row_of, observable_of = _pairings(sweep, observables)
        if row_of.size == len(rows) * len(observables.flat):  # each point meets each observable
            readouts = self._plans.readouts(sweep.circuit, observables.flat, hardware)
            return (
                np.asarray(readouts.values(rows)[row_of, observable_of]) if readouts.call.is_exact else None
            )
        values = np.zeros(row_of.shape)
        for k, observable in enumerate(observables.flat):
            chosen = observable_of == k
            readouts = self._plans.readouts(sweep.circuit, [observable], hardware)
            if not readouts.call.is_exact:
                return None
            values[chosen] = readouts.values(rows[row_of[chosen]])[:, 0]
        return values

    def _estimates(
        self, sweep: Sweep, observables: Observables, hardware: Hardware, shots: int
    ) -> tuple[Array, Array]:
        row_of, observable_of = _pairings(sweep, observables)
        seed = int(np.random.default_rng(self.seed).integers(2**63))
        values, errors = np.zeros(row_of.shape), np.zeros(row_of.shape)
        for number, place in enumerate(np.ndindex(row_of.shape)):
            energy = self._plans.energy(sweep.circuit, observables.flat[observable_of[place]], hardware)
            values[place], errors[place] = energy.value(
                np.array(sweep.rows[row_of[place]]), shots, seed, number
            )
        return values, errors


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
        noise = noise_text(self.noise)
        require_device(str(self.device))
        return job_of_pubs(self._run_pub(*pub, noise) for pub in sampler_pubs(pubs, shots))

    def _run_pub(self, sweep: Sweep, shots: int, noise: str) -> SamplerResult:
        source, circuit, rows = sweep.source, sweep.circuit.circuit._under(noise), sweep.rows
        places = {r.name: [source.find_bit(bit).index for bit in r] for r in source.cregs}
        packed = {
            name: np.zeros((len(rows), shots, (len(bits) + 7) // 8), np.uint8)
            for name, bits in places.items()
        }
        for i, row in enumerate(rows if circuit._core.measures else []):
            outcomes, order = self._draw(circuit, row, shots, noise)
            for name, bits in places.items():
                packed[name][i] = np.packbits(outcomes[:, bits], axis=1, bitorder="little")[order, ::-1]
        registers = {
            name: Shots(array.reshape(sweep.shape + array.shape[1:]), len(places[name]))
            for name, array in packed.items()
        }
        metadata = {"shots": shots, "circuit_metadata": source.metadata}
        return SamplerResult(Registers(**registers, shape=sweep.shape), metadata=metadata)

    def _draw(
        self, circuit: Circuit, point: Array, shots: int, noise: str
    ) -> tuple[NDArray[np.bool_], NDArray[np.int_]]:
        """The bits of each distinct outcome, and which outcome each shot gave."""
        random = np.random.default_rng(self.seed)  # an integer repeats its draws, and a Generator goes on
        counts = circuit.sample(
            point, shots=shots, seed=int(random.integers(2**63)), noise=noise, device=self.device
        )
        digits = np.frombuffer("".join(counts).replace(" ", "").encode(), np.uint8).reshape(len(counts), -1)
        order = np.repeat(np.arange(len(counts)), list(counts.values()))
        random.shuffle(order)
        return digits[:, ::-1] == ord("1"), order
