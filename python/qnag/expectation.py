from __future__ import annotations

import functools
from typing import Any

import numpy as np

from . import _core
from ._readouts import Readouts
from ._values import Array, Point, as_array, as_rows, checked_shots
from .circuit import Circuit, CircuitLike, as_circuit
from .noise import Noise, check_noise
from .objectives import Estimate, Objective, Term
from .observable import Observable, ObservableLike, as_observable
from .simulator_options import SimulatorOptions, with_options


class Expectation(Objective):
    """An observable's expectation as a function of a circuit's parameters, compiled once.

    A point is an array in the order of `parameters`, or a mapping from their names. An array with more axes is
    a batch of points. With `shots`, values are estimates and gradients come from the shift rule. Each call draws new
    shots, and the same seed repeats the same series. If no method is exact and there are no `shots`, `estimate` and
    `minimize` take 1000, and whatever returns a bare number is refused. It cannot be changed, and later changes to the
    circuit do not reach it.
    """

    observable: Observable
    options: SimulatorOptions
    shots: int
    seed: int

    def __init__(
        self,
        circuit: CircuitLike,
        observable: ObservableLike,
        *,
        shots: int | None = None,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: str = "double",
        seed: int = 0,
    ) -> None:
        options = SimulatorOptions(noise, method, device, precision)
        self._circuit = as_circuit(circuit)._under(options.noise).copy()
        self._names = self._circuit.parameters
        self._calls = 0
        self.__dict__.update(
            observable=as_observable(observable),
            options=options,
            shots=0 if shots is None else checked_shots(shots),
            seed=seed,
        )
        check_noise(self._circuit._core, options.noise)
        self._compile()

    def _compile(self) -> None:
        self._energy = _core.Energy(
            self._circuit._core, self.observable._core, self.options._core, self.shots
        )
        self._needs_shots = not self.shots and not self._energy.problem.is_exact

    @functools.cached_property
    def _batch(self) -> Readouts:
        return Readouts(self._circuit, [self.observable], options=self.options)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"an Expectation is compiled once, so make a new one to change {name}")
        self.__dict__[name] = value

    @property
    def circuit(self) -> Circuit:
        """A copy."""
        return self._circuit.copy()

    @property
    def parameters(self) -> list[str]:
        return list(self._names)

    @property
    def method(self) -> str:
        """The way of simulating that was chosen."""
        return self._energy.problem.method

    @property
    def device(self) -> str:
        """Where it runs."""
        return self.options.device

    @property
    def noise(self) -> str:
        """Rates, or a model's JSON. It is empty if there is none."""
        return self.options.noise

    @property
    def precision(self) -> str:
        """Either "double" or "single"."""
        return self.options.precision

    def _next_call(self) -> int:
        if self.shots or self._needs_shots:
            self._calls += 1
        return self._calls

    def _require_exact_or_shots(self) -> None:
        if self._needs_shots:
            try:
                self._energy.problem.require_exact()
            except _core.InputError as error:
                raise _core.InputError(
                    f"{error}. Give the Expectation shots=, or call estimate(), which also returns the standard error"
                ) from None

    def _as_term(self) -> Term:
        return Term(self._circuit, self.observable._core, self.options, self.shots, self.seed)

    def estimate(self, point: Point = ()) -> Estimate:
        """The value at one point, with its standard error."""
        shots = _core.DEFAULT_SHOTS if self._needs_shots else self.shots
        return Estimate(
            *self._energy.value(as_array(point, self._names), shots, self.seed, self._next_call())
        )

    def value(self, point: Point = ()) -> Any:
        """A float, or for a batch an array."""
        self._require_exact_or_shots()
        points = as_array(point, self._names)
        if points.ndim == 1:
            return self._energy.value(points, self.shots, self.seed, self._next_call())[0]
        rows = as_rows(points, self._names)
        values = np.array([self.value(row) for row in rows]) if self.shots else self._batch.values(rows)
        return values.reshape(points.shape[:-1])

    def value_and_gradient(self, point: Point) -> tuple[Any, Array]:
        self._require_exact_or_shots()
        points = as_array(point, self._names)
        if points.ndim == 1:
            return self._energy.value_and_gradient(points, self.shots, self.seed, self._next_call())
        rows = as_rows(points, self._names)
        if self.shots:
            pairs = [self.value_and_gradient(row) for row in rows]
            values, gradients = (
                np.array([value for value, _ in pairs]),
                np.array([gradient for _, gradient in pairs]),
            )
        else:
            values, gradients = self._batch.jacobian(rows)
        return values.reshape(points.shape[:-1]), gradients.reshape(points.shape)

    def metric(self, point: Point) -> Array:
        """The full Fubini-Study metric of the circuit."""
        size = len(self._names)
        return self._energy.metric(as_array(point, self._names)).reshape(size, size)

    def explain(self) -> str:
        """The method, its plan and its memory."""
        return self._energy.explain()

    def __repr__(self) -> str:
        shots = f", {self.shots} shots" if self.shots else ""
        noise = (
            ", a noise model" if self.noise.startswith("{") else f", noise {self.noise}" if self.noise else ""
        )
        return f"<Expectation of {len(self.observable.terms)} terms after {self._circuit!r}, by {self.method}{shots}{noise}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_energy"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(with_options(state))
        self._compile()
