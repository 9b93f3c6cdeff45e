"""Real functions of a circuit's parameters, which add and scale."""

from __future__ import annotations

import functools
import numbers
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._call import Call
from ._values import Array, Point, as_array, as_rows
from .circuit import Circuit
from .simulator_options import DEFAULT_OPTIONS, SimulatorOptions


class Readout(NamedTuple):
    """An objective that is one number read from a circuit's noiseless state."""

    circuit: Circuit
    readout: _core.Observable | _core.StateReadout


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

    def _readout(self) -> Readout | None:
        return None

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


class WeightedReadouts(Objective):
    """Readouts of one circuit, which one simulation serves."""

    def __init__(
        self, terms: Sequence[tuple[float, Readout]], options: SimulatorOptions = DEFAULT_OPTIONS
    ) -> None:
        self.options = options
        circuit = terms[0][1].circuit
        sums = [(w, each.readout) for w, each in terms if isinstance(each.readout, _core.Observable)]
        others = [(w, each.readout) for w, each in terms if isinstance(each.readout, _core.StateReadout)]
        self._names = circuit.parameters
        self._weights = np.array([w for w, _ in sums] + [w for w, _ in others])
        self._call = Call(
            circuit._core,
            [(len(self._names),)],
            [r for _, r in sums],
            [r for _, r in others],
            options=options,
        )

    @property
    def parameters(self) -> list[str]:
        return list(self._names)

    def value(self, point: Point = ()) -> Any:
        points = as_array(point, self._names)
        return (self._call.values([as_rows(points, self._names)]) @ self._weights).reshape(points.shape[:-1])[
            ()
        ]

    def value_and_gradient(self, point: Point) -> tuple[Any, Array]:
        points = as_array(point, self._names)
        if points.shape == (len(self._names),):
            values, gradient = self._call.vjp([points], self._weights, [0])
            return values @ self._weights, gradient
        rows = as_rows(points, self._names)
        values, gradient = self._call.vjp([rows], np.tile(self._weights, (len(rows), 1)), [0])
        return (values @ self._weights).reshape(points.shape[:-1]), gradient.reshape(points.shape)


class Sum(Objective):
    def __init__(self, terms: Sequence[tuple[float, Objective]], constant: float = 0.0) -> None:
        self.terms, self.constant = list(terms), constant
        self._names = list(dict.fromkeys(name for _, term in terms for name in term.parameters))
        for _, term in terms:
            term._readout()  # which refuses one that cannot be summed

    @property
    def parameters(self) -> list[str]:
        return list(self._names)

    def _as_sum(self) -> Sum:
        return self

    @functools.cached_property
    def _parts(self) -> list[tuple[float, Objective, Any]]:
        """The terms, with those of equal circuits as one, and where each finds its parameters."""
        parts, by_circuit = [], defaultdict(list)
        for weight, term in self.terms:
            if readout := term._readout():
                by_circuit[readout.circuit._core.__getstate__()].append((weight, readout))
            else:
                parts.append((weight, term))
        parts += [(1.0, WeightedReadouts(terms)) for terms in by_circuit.values()]
        place_of = {name: place for place, name in enumerate(self._names)}
        return [(w, part, np.array([place_of[name] for name in part.parameters], int)) for w, part in parts]

    def _points(self, point: Point) -> Array:
        points = as_array(point, self._names)
        as_rows(points, self._names)  # checks them
        return points

    def value(self, point: Point = ()) -> Any:
        points = self._points(point)
        return self.constant + sum(weight * part.value(points[..., own]) for weight, part, own in self._parts)

    def value_and_gradient(self, point: Point) -> tuple[Any, Array]:
        points = self._points(point)
        total, gradient = self.constant, np.zeros(points.shape)
        for weight, part, own in self._parts:
            value, slopes = part.value_and_gradient(points[..., own])
            total += weight * value
            gradient[..., own] += weight * slopes
        return total, gradient

    def __repr__(self) -> str:
        return " + ".join([*(f"{weight} * {term!r}" for weight, term in self.terms), str(self.constant)])

    def __reduce__(self) -> tuple[Any, ...]:
        return Sum, (self.terms, self.constant)
