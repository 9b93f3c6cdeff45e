from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.primitives import PrimitiveJob
from qiskit.providers import Options
from qiskit.quantum_info.operators.base_operator import BaseOperator

from .._core import InputError
from .._values import Array, hardware_of
from .cache import CompiledCircuits
from .convert import convert_observable
from .primitives import finished_job


@dataclass(frozen=True)
class GradientResult:
    """The fields of both libraries' results: qiskit-algorithms has `precision`, and machine learning `options`."""

    gradients: list[Array]
    metadata: list[dict[str, Any]]
    precision: float = 0.0
    options: Options = field(default_factory=Options)


class AdjointGradient:
    """Exact, noiseless gradients, as the `gradient` of qiskit-algorithms and of qiskit-machine-learning."""

    def __init__(self, *, device: str = "cpu") -> None:
        self.device = device
        self._compiled = CompiledCircuits()

    def run(
        self,
        circuits: Sequence[QuantumCircuit],
        observables: Sequence[Any],
        parameter_values: Any,
        parameters: Sequence[Any] | None = None,
        *,
        precision: Any = None,
    ) -> PrimitiveJob:
        circuits = [circuits] if isinstance(circuits, QuantumCircuit) else circuits
        observables = [observables] if isinstance(observables, BaseOperator) else observables
        wanted = [None] * len(circuits) if parameters is None else parameters
        if not len(circuits) == len(observables) == len(parameter_values) == len(wanted):
            raise InputError("there must be an observable, parameter values and parameters for each circuit")
        return finished_job(lambda: self._differentiate(circuits, observables, parameter_values, wanted))

    def _differentiate(
        self, circuits: Sequence[Any], observables: Sequence[Any], values: Any, wanted: Sequence[Any]
    ) -> GradientResult:
        # A neural network repeats one circuit object for every row, so the rows are gathered into batches again.
        # Lists keep each object alive, and so its id its own: an array makes its rows afresh.
        circuits, observables, wanted = list(circuits), list(observables), list(wanted)
        batches = defaultdict(list)
        for i, (circuit, observable, chosen) in enumerate(zip(circuits, observables, wanted, strict=True)):
            batches[id(circuit), id(observable), id(chosen)].append(i)
        found: dict[int, tuple[Array, Any]] = {}
        for members in batches.values():
            circuit, observable, chosen = circuits[members[0]], observables[members[0]], wanted[members[0]]
            chosen = circuit.parameters if chosen is None else chosen
            places = {parameter: place for place, parameter in enumerate(circuit.parameters)}
            if unknown := [parameter.name for parameter in chosen if parameter not in places]:
                raise InputError(f"circuit {members[0]} has no parameters {unknown}")
            readouts = self._compiled.readouts(
                circuit, [convert_observable(observable)], hardware_of(device=self.device)
            )
            _, jacobian = readouts.jacobian(np.array([values[i] for i in members], float))
            gradients = jacobian[:, 0, [places[parameter] for parameter in chosen]]
            found |= {i: (gradient, chosen) for i, gradient in zip(members, gradients, strict=True)}
        ordered = [found[i] for i in range(len(circuits))]
        return GradientResult(
            [gradient for gradient, _ in ordered], [{"parameters": chosen} for _, chosen in ordered]
        )
