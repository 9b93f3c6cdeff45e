"""What a circuit's exact state gives beside expectations. Each is compiled once and cannot be changed."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._call import Call
from ._derivatives import DOUBLE_STEP, STENCIL
from ._values import Array, Point, as_array, as_rows, comes_from
from .circuit import Circuit, CircuitLike, as_circuit
from .noise import Noise, check_noise
from .objectives import CompiledObjective, Objective, Term
from .simulator_options import SimulatorOptions

_MAX_NUMBERS_AT_ONCE = 2**22


class _Vector:
    """A readout of many numbers. A point is as for `Expectation`, and the result has one more axis for those."""

    _kind: Any = float

    def __init__(self, circuit: CircuitLike, readout: _core.Output, options: SimulatorOptions) -> None:
        self.options = options
        self._circuit = as_circuit(circuit)._under(options.noise).copy()
        self._names = self._circuit.parameters
        self._call = Call(self._circuit._core, [(len(self._names),)], (), [readout], options=options)

    @property
    def parameters(self) -> list[str]:
        """Their names, in the order of a point."""
        return list(self._names)

    @property
    def method(self) -> str:
        """The way of simulating that was chosen for the latest call, or before any call for one point."""
        return self._call._function.method()

    @property
    def device(self) -> str:
        """Where it runs."""
        return self.options.device

    def explain(self) -> str:
        """That method, its plan and its memory."""
        return self._call._function.explain()

    def value(self, point: Point = ()) -> Any:
        """The values along a last axis, after any axes of the batch."""
        points = as_array(point, self._names)
        values = self._call.values([as_rows(points, self._names)])
        return values.reshape(*points.shape[:-1], self._call.width).view(self._kind)

    __call__ = value

    def vjp(self, point: Point, cotangents: ArrayLike) -> Array:
        """The gradient of the sum of cotangent * value, for each point. For a state, that is the real part of their overlap."""
        points, given = as_array(point, self._names), np.ascontiguousarray(cotangents, self._kind)
        shape = (*points.shape[:-1], self._call.width)
        if given.view(float).shape not in (shape, shape[-1:]):
            raise _core.InputError(
                f"the cotangents have shape {given.shape}, which is not that of the values"
            )
        parts = np.broadcast_to(given.view(float), shape)
        return self._call.vjp([as_rows(points, self._names)], parts, [0])[1].reshape(points.shape)

    def jacobian(self, point: Point, columns: Sequence[int] | None = None) -> Any:
        """The derivatives of the values, on a last axis: by every parameter, or by those at these places."""
        points = as_array(point, self._names)
        rows, chosen = as_rows(points, self._names), np.arange(len(self._names))
        chosen = chosen if columns is None else chosen[np.array(columns, int)]
        frequencies = np.maximum(self._call.frequencies[0][chosen], 1)
        # A gradient costs about three values.
        goes_forward = len(STENCIL) * len(chosen) < 3 * self._call.width and np.isfinite(frequencies).all()
        slopes = self._forward(rows, chosen, frequencies) if goes_forward else self._backward(rows, chosen)
        found = np.ascontiguousarray(slopes).view(self._kind).swapaxes(1, 2)
        return found.reshape(*points.shape[:-1], *found.shape[1:])

    def _in_parts(self, count: int, rows: Array) -> list[slice]:
        size = max(1, _MAX_NUMBERS_AT_ONCE // max(1, len(rows) * (self._call.width + rows.shape[1])))
        return [slice(first, min(count, first + size)) for first in range(0, count, size)]

    def _forward(self, rows: Array, chosen: Any, frequencies: Array) -> Array:
        """Indexed by row, parameter and value, as `_backward` is."""
        slopes = np.zeros((len(rows), len(chosen), self._call.width))
        for part in self._in_parts(len(chosen), rows):
            steps = DOUBLE_STEP / frequencies[part, None]
            moves = steps * (chosen[part, None] == np.arange(rows.shape[1]))
            for place, weight in STENCIL:
                values = self._call.values([(rows[:, None] + place * moves).reshape(-1, rows.shape[1])])
                slopes[:, part] += weight / steps * values.reshape(slopes[:, part].shape)
        return slopes

    def _backward(self, rows: Array, chosen: Any) -> Array:
        slopes = np.zeros((len(rows), len(chosen), self._call.width))
        for part in self._in_parts(self._call.width, rows):
            units = np.eye(part.stop - part.start, self._call.width, part.start)
            found = self._call.vjp([rows.repeat(len(units), axis=0)], np.tile(units, (len(rows), 1)), [0])[1]
            slopes[..., part] = found.reshape(len(rows), len(units), rows.shape[1])[..., chosen].swapaxes(
                1, 2
            )
        return slopes

    def __repr__(self) -> str:
        return f"<{type(self).__name__} after {self._circuit!r}>"


class State(_Vector):
    """The amplitudes after a circuit, with the global phase."""

    _kind = complex

    def __init__(
        self,
        circuit: CircuitLike,
        *,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: str = "double",
    ) -> None:
        options = SimulatorOptions(noise, method, device, precision)
        super().__init__(circuit, _core.Output.amplitudes(), options)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(State, **vars(self.options)), (self._circuit,)


class Probabilities(_Vector):
    """The probability of each outcome of some qubits, by default all. Bit i of an outcome is `qubits[i]`."""

    def __init__(
        self,
        circuit: CircuitLike,
        qubits: Sequence[int] | None = None,
        *,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: str = "double",
    ) -> None:
        options = SimulatorOptions(noise, method, device, precision)
        circuit = as_circuit(circuit)
        self._qubits = [*map(operator.index, range(circuit.qubits) if qubits is None else qubits)]
        super().__init__(circuit, _core.Output.probabilities(self._qubits), options)

    def cvar(self, costs: ArrayLike, alpha: float = 1.0) -> Objective:
        """The mean cost over the share `alpha` of shots that cost least, given a cost for each outcome."""
        return _ConditionalValue(self, np.array(costs, float, order="C"), alpha)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Probabilities, **vars(self.options)), (self._circuit, self._qubits)


class _ConditionalValue(CompiledObjective):
    def __init__(self, probabilities: Probabilities, costs: Array, alpha: float) -> None:
        if costs.ndim != 1:
            raise _core.InputError(
                f"the costs have shape {costs.shape}, but must be one cost for each outcome"
            )
        self._probabilities, self._costs, self._alpha = probabilities, costs, alpha
        self._compile()

    @property
    def parameters(self) -> list[str]:
        return self._probabilities.parameters

    def _as_term(self) -> Term:
        given = self._probabilities
        return Term(given._circuit, _core.Cvar(given._qubits, self._costs, self._alpha), given.options)

    def __repr__(self) -> str:
        return f"<CVaR at {self._alpha} of {self._probabilities!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _ConditionalValue, (self._probabilities, self._costs, self._alpha)


class Fidelity(CompiledObjective):
    """The overlap `|<target|state>|^2`, as an objective. The target is a vector of amplitudes, or a circuit that has no parameters left."""

    def __init__(
        self,
        circuit: CircuitLike,
        target: ArrayLike | CircuitLike,
        *,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: str = "double",
    ) -> None:
        self.options = SimulatorOptions(noise, method, device, precision)
        self._circuit = as_circuit(circuit)._under(self.options.noise).copy()
        given: Any = target
        is_circuit = isinstance(given, Circuit | str | os.PathLike) or (
            comes_from("qiskit", given) and hasattr(given, "cregs")
        )
        self._target = as_circuit(given).copy() if is_circuit else np.array(given, complex)
        self._compile()
        check_noise(self._circuit._core, self.options.noise)

    @property
    def parameters(self) -> list[str]:
        return self._circuit.parameters

    def _as_term(self) -> Term:
        if isinstance(self._target, Circuit):
            return Term(self._circuit, _core.Output.overlap(self._target._core), self.options)
        return Term(self._circuit, _core.Output.fidelity(self._target), self.options)

    def __repr__(self) -> str:
        return f"<Fidelity after {self._circuit!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Fidelity, **vars(self.options)), (self._circuit, self._target)


class Kernel:
    """The fidelities between the states of a feature map, whose parameters are a row's features.

    It is called with two matrices of rows, or with one for both, so scikit-learn's `SVC(kernel=...)` takes it.
    Each row's state is found once. Where no method can give those states, each pair of rows is simulated as an overlap.
    """

    _state: State | Fidelity  # which tells how the latest call ran

    def __init__(
        self,
        feature_map: CircuitLike,
        *,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: str = "double",
    ) -> None:
        options, circuit = SimulatorOptions(noise, method, device, precision), as_circuit(feature_map)
        try:
            self._state = State(circuit, **vars(options))
        except _core.InputError:
            if options.noise:  # an overlap would have noise on only one of its two states
                raise
            any_row = np.linspace(0.4, 0.6, len(circuit.parameters))
            self._state = Fidelity(circuit, circuit.bind(any_row), **vars(options))

    @property
    def options(self) -> SimulatorOptions:
        """How the feature map is simulated."""
        return self._state.options

    @property
    def method(self) -> str:
        """The way of simulating that was chosen for the latest rows."""
        return self._state.method

    @property
    def device(self) -> str:
        """Where it runs."""
        return self._state.device

    def explain(self) -> str:
        """That method, its plan and its memory."""
        return self._state.explain()

    @staticmethod
    def _features(rows: ArrayLike) -> Array:
        features = np.atleast_2d(np.asarray(rows, float))
        if features.ndim > 2:
            raise _core.InputError(f"a kernel takes a matrix of rows, but was given shape {features.shape}")
        if not np.isfinite(features).all():
            row, column = np.argwhere(~np.isfinite(features))[0]
            raise _core.InputError(
                f"feature {column} of row {row} is {features[row, column]}, but must be finite"
            )
        return features

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None) -> Array:
        left = self._features(X)
        right = left if Y is None or Y is X else self._features(Y)
        return (
            self._from_states(left, right)
            if isinstance(self._state, State)
            else self._from_pairs(left, right)
        )

    def _from_pairs(self, left: Array, right: Array) -> Array:
        circuit, fidelities = self._state._circuit, np.empty((len(left), len(right)))
        for column, row in enumerate(right):
            first = column if left is right else 0  # a symmetric matrix needs only one triangle
            self._state = Fidelity(circuit, circuit.bind(row), **vars(self.options))
            fidelities[first:, column] = self._state.value(left[first:])
            if left is right:
                fidelities[column, first:] = fidelities[first:, column]
        return fidelities

    def _from_states(self, rows: Array, columns: Array) -> Array:
        left = self._state.value(rows)
        right = (left if columns is rows else self._state.value(columns)).conj().T
        fidelities = np.empty((len(left), right.shape[1]))
        for first in range(0, len(left), 256):  # so that the complex overlaps stay in cache
            overlaps = left[first : first + 256] @ right
            fidelities[first : first + 256] = overlaps.real**2 + overlaps.imag**2
        return fidelities

    def __repr__(self) -> str:
        return f"<Kernel of {self._state._circuit!r}>"
