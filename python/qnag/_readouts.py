from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._values import IDEAL, NOTHING, Array, Hardware
from .circuit import Circuit
from .observable import Observable


class Readouts:
    """Several observables of one circuit, over rows. The circuit's first `row_inputs` parameters differ by row."""

    def __init__(
        self,
        circuit: Circuit,
        observables: Sequence[Observable],
        row_inputs: int | None = None,
        hardware: Hardware = IDEAL,
    ) -> None:
        self.circuit = circuit
        self.observables = list(observables)
        self.row_inputs = len(circuit.parameters) if row_inputs is None else row_inputs
        self._hardware = hardware
        self._compiled: dict[bool, _core.Batch] = {}

    def _run(self, rows: Array, shared: Array, cotangents: Array) -> tuple[Array, Array, Array]:
        many = len(rows) > 1  # one row is fastest in another layout
        if many not in self._compiled:
            readouts = [observable._core for observable in self.observables]
            self._compiled[many] = _core.Batch(
                self.circuit._core, readouts, self.row_inputs, 32 if many else 1, self._hardware
            )
        inputs, shared, cotangents = (
            np.ascontiguousarray(array, float) for array in (rows, shared, cotangents)
        )
        values, by_input, by_shared = self._compiled[many].run(len(rows), inputs, shared, cotangents)
        return values.reshape(len(rows), len(self.observables)), by_input, by_shared

    def values(self, rows: Array, shared: Array = NOTHING) -> Array:
        return self._run(rows, shared, NOTHING)[0]

    def vjp(self, rows: Array, cotangents: Array, shared: Array = NOTHING) -> tuple[Array, Array, Array]:
        """The values, and the gradient of the sum of cotangent * value: by each row, and by the shared parameters."""
        values, by_input, by_shared = self._run(rows, shared, cotangents)
        return values, by_input.reshape(rows.shape), by_shared

    def jacobian(self, rows: Array) -> tuple[Array, Array]:
        """The values, and their derivatives indexed by row, observable and input."""
        results = [self.vjp(rows, np.tile(unit, (len(rows), 1))) for unit in np.eye(len(self.observables))]
        return results[0][0], np.stack([by_input for _, by_input, _ in results], axis=1)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_compiled": {}}
