from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qiskit import QuantumCircuit
from qiskit.primitives import PrimitiveJob

from ..noise import Noise
from .batches import Batch, in_batches
from .gradient import Derivative
from .results import finished_job


@dataclass(frozen=True)
class QGTResult:
    qgts: list[Any]
    metadata: list[dict[str, Any]]
    derivative_type: Any
    precision: float = 0.0


class QGT(Derivative):
    """The exact quantum geometric tensor, as the `qgt` of `QFI` and McLachlan's principles in qiskit-algorithms."""

    def __init__(
        self,
        *,
        phase_fix: bool = True,
        derivative_type: Any = "complex",
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: float | None = None,
    ) -> None:
        super().__init__(noise, method, device, precision)
        self.derivative_type = derivative_type
        self.phase_fix = phase_fix

    def run(
        self,
        circuits: Sequence[QuantumCircuit],
        parameter_values: Any,
        parameters: Sequence[Any] | None = None,
        *,
        precision: Any = None,
    ) -> PrimitiveJob:
        """A finished job with a tensor for each circuit."""
        tensors, metadata = in_batches(self._tensors, circuits, parameter_values, parameters)
        return finished_job(QGTResult(tensors, metadata, self.derivative_type))

    def _tensors(self, batch: Batch) -> Any:
        state = self._plans.state(batch.circuit, self._options)
        jacobian = state.jacobian(batch.rows, batch.columns)
        adjoint = jacobian.conj().swapaxes(1, 2)
        tensors = adjoint @ jacobian
        if self.phase_fix:
            overlaps = adjoint @ state.value(batch.rows)[..., None]
            tensors -= overlaps @ overlaps.conj().swapaxes(1, 2)
        return {"real": tensors.real, "imag": tensors.imag, "complex": tensors}[self._part]
