"""What is measured after a circuit, as one function of arrays. Every framework differentiates this function."""

from __future__ import annotations

import functools
import math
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

_WHERE_TO_GIVE_SHOTS = "This call takes no shots, but qnag.Expectation, Circuit.sample, qnag.qubit and qnag.qiskit's Estimator and Sampler do"


class NeedsShots(_core.InputError):
    """No method finds these values exactly, though one could estimate them."""


def as_real(operand: Any) -> Array:
    array = np.asarray(operand)
    if array.dtype.kind == "c":
        if (unreal := array[abs(array.imag) > NEGLIGIBLE_IMAGINARY_PART]).size:
            raise _core.InputError(f"a circuit's parameter is {unreal[0]}, but must be real")
        array = array.real
    return np.asarray(array, float, "C")


class Call:
    """A compiled function from real operands to `width` exact real values.

    The first operands have the `shapes`, and their entries in turn are the circuit's parameters. The rest have the
    `array_shapes`, and are the states and matrices that the circuit takes, with real and imaginary parts on the last axis.
    An operand with one more axis in front is a batch of rows, and the values then have that axis too. Where no method
    is exact it raises `NeedsShots`, whose message ends with the `advice`.
    """

    def __init__(
        self,
        circuit: _core.Circuit,
        shapes: Sequence[Shape],
        readouts: Sequence[_core.Observable] = (),
        outputs: Sequence[_core.Output] = (),
        *,
        array_shapes: Sequence[Shape] = (),
        options: SimulatorOptions = DEFAULT_OPTIONS,
        advice: str = _WHERE_TO_GIVE_SHOTS,
    ) -> None:
        self._circuit = circuit
        self._sizes = [math.prod(shape) for shape in shapes]
        self.shapes = [*shapes, *array_shapes]
        self._advice = advice
        try:
            self._function = _core.Function(
                circuit, self._sizes, [*map(len, self.shapes)], readouts, outputs, options._core
            )
        except _core.InputError as error:
            raise self._with_advice(error) from None
        self.width = self._function.width
        self.is_single = options.precision == "single"
        check_noise(circuit, options.noise)

    def _with_advice(self, error: _core.InputError) -> _core.InputError:
        """A `Function` takes no shots, so it speaks of them only where no method is exact."""
        return NeedsShots(f"{error}. {self._advice}") if "shots" in str(error) else error

    def __repr__(self) -> str:
        return f"<qnag circuit of {self._circuit.qubits} qubits>"

    @functools.cached_property
    def frequencies(self) -> list[Array]:
        """For each number of each operand, a bound on the frequencies that the values have in it."""
        of_inputs = np.split(self._circuit.frequencies(), np.cumsum(self._sizes, dtype=int))[:-1]
        return [*of_inputs, *(np.ones(1) for _ in self.shapes[len(of_inputs) :])]

    @functools.cached_property
    def number(self) -> int:
        """The number under which a compiled JAX program finds this function."""
        return self._function.register()

    def rows(self, operands: Sequence[Any]) -> Shape:
        """The batch's shape: `(rows,)`, or `()` if no operand is a batch."""
        pairs = zip(operands, self.shapes, strict=True)
        return next((tuple(x.shape[:1]) for x, own in pairs if getattr(x, "ndim", 0) > len(own)), ())

    def values(self, operands: Sequence[Any]) -> Array:
        return self.vjp(operands, NOTHING, ())[0]

    def vjp(self, operands: Sequence[Any], cotangents: Any, wanted: Sequence[int]) -> list[Array]:
        """The values, and then the gradient of the sum of cotangent * value by each wanted operand."""
        arrays = [*map(as_real, operands)]
        try:
            return self._function.run(arrays, np.asarray(cotangents, float, "C"), wanted)
        except _core.InputError as error:
            raise self._with_advice(error) from None

    def results(self, arguments: Sequence[Any], wanted: Sequence[int]) -> list[Array]:
        """The values if `wanted` is empty. Otherwise the last argument is the cotangents, and these are the wanted gradients."""
        return self.vjp(arguments[:-1], arguments[-1], wanted)[1:] if wanted else [self.values(arguments)]
