"""A tape as one call, whose operands are the framework's own tensors.

PennyLane then never splits a batch, builds a Jacobian or shifts a parameter.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._call import Call
from .._values import NOTHING, Array
from ..circuit import Circuit
from ..simulator_options import SimulatorOptions
from . import tensors
from .builder import Block, Builder, qubit_count
from .measurements import Measured, Reading
from .noisy_arrays import as_channel, is_trained_matrix, without_rounding
from .operations import Step, varies_as_array, with_real_operands
from .preprocessing import steps_of, wires_of

# On more wires than this, constant basis states and small matrices are compiled into the circuit. That makes it run
# faster, but each new constant costs a compilation.
FEW_WIRES = 10


@functools.lru_cache(maxsize=16)
def _circuit_of(
    wires: tuple[Any, ...], steps: tuple[Step, ...], blocks: tuple[Block | None, ...]
) -> _core.Circuit:
    """Under `noise=`, `blocks` has an entry for each step, which is None for a channel. Otherwise it is empty."""
    circuit = Circuit(len(wires))
    builder = Builder(circuit, _qubits_of(wires).__getitem__, marks_blocks=bool(blocks))
    for step, block in itertools.zip_longest(steps, blocks):
        first = len(circuit._core)
        builder.add(step, [] if step.takes_array else [*map(builder.new_operand, step.shapes)])
        if block:
            builder.mark(first, block)
    return circuit._core


def _qubits_of(wires: Sequence[Any]) -> dict[Any, int]:
    """The first wire is the highest qubit."""
    return dict(zip(wires, reversed(range(len(wires))), strict=True))


def _make_call(
    wires: tuple[Any, ...],
    steps: tuple[Step, ...],
    blocks: tuple[Block | None, ...],
    readouts: tuple[_core.Observable, ...],
    outputs: tuple[_core.Output, ...],
    options: SimulatorOptions,
) -> Call:
    circuit = _circuit_of(wires, steps, blocks)
    shapes = [shape for step in steps if not step.takes_array for shape in step.shapes]
    array_shapes = [step.shapes[0] for step in steps if step.takes_array]
    advice = "Give the QNode shots, as qml.set_shots(qnode, 1000) does"
    return Call(circuit, shapes, readouts, outputs, array_shapes=array_shapes, options=options, advice=advice)


# A call holds its state vectors, so fewer wide ones are cached.
_narrow_call, _wide_call = (functools.lru_cache(maxsize=size)(_make_call) for size in (128, 4))


class Job:
    """A preprocessed tape, split into the steps that identify its compiled circuit and the operands that it runs with."""

    def __init__(self, tape: Any, options: SimulatorOptions) -> None:
        pairs = steps_of(tape)
        written = [found for _, found in pairs]
        self.wires, self.options = wires_of(written, tape) or (0,), options
        if options.noise.startswith("{"):  # a model names qubits, so wire w must be qubit w
            self.wires = tuple(reversed(range(qubit_count(self.wires))))
        on_gpu, is_wide = options.device != "cpu", len(self.wires) > FEW_WIRES
        self.is_noisy = bool(options.noise) or any(step.kind == "channel" for step, _ in written)
        max_fixed_wires = len(self.wires) if self.is_noisy or on_gpu else 2 if is_wide else 0
        steps: list[Step] = []
        blocks: list[Block | None] = []
        angles: list[Any] = []
        arrays: list[Any] = []
        self._weights = [operands[0] for step, operands in written if step.kind == "weight"]
        for operation, found in pairs:
            if found[0].kind == "weight":
                continue
            if options.noise and varies_as_array(found):
                raise _core.InputError(
                    f"noise= cannot follow {operation.name} with an array that is traced or batched, "
                    "since that has no fixed gates; write it as gates"
                )
            if self.is_noisy and found[0].takes_array and is_trained_matrix(operation):
                found = as_channel(operation, found)
            elif self.is_noisy and found[0].takes_array and not varies_as_array(found):
                found = without_rounding(operation, found)
            step, operands = with_real_operands(found, max_fixed_wires, is_wide)
            steps.append(step)
            if options.noise:
                blocks.append(None if step.kind == "channel" else Block.of(operation))
            (arrays if step.takes_array else angles).extend(operands)
        self._steps, self._blocks = tuple(steps), tuple(blocks)
        self._operands = angles + arrays
        self.measured = Measured(_qubits_of(self.wires), options, self.is_noisy)

    def detach(self) -> None:
        """Turns the operands into NumPy's arrays, for when PennyLane finds the gradient from values alone."""
        self._operands = [*map(tensors.plain, self._operands)]
        self._weights = [*map(tensors.plain, self._weights)]

    def as_gates(self) -> tuple[_core.Circuit, Array] | None:
        """The circuit and its inputs for drawing shots, or None if they must be drawn from the state. Call `detach` first."""
        has_state_at_hand = not self.is_noisy and self.options.device == "cpu"
        if has_state_at_hand and any(step.kind in ("load", "matrix") for step in self._steps):
            return None
        shapes = [shape for step in self._steps for shape in step.shapes]
        pairs = [*zip(self._operands, shapes, strict=True)]
        rows = next((x.shape[:1] for x, shape in pairs if getattr(x, "ndim", 0) > len(shape)), ())
        parts = (
            [np.broadcast_to(x, rows + shape).reshape(*rows, -1) for x, shape in pairs]
            if rows
            else self._operands
        )
        circuit = _circuit_of(self.wires, self._steps, self._blocks)
        inputs = np.concatenate(parts or [NOTHING], axis=-1 if rows else None, dtype=float)
        return (circuit, inputs) if circuit.can_be_gates else None

    def run(self, readings: Sequence[Reading], framework: str | None = None) -> list[Any]:
        """The results are that framework's tensors, unless the operands are another's."""
        cached = _wide_call if len(self.wires) > FEW_WIRES else _narrow_call
        readouts, outputs = tuple(self.measured.readouts), tuple(self.measured.outputs)
        call = cached(self.wires, self._steps, self._blocks, readouts, outputs, self.options)
        values = tensors.run(call, self._operands, tensors.framework_of(self._operands) or framework)
        for weight in self._weights:
            values = values * weight[..., None]
        return [tensors.as_result(reading(values), framework) for reading in readings]
