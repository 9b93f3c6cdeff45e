"""Real functions of a circuit's parameters, which add and scale."""

from __future__ import annotations

import functools
import numbers
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._values import Array, Point, as_array, as_rows
from .circuit import Circuit
from .simulator_options import SimulatorOptions


class Estimate(NamedTuple):
    """A value from shots, and its standard error, which is 0 for an exact value."""

    value: float
    std_error: float


class Term(NamedTuple):
    """An objective that is one number read from a circuit, as C++ takes it."""

    circuit: Circuit
    readout: _core.Observable | _core.Output | _core.Cvar
    options: SimulatorOptions
    shots: int = 0
    seed: int = 0


class Objective(ABC):
    """What `minimize` takes. Objectives add, subtract and scale, and parameters of one name are one.

    A point is an array in the order of `parameters`, or a mapping from their names. An array with more axes is a batch.
    """

    __array_ufunc__ = None  # so that a NumPy number on the left defers to this class

    @property
    @abstractmethod
    def parameters(self) -> list[str]:
        """Their names, in the order of a point."""

    @abstractmethod
    def value(self, point: Point = ()) -> Any:
        """A float, or for a batch an array."""

    @abstractmethod
    def value_and_gradient(self, point: Point) -> tuple[Any, Array]:
        """The value, and its derivative by each parameter."""

    def __call__(self, point: Point = ()) -> Any:
        return self.value(point)

    def _as_term(self) -> Term | None:
        """None for an objective that only Python can compute."""
        return None

    def _next_call(self) -> int:
        """Counts the calls that draw shots, so that each draws new ones."""
        return 0

    def _as_sum(self) -> Sum:
        return Sum([(1.0, self)])

    def __add__(self, other: Objective | float) -> Objective:
        own = self._as_sum()
        if isinstance(other, numbers.Real):
            return Sum(own.terms, own.constant + float(other))
        if not isinstance(other, Objective):
            return NotImplemented
        added = other._as_sum()
        return Sum([*own.terms, *added.terms], own.constant + added.constant)

    def __mul__(self, factor: float) -> Objective:
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        own = self._as_sum()
        return Sum(
            [(float(factor) * weight, term) for weight, term in own.terms], float(factor) * own.constant
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Objective:
        return -1.0 * self

    def __sub__(self, other: Objective | float) -> Objective:
        return self + -other

    def __rsub__(self, other: float) -> Objective:
        return -self + other

    def __truediv__(self, divisor: float) -> Objective:
        return self * (1 / divisor)


class CompiledObjective(Objective):
    """An objective that C++ evaluates as a sum of one or more terms."""

    _compiled_sum: _core.CompiledSum | None = None

    def _compile(self) -> _core.CompiledSum:
        """It compiles on the first call, and so refuses what cannot run."""
        if self._compiled_sum is None:
            self._compiled_sum = _core.CompiledSum(self._as_sum()._core())
        return self._compiled_sum

    @property
    def method(self) -> str:
        """The way of simulating that was chosen. If a sum's terms have several, commas stand between them."""
        return self._compile().method

    @property
    def device(self) -> str:
        """Where it runs."""
        return self._compile().device

    def explain(self) -> str:
        """The method, the plan and the memory of each simulation."""
        return self._compile().explain()

    def _seed(self) -> int:
        return 0

    def _at(self, point: Point, with_gradient: bool = False, is_bare: bool = True) -> tuple[Any, Array, Any]:
        """The values, their gradients if they are wanted, and their standard errors."""
        if is_bare and self._compile().needs_shots:
            raise _core.InputError(
                "this sum has no exact value, since an Expectation in it can only be estimated; "
                "give that Expectation shots=, or call estimate(), which also returns the standard error"
            )
        names = self.parameters
        points = as_array(point, names)
        values, gradients, errors = self._compile().at(
            as_rows(points, names), with_gradient, self._seed(), self._next_call()
        )
        batch = points.shape[:-1]
        gradients = gradients.reshape(points.shape) if with_gradient else gradients
        return values.reshape(batch)[()], gradients, errors.reshape(batch)[()]

    def value(self, point: Point = ()) -> Any:
        return self._at(point)[0]

    def value_and_gradient(self, point: Point) -> tuple[Any, Array]:
        return self._at(point, with_gradient=True)[:2]


def _call_own(
    objective: Objective, rows: int, numbers: Sequence[float], with_gradient: bool
) -> tuple[Any, Any]:
    """Lets C++ evaluate a term that is the user's own subclass of `Objective`."""
    points = np.array(numbers) if rows == 1 else np.reshape(numbers, (rows, len(numbers) // rows))
    values, gradients = (
        objective.value_and_gradient(points) if with_gradient else (objective.value(points), ())
    )
    return np.ravel(values).astype(float).tolist(), np.ravel(gradients).astype(float).tolist()


class Sum(CompiledObjective):
    """Weighted objectives and a constant. Terms with the same circuit, options and shots share one simulation."""

    def __init__(self, terms: Sequence[tuple[float, Objective]], constant: float = 0.0) -> None:
        self.terms, self.constant = list(terms), constant
        self._names = list(dict.fromkeys(name for _, term in terms for name in term.parameters))

    @property
    def parameters(self) -> list[str]:
        return list(self._names)

    def estimate(self, point: Point = ()) -> Estimate:
        """The value with its standard error. An `Expectation` with no exact value and no shots takes 1000."""
        value, _, error = self._at(point, is_bare=False)
        return Estimate(value, error)

    def _as_sum(self) -> Sum:
        return self

    @functools.cached_property
    def _circuit_terms(self) -> list[Term]:
        return [term for _, objective in self.terms if (term := objective._as_term())]

    def _seed(self) -> int:
        return sum(int(term.seed) for term in self._circuit_terms) % 2**64

    def _next_call(self) -> int:
        return sum(objective._next_call() for _, objective in self.terms)

    def _core(self, adds_noise: bool = False) -> _core.Sum:
        """With `adds_noise`, each circuit has the gates that noise should follow."""
        core = _core.Sum(self._names, self.constant)
        places: dict[str, int] = {}
        for weight, objective in self.terms:
            if not (term := objective._as_term()):
                core.add_own_term(weight, objective.parameters, functools.partial(_call_own, objective))
                continue
            circuit = term.circuit._under(adds_noise)._core
            key = circuit.__getstate__() if len(self.terms) > 1 else ""  # equal for equal circuits
            if key not in places:
                places[key] = core.add_circuit(circuit)
            core.add_term(weight, places[key], term.readout, term.options._core, term.shots)
        return core

    def __repr__(self) -> str:
        return " + ".join([*(f"{weight} * {term!r}" for weight, term in self.terms), str(self.constant)])

    def __reduce__(self) -> tuple[Any, ...]:
        return Sum, (self.terms, self.constant)
