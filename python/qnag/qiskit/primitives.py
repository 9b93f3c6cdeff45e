from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from qiskit.primitives import (
    BaseEstimatorV2,
    BaseSamplerV2,
    BitArray,
    DataBin,
    PrimitiveJob,
    PrimitiveResult,
    PubResult,
    SamplerPubResult,
)
from qiskit.primitives.containers.estimator_pub import EstimatorPub
from qiskit.primitives.containers.sampler_pub import SamplerPub

from .._values import Array, Noise, hardware_of
from .cache import CompiledCircuits
from .convert import convert_observable


def finished_job(work: Callable[[], Any]) -> PrimitiveJob:
    """The work is done in the caller's thread, where Ctrl-C reaches it."""
    result = work()
    job = PrimitiveJob(lambda: result)
    job._submit()
    return job


def _points(pub: EstimatorPub | SamplerPub) -> Array:
    values = pub.parameter_values
    return np.asarray(values.as_array(pub.circuit.parameters), float).reshape(
        values.size, pub.circuit.num_parameters
    )


class Estimator(BaseEstimatorV2):
    """In place of `StatevectorEstimator`. As there, a precision adds Gaussian noise of that size."""

    def __init__(
        self, *, default_precision: float = 0.0, seed: Any = None, noise: Noise = None, device: str = "cpu"
    ) -> None:
        self.device = device
        self.default_precision = default_precision
        self.noise = noise
        self.seed = seed
        self._compiled = CompiledCircuits()

    def run(self, pubs: Iterable[Any], *, precision: float | None = None) -> PrimitiveJob:
        coerced = [
            EstimatorPub.coerce(pub, self.default_precision if precision is None else precision)
            for pub in pubs
        ]
        return finished_job(lambda: PrimitiveResult([*map(self._run_pub, coerced)], metadata={"version": 2}))

    def _run_pub(self, pub: EstimatorPub) -> PubResult:
        points = _points(pub)
        observables = [
            convert_observable(pub.observables[index]) for index in np.ndindex(pub.observables.shape)
        ]
        point_of, observable_of = np.broadcast_arrays(
            np.arange(len(points)).reshape(pub.parameter_values.shape),
            np.arange(len(observables)).reshape(pub.observables.shape),
        )
        hardware = hardware_of(self.noise, device=self.device)
        if point_of.size == len(points) * len(observables):  # each point meets each observable
            readouts = self._compiled.readouts(pub.circuit, observables, hardware)
            values = readouts.values(points)[point_of, observable_of]
        else:
            values = np.zeros(pub.shape)
            for k, observable in enumerate(observables):
                chosen = observable_of == k
                readouts = self._compiled.readouts(pub.circuit, [observable], hardware)
                values[chosen] = readouts.values(points[point_of[chosen]])[:, 0]
        if pub.precision:
            values = np.random.default_rng(self.seed).normal(values, pub.precision)
        data = DataBin(evs=np.asarray(values), stds=np.full(pub.shape, float(pub.precision)), shape=pub.shape)
        return PubResult(
            data, metadata={"target_precision": pub.precision, "circuit_metadata": pub.circuit.metadata}
        )


class Sampler(BaseSamplerV2):
    """In place of `StatevectorSampler`. It also runs mid-circuit measurements, resets and `if_test`."""

    def __init__(
        self, *, default_shots: int = 1024, seed: Any = None, noise: Noise = None, device: str = "cpu"
    ) -> None:
        self.device = device
        self.default_shots = default_shots
        self.noise = noise
        self.seed = seed
        self._compiled = CompiledCircuits()

    def run(self, pubs: Iterable[Any], *, shots: int | None = None) -> PrimitiveJob:
        coerced = [SamplerPub.coerce(pub, self.default_shots if shots is None else shots) for pub in pubs]
        return finished_job(lambda: PrimitiveResult([*map(self._run_pub, coerced)], metadata={"version": 2}))

    def _run_pub(self, pub: SamplerPub) -> SamplerPubResult:
        circuit = self._compiled.circuit(pub.circuit)
        points = _points(pub)
        bits = np.zeros((len(points), pub.shots, pub.circuit.num_clbits), bool)
        for shots, point in zip(bits, points if circuit._core.measures else [], strict=False):
            random = np.random.default_rng(self.seed)  # an integer repeats its draws, and a Generator goes on
            counts = circuit.sample(
                point, shots=pub.shots, seed=int(random.integers(2**63)), noise=self.noise, device=self.device
            )
            digits = np.frombuffer("".join(counts).replace(" ", "").encode(), np.uint8).reshape(
                len(counts), -1
            )
            shots[:] = random.permutation(
                np.repeat(digits[:, ::-1] == ord("1"), list(counts.values()), axis=0)
            )
        bits = bits.reshape(*pub.shape, pub.shots, pub.circuit.num_clbits)
        registers = {
            register.name: BitArray.from_bool_array(
                bits[..., [pub.circuit.find_bit(bit).index for bit in register]], order="little"
            )
            for register in pub.circuit.cregs
        }
        metadata = {"shots": pub.shots, "circuit_metadata": pub.circuit.metadata}
        return SamplerPubResult(DataBin(**registers, shape=pub.shape), metadata=metadata)
