from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.primitives import BaseEstimatorV2, BaseSamplerV2, DataBin, PrimitiveJob, PubResult

from .._call import NeedsShots
from .._core import require_device
from .._values import Array
from ..circuit import Circuit
from ..noise import Noise
from ..simulator_options import SimulatorOptions
from .pubs import Observables, Sweep, estimator_pubs, sampler_pubs
from .results import Registers, SamplerResult, Shots, job_of_pubs
from .simulating import Simulating, shots_for


def _numbered(shape: tuple[int, ...]) -> NDArray[np.int_]:
    return np.arange(math.prod(shape)).reshape(shape)


def _pairings(sweep: Sweep, observables: Observables) -> Any:
    """The row and the observable of each result."""
    return np.broadcast_arrays(_numbered(sweep.shape), _numbered(observables.shape))


class Estimator(Simulating, BaseEstimatorV2):
    """In place of `StatevectorEstimator`. As there, a precision adds Gaussian noise of that size.

    Where no method is exact, values are estimates from 1 / precision^2 shots, or from 1000, and `stds` has their
    standard errors. `precision` is another name for `default_precision`.
    """

    def __init__(
        self,
        *,
        default_precision: float = 0.0,
        seed: Any = None,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: float | None = None,
    ) -> None:
        super().__init__(noise, method, device, precision)
        self.default_precision = default_precision if precision is None else precision
        self.seed = seed

    def run(self, pubs: Iterable[Any], *, precision: float | None = None) -> PrimitiveJob:
        precision = self.default_precision if precision is None else precision
        options = self._options
        return job_of_pubs(self._run_pub(*pub, options) for pub in estimator_pubs(pubs, precision))

    def _run_pub(
        self, sweep: Sweep, observables: Observables, precision: float, options: SimulatorOptions
    ) -> PubResult:
        metadata = {"target_precision": precision, "circuit_metadata": sweep.source.metadata}
        try:
            values = self._exact_values(sweep, observables, options)
        except NeedsShots:
            shots = metadata["shots"] = shots_for(precision)
            values, errors = self._estimates(sweep, observables, options, shots)
        else:
            errors = np.full(values.shape, float(precision))
            values = (
                np.asarray(np.random.default_rng(self.seed).normal(values, precision))
                if precision
                else values
            )
        return PubResult(DataBin(evs=values, stds=errors, shape=values.shape), metadata=metadata)

    def _exact_values(self, sweep: Sweep, observables: Observables, options: SimulatorOptions) -> Array:
        rows = sweep.rows
        row_of, observable_of = _pairings(sweep, observables)
        if row_of.size == len(rows) * len(observables.flat):  # each point meets each observable
            readouts = self._plans.readouts(sweep.circuit, observables.flat, options)
            return np.asarray(readouts.values(rows)[row_of, observable_of])
        values = np.zeros(row_of.shape)
        for k, observable in enumerate(observables.flat):
            chosen = observable_of == k
            readouts = self._plans.readouts(sweep.circuit, [observable], options)
            values[chosen] = readouts.values(rows[row_of[chosen]])[:, 0]
        return values

    def _estimates(
        self, sweep: Sweep, observables: Observables, options: SimulatorOptions, shots: int
    ) -> tuple[Array, Array]:
        row_of, observable_of = _pairings(sweep, observables)
        seed = int(np.random.default_rng(self.seed).integers(2**63))
        values, errors = np.zeros(row_of.shape), np.zeros(row_of.shape)
        for number, place in enumerate(np.ndindex(row_of.shape)):
            energy = self._plans.energy(sweep.circuit, observables.flat[observable_of[place]], options, shots)
            values[place], errors[place] = energy.value(
                np.array(sweep.rows[row_of[place]]), shots, seed, number
            )
        return values, errors


class Sampler(Simulating, BaseSamplerV2):
    """In place of `StatevectorSampler`. It also runs mid-circuit measurements, resets and `if_test`.

    A `precision` sets `default_shots` to 1 / precision^2.
    """

    def __init__(
        self,
        *,
        default_shots: int = 1024,
        seed: Any = None,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: float | None = None,
    ) -> None:
        super().__init__(noise, method, device, precision)
        self.default_shots = shots_for(precision) if precision else default_shots
        self.seed = seed

    def run(self, pubs: Iterable[Any], *, shots: int | None = None) -> PrimitiveJob:
        shots = self.default_shots if shots is None else shots
        options = self._options
        require_device(options.device)
        return job_of_pubs(self._run_pub(*pub, options) for pub in sampler_pubs(pubs, shots))

    def _run_pub(self, sweep: Sweep, shots: int, options: SimulatorOptions) -> SamplerResult:
        source, circuit, rows = sweep.source, sweep.circuit.circuit._under(options.noise), sweep.rows
        places = {r.name: [source.find_bit(bit).index for bit in r] for r in source.cregs}
        packed = {
            name: np.zeros((len(rows), shots, (len(bits) + 7) // 8), np.uint8)
            for name, bits in places.items()
        }
        for i, row in enumerate(rows if circuit._core.measures else []):
            outcomes, order = self._draw(circuit, row, shots, options)
            for name, bits in places.items():
                packed[name][i] = np.packbits(outcomes[:, bits], axis=1, bitorder="little")[order, ::-1]
        registers = {
            name: Shots(array.reshape(sweep.shape + array.shape[1:]), len(places[name]))
            for name, array in packed.items()
        }
        metadata = {"shots": shots, "circuit_metadata": source.metadata}
        return SamplerResult(Registers(**registers, shape=sweep.shape), metadata=metadata)

    def _draw(
        self, circuit: Circuit, point: Array, shots: int, options: SimulatorOptions
    ) -> tuple[NDArray[np.bool_], NDArray[np.int_]]:
        """The bits of each distinct outcome, and which outcome each shot gave."""
        random = np.random.default_rng(self.seed)  # an integer repeats its draws, and a Generator goes on
        bits, counts = circuit._outcomes(point, shots, int(random.integers(2**63)), options).as_arrays()
        order = np.repeat(np.arange(len(counts)), counts)
        random.shuffle(order)
        return bits.view(np.bool_), order
