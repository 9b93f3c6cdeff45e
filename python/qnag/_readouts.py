from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._call import Call
from ._values import NOTHING, Array
from .circuit import Circuit
from .observable import Observable
from .simulator_options import DEFAULT_OPTIONS, SimulatorOptions, with_options


class Readouts:
    """Several observables of one circuit, for a batch. The first `row_inputs` parameters differ by row, and the rest are shared."""

    def __init__(
        self,
        circuit: Circuit,
        observables: Sequence[Observable],
        row_inputs: int | None = None,
        options: SimulatorOptions = DEFAULT_OPTIONS,
    ) -> None:
        self.circuit = circuit
        self.observables = list(observables)
        self.row_inputs = len(circuit.parameters) if row_inputs is None else row_inputs
        self.options = options

    @functools.cached_property
    def call(self) -> Call:
        """Its two operands are the parameters that differ by row and the shared ones. It is compiled on first use."""
        shapes = [(self.row_inputs,), (len(self.circuit.parameters) - self.row_inputs,)]
        return Call(
            self.circuit._core, shapes, [each._core for each in self.observables], options=self.options
        )

    def values(self, rows: Array) -> Array:
        return self.call.values([rows, NOTHING])

    def jacobian(self, rows: Array) -> tuple[Array, Array]:
        """The values, and their derivatives indexed by row, observable and input."""
        units = np.eye(len(self.observables))
        results = [self.call.vjp([rows, NOTHING], np.tile(unit, (len(rows), 1)), [0]) for unit in units]
        return results[0][0], np.stack([by_input for _, by_input in results], axis=1)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "call"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(with_options(state))
