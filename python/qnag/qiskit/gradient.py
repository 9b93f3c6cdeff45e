from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.primitives import PrimitiveJob
from qiskit.providers import Options
from qiskit.quantum_info import SparsePauliOp
from qiskit.quantum_info.operators.base_operator import BaseOperator

from .._call import NeedsShots
from .._core import InputError
from .._values import Array
from ..noise import Noise
from ..simulator_options import SimulatorOptions
from .batches import Batch, in_batches
from .cache import observable_of
from .primitives import Estimator
from .results import finished_job
from .simulating import Simulating, shots_for


@dataclass(frozen=True)
class GradientResult:
    """The fields of both libraries' results: qiskit-algorithms has `precision` or `shots`, the other `options`."""

    gradients: list[Any]
    metadata: list[dict[str, Any]]
    precision: float = 0.0
    shots: None = None
    options: Options = field(default_factory=Options)


class Derivative(Simulating):
    """Which part of a complex derivative is wanted. The algorithms set it, and compare it with their own enum."""

    _part: str

    @property
    def derivative_type(self) -> Any:
        """A `DerivativeType`. It can also be set to "real", "imag" or "complex"."""
        from qiskit_algorithms.gradients import DerivativeType

        return DerivativeType(self._part)

    @derivative_type.setter
    def derivative_type(self, kind: Any) -> None:
        part = getattr(kind, "value", kind)
        if part not in ("real", "imag", "complex"):
            raise InputError(f"derivative_type is {kind!r}, but must be 'real', 'imag' or 'complex'")
        self._part = part

    _derivative_type = derivative_type


class AdjointGradient(Derivative):
    """Exact gradients, as the `gradient` of qiskit-algorithms and of qiskit-machine-learning.

    The gradient is the real part of `2<state|observable|derivative of state>`. Real time evolution takes the imaginary part.
    Where no method is exact, it needs a `precision`. Gradients are then estimates from 1 / precision^2 shots of each
    shifted circuit, and the result's `precision` is their largest standard error.
    """

    def __init__(
        self,
        *,
        derivative_type: Any = "real",
        seed: Any = None,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: float | None = None,
    ) -> None:
        super().__init__(noise, method, device, precision)
        self.derivative_type = derivative_type
        self.seed = seed

    @property
    def _estimator(self) -> Estimator:
        """McLachlan's principles in qiskit-algorithms read this attribute to compute energies."""
        return Estimator(noise=self.noise, seed=self.seed, method=self.method, device=self.device)

    def run(
        self,
        circuits: Sequence[QuantumCircuit],
        observables: Sequence[Any],
        parameter_values: Any,
        parameters: Sequence[Any] | None = None,
        *,
        precision: Any = None,
    ) -> PrimitiveJob:
        """A finished job with a gradient for each circuit, as in Qiskit's gradient classes."""
        observables = [observables] if isinstance(observables, BaseOperator) else observables
        options = self._options
        if options.noise and self._part != "real":
            raise InputError(
                f"derivative_type is {self._part!r}, but a noisy circuit has only the real derivative"
            )
        errors, random = [0.0], np.random.default_rng(self.seed)

        def differentiate(batch: Batch) -> Any:
            if self._part == "imag":
                return self._imaginary(batch, options)
            real, error = self._real(batch, options, precision or self.precision, random)
            errors.append(error)
            return real if self._part == "real" else real + 1j * self._imaginary(batch, options)

        found = in_batches(differentiate, circuits, parameter_values, parameters, observables)
        return finished_job(GradientResult(*found, precision=max(errors)))

    def _imaginary(self, batch: Batch, options: SimulatorOptions) -> Array:
        terms = [("".join(on.values()), list(on), w) for w, on in observable_of(batch.observable).terms]
        matrix = SparsePauliOp.from_sparse_list(terms, batch.source.num_qubits).to_matrix(sparse=True)
        state = self._plans.state(batch.circuit, options)
        cotangents = 2j * (matrix @ state.value(batch.rows).T).T
        return np.asarray(state.vjp(batch.rows, cotangents))[:, batch.columns]

    def _real(
        self, batch: Batch, options: SimulatorOptions, precision: float | None, random: np.random.Generator
    ) -> tuple[Array, float]:
        """The gradients, and the largest of their standard errors."""
        observable = observable_of(batch.observable)
        try:
            readouts = self._plans.readouts(batch.circuit, [observable], options)
            return readouts.jacobian(batch.rows)[1][:, 0, batch.columns], 0.0
        except NeedsShots:
            if not precision:
                raise InputError(
                    "no method finds this gradient exactly, so it needs shots; give the AdjointGradient or its run "
                    "a precision=, which asks for 1 / precision^2 of them"
                ) from None
        shots = shots_for(precision)
        energy = self._plans.energy(batch.circuit, observable, options, shots)
        found = [energy.gradient_and_errors(row, shots, int(random.integers(2**63))) for row in batch.rows]
        gradients, errors = np.moveaxis(np.array(found), 1, 0)[:, :, batch.columns]
        return gradients, float(errors.max(initial=0))
