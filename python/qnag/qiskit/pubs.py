"""Reads pubs as Qiskit's `coerce` does. That takes longer than a small simulation, so only unusual pubs go through it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.primitives.containers import BindingsArray, ObservablesArray
from qiskit.primitives.containers.estimator_pub import EstimatorPub
from qiskit.primitives.containers.sampler_pub import SamplerPub

from .._recent import Recent
from .._values import Array
from ..observable import Observable
from .cache import Converted, converted, observable_of
from .fingerprint import fingerprint


@dataclass(frozen=True)
class Sweep:
    """A circuit, and points whose last axis follows its parameters."""

    source: QuantumCircuit
    circuit: Converted
    points: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.points.shape[:-1]

    @property
    def rows(self) -> Array:
        return self.points.reshape(math.prod(self.shape), self.points.shape[-1])


class Observables(NamedTuple):
    flat: list[Observable]
    shape: tuple[int, ...]
    qubits: int


_OBSERVABLES: Recent[Observables] = Recent(16)


def _observables(given: Any) -> Observables:
    def convert() -> Observables:
        array = ObservablesArray.coerce(given)
        flat = [observable_of(array[index]) for index in np.ndindex(array.shape)]
        return Observables(flat, array.shape, array.num_qubits)

    return _OBSERVABLES.get(fingerprint(given), convert)


def once_each() -> Callable[[QuantumCircuit], Converted]:
    """`converted`, cached by identity. It is valid for one call, during which no circuit can change."""
    seen: dict[int, tuple[QuantumCircuit, Converted]] = {}

    def convert(source: QuantumCircuit) -> Converted:
        if id(source) not in seen:
            seen[id(source)] = source, converted(source)
        return seen[id(source)][1]

    return convert


def _plain_points(circuit: Any, values: Any = None) -> Array | None:
    if not isinstance(circuit, QuantumCircuit) or isinstance(values, Mapping | BindingsArray):
        return None
    points = np.asarray(() if values is None else values, float)
    return points if points.shape[-1:] == (circuit.num_parameters,) else None


def _bound_points(pub: EstimatorPub | SamplerPub) -> Array:
    return np.asarray(pub.parameter_values.as_array(pub.circuit.parameters), float)


def _estimator_parts(pub: Any, precision: Any) -> tuple[QuantumCircuit, Array, Observables, float]:
    if isinstance(pub, tuple) and len(pub) in (2, 3) and type(precision) in (int, float) and precision >= 0:
        points, observables = _plain_points(pub[0], *pub[2:]), _observables(pub[1])
        if points is not None and observables.qubits == pub[0].num_qubits:
            return pub[0], points, observables, precision
    pub = EstimatorPub.coerce(pub, precision)
    return pub.circuit, _bound_points(pub), _observables(pub.observables), pub.precision


def _sampler_parts(pub: Any, shots: Any) -> tuple[QuantumCircuit, Array, int]:
    is_plain = isinstance(pub, tuple) and len(pub) in (1, 2) and type(shots) is int and shots > 0
    if is_plain and (points := _plain_points(*pub)) is not None:
        return pub[0], points, shots
    pub = SamplerPub.coerce(pub, shots)
    return pub.circuit, _bound_points(pub), pub.shots


def estimator_pubs(pubs: Iterable[Any], precision: Any) -> Iterator[tuple[Sweep, Observables, float]]:
    convert = once_each()
    for source, points, observables, own_precision in [_estimator_parts(pub, precision) for pub in pubs]:
        yield Sweep(source, convert(source), points), observables, own_precision


def sampler_pubs(pubs: Iterable[Any], shots: Any) -> Iterator[tuple[Sweep, int]]:
    convert = once_each()
    for source, points, own_shots in [_sampler_parts(pub, shots) for pub in pubs]:
        yield Sweep(source, convert(source), points), own_shots
