"""A circuit's readouts as one operation on arrays, which is what every framework differentiates."""

from __future__ import annotations

import copy
import functools
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._values import NOTHING, Array
from .noise import check_noise
from .simulator_options import DEFAULT_OPTIONS, SimulatorOptions

Shape = tuple[int, ...]

# PennyLane's decompositions give some real angles as complex numbers.
NEGLIGIBLE_IMAGINARY_PART = 1e-6


def as_real(operand: Any) -> Array:
    array = np.asarray(operand)
    if array.dtype.kind == "c":
        if (unreal := array[abs(array.imag) > NEGLIGIBLE_IMAGINARY_PART]).size:
            raise _core.InputError(f"a circuit's parameter is {unreal[0]}, but must be real")
        array = array.real
    return np.asarray(array, float, "C")


class Call:
    """Real operands to `width` real values.

    The operands of `shapes` are the circuit's inputs in turn. Those of `array_shapes` follow: they are its arrays, with
    real and imaginary parts on the last axis. An operand with one more axis in front differs by row, and then so do the
    values.
    """

    def __init__(
        self,
        circuit: _core.Circuit,
        shapes: Sequence[Shape],
        readouts: Sequence[_core.Observable] = (),
        state_readouts: Sequence[_core.StateReadout] = (),
        *,
        array_shapes: Sequence[Shape] = (),
        options: SimulatorOptions = DEFAULT_OPTIONS,
    ) -> None:
        self._circuit = circuit
        self._sizes = [math.prod(shape) for shape in shapes]
        self.shapes = [*shapes, *array_shapes]
        self._function = _core.Function(
            circuit, self._sizes, [*map(len, self.shapes)], readouts, state_readouts, options._core
        )
        self.width = self._function.width
        self.is_single = options.precision == "single"
        self._readouts = readouts
        check_noise(circuit, options.noise)

    @functools.cached_property
    def is_exact(self) -> bool:
        return self._function.is_exact()

    def drawing_from(self, random: np.random.Generator) -> Call:
        """The same compiled circuit, with a new series of shots for its estimates. An exact one draws nothing."""
        if self.is_exact:
            return self
        seeded = copy.copy(self)
        seeded._function = self._function.seeded(int(random.integers(2**63)))
        vars(seeded).pop("number", None)
        return seeded

    def warn_of_estimates(self) -> None:
        """For a caller whose results have no place for a standard error."""
        if self.is_exact:
            return
        weight = max(
            sum(abs(weight) for weight, letters, _ in each.terms() if letters) for each in self._readouts
        )
        warnings.warn(
            f"this noisy circuit is too wide for exact values, so each is an estimate from {_core.DEFAULT_SHOTS} shots, "
            f"with a standard error of at most {weight / math.sqrt(_core.DEFAULT_SHOTS):.2g}",
            stacklevel=3,
        )

    def __repr__(self) -> str:
        return f"<qnag circuit of {self._circuit.qubits} qubits>"

    @functools.cached_property
    def frequencies(self) -> list[Array]:
        """For each number of each operand, a bound on the frequencies that the values have in it."""
        of_inputs = np.split(self._circuit.frequencies(), np.cumsum(self._sizes, dtype=int))[:-1]
        return [*of_inputs, *(np.ones(1) for _ in self.shapes[len(of_inputs) :])]

    @functools.cached_property
    def number(self) -> int:
        """By which a compiled JAX program finds it."""
        return self._function.register()

    def rows(self, operands: Sequence[Any]) -> Shape:
        """Their number, or nothing if no operand differs by row."""
        pairs = zip(operands, self.shapes, strict=True)
        return next((tuple(x.shape[:1]) for x, own in pairs if getattr(x, "ndim", 0) > len(own)), ())

    def values(self, operands: Sequence[Any]) -> Array:
        return self.vjp(operands, NOTHING, ())[0]

    def vjp(self, operands: Sequence[Any], cotangents: Any, wanted: Sequence[int]) -> list[Array]:
        """The values, and then the gradient of the sum of cotangent * value by each wanted operand."""
        arrays = [*map(as_real, operands)]
        return self._function.run(arrays, np.asarray(cotangents, float, "C"), wanted)

    def results(self, arguments: Sequence[Any], wanted: Sequence[int]) -> list[Array]:
        """With no operand wanted, the values. Otherwise cotangents follow the operands, and it gives those gradients."""
        return self.vjp(arguments[:-1], arguments[-1], wanted)[1:] if wanted else [self.values(arguments)]
