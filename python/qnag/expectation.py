from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._readouts import Readouts
from ._values import Array, Noise, Point, as_array, checked_shots, is_single, noise_text
from .circuit import Circuit
from .observable import Observable, as_observable


class Estimate(NamedTuple):
    value: float
    std_error: float


class Expectation:
    """An observable's expectation as a function of a circuit's parameters, compiled once.

    A point is an array in the order of `parameters`, or a mapping from their names. An array with more axes is
    a batch of points. With `shots`, values are estimates and gradients come from the shift rule: each call has
    new noise, and the same seed repeats the same series.
    """

    def __init__(
        self,
        circuit: Circuit,
        observable: Observable | str,
        *,
        shots: int | None = None,
        noise: Noise = None,
        precision: str = "double",
        seed: int = 0,
    ) -> None:
        self.circuit = Circuit._wrap(
            _core.Circuit(circuit._core)
        )  # later changes to the original do not reach it
        self.observable = as_observable(observable)
        self.parameters = circuit.parameters
        self.shots = 0 if shots is None else checked_shots(shots)
        self.noise = noise_text(noise)
        self.precision = precision
        self.seed = seed
        self._calls = 0
        self._batch = Readouts(self.circuit, [self.observable], single=is_single(precision))
        self._compile()

    def _compile(self) -> None:
        self._energy = _core.Energy(
            self.circuit._core, self.observable._core, self.noise, is_single(self.precision)
        )

    def _rows(self, points: Array) -> Array:
        if points.shape[-1] != len(self.parameters):
            raise _core.InputError(
                f"the circuit has {len(self.parameters)} parameters, but the points have shape {points.shape}"
            )
        return points.reshape(int(np.prod(points.shape[:-1])), points.shape[-1])

    def estimate(self, point: Point = ()) -> Estimate:
        """The value at one point, with its standard error."""
        self._calls += 1
        return Estimate(
            *self._energy.value(as_array(point, self.parameters), self.shots, self.seed, self._calls)
        )

    def value(self, point: Point = ()) -> Any:
        """A float, or for a batch an array."""
        points = as_array(point, self.parameters)
        if points.ndim == 1:
            self._calls += 1
            return self._energy.value(points, self.shots, self.seed, self._calls)[0]
        rows = self._rows(points)
        values = (
            np.array([self.value(row) for row in rows])
            if self.shots or self.noise
            else self._batch.values(rows)
        )
        return values.reshape(points.shape[:-1])

    __call__ = value

    def value_and_gradient(self, point: Point) -> tuple[Any, Array]:
        points = as_array(point, self.parameters)
        if points.ndim == 1:
            self._calls += 1
            return self._energy.value_and_gradient(points, self.shots, self.seed, self._calls)
        rows = self._rows(points)
        if self.shots or self.noise:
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
        size = len(self.parameters)
        return self._energy.metric(as_array(point, self.parameters)).reshape(size, size)

    def explain(self) -> str:
        """The compiled plan and its memory."""
        return self._energy.explain()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_energy"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._compile()
