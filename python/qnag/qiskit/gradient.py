from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from qiskit import QuantumCircuit
from qiskit.primitives import PrimitiveJob
from qiskit.providers import Options
from qiskit.quantum_info.operators.base_operator import BaseOperator

from .._values import Array, hardware_of
from .batches import Batch, in_batches
from .cache import Plans, observable_of
from .results import finished_job


@dataclass(frozen=True)
class GradientResult:
    """The fields of both libraries' results: qiskit-algorithms has `precision`, and machine learning `options`."""

    gradients: list[Any]
    metadata: list[dict[str, Any]]
    precision: float = 0.0
    options: Options = field(default_factory=Options)


class AdjointGradient:
    """Exact, noiseless gradients, as the `gradient` of qiskit-algorithms and of qiskit-machine-learning."""

    def __init__(self, *, device: str = "cpu") -> None:
        self.device = device
        self._plans = Plans.shared()

    def run(
        self,
        circuits: Sequence[QuantumCircuit],
        observables: Sequence[Any],
        parameter_values: Any,
        parameters: Sequence[Any] | None = None,
        *,
        precision: Any = None,
    ) -> PrimitiveJob:
        observables = [observables] if isinstance(observables, BaseOperator) else observables
        found = in_batches(self._differentiate, circuits, parameter_values, parameters, observables)
        return finished_job(GradientResult(*found))

    def _differentiate(self, batch: Batch) -> Array:
        observables, hardware = [observable_of(batch.observable)], hardware_of(device=self.device)
        _, jacobian = self._plans.readouts(batch.circuit, observables, hardware).jacobian(batch.rows)
        return jacobian[:, 0, batch.columns]
