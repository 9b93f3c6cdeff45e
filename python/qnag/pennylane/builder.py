"""The steps of a PennyLane tape as a circuit."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml

from .. import _core
from .._call import Shape
from ..circuit import Angle, Circuit
from .channels import is_channel
from .operations import Step, step_of, with_real_operands

_PLAIN_GATES = ("pennylane.ops.qubit.", "pennylane.ops.identity", "pennylane.ops.op_math.controlled_ops")


def qubit_count(wires: Sequence[Any]) -> int:
    """How many qubits a circuit needs if wire w is qubit w."""
    if not all(isinstance(wire, int | np.integer) and wire >= 0 for wire in wires):
        raise _core.InputError(
            f"the wires are {list(wires)}, but must be whole numbers from 0; qml.map_wires renames them"
        )
    return int(max(wires, default=0)) + 1


class Block(NamedTuple):
    """An operation as noise sees it. One of PennyLane's plain gates gets its noise whole, and any other gate by gate."""

    name: str
    wires: tuple[Any, ...]
    is_plain_gate: bool

    @classmethod
    def of(cls, operation: Any) -> Block:
        while isinstance(operation, qml.ops.Adjoint):
            operation = operation.base
        is_plain_gate = type(operation).__module__.startswith(_PLAIN_GATES) and operation.has_matrix
        return cls(operation.name, operation.wires.labels, is_plain_gate)


class Builder:
    """Appends steps to a circuit. An operand is given as an array of numbers or of that circuit's angles."""

    def __init__(self, circuit: Circuit, qubit_of: Callable[[Any], int], marks_blocks: bool = False) -> None:
        """`marks_blocks` records which gates make up each operation, for `noise=`."""
        self._marks_blocks = marks_blocks
        self._circuit, self._core, self._qubit_of = circuit, circuit._core, qubit_of
        self._arrays = 0
        self._used: set[Any] = set()

    def new_operand(self, shape: Shape) -> Any:
        angles = [Angle(self._circuit, self._core.add_input("")) for _ in range(math.prod(shape))]
        return np.array(angles, object).reshape(shape)

    def add_operations(self, operations: Sequence[Any], outer: Step) -> None:
        """Appends the operations, under the controls of `outer` and inverted if that is."""
        for operation in reversed(operations) if outer.inverse else operations:
            first = len(self._core)
            self._add_operation(operation, outer)
            if self._marks_blocks:
                self.mark(first, Block.of(operation), outer.controls)

    def _add_operation(self, operation: Any, outer: Step) -> None:
        if isinstance(operation, qml.measurements.MidMeasureMP):
            raise _core.InputError("a circuit from PennyLane cannot measure before its end")
        if is_channel(operation):
            raise _core.InputError(
                f"a circuit from PennyLane cannot hold {operation.name}; give noise=, or run it on qnag.qubit"
            )
        found = step_of(operation)
        is_fresh = not outer.controls and not outer.inverse and self._used.isdisjoint(operation.wires)
        if found is None or (found[0].kind == "load" and not is_fresh):
            return self.add_operations(operation.decomposition(), outer)
        step, operands = with_real_operands(found, len(operation.wires), fixes_bits=True)
        if step.takes_array:
            raise _core.InputError(f"{operation.name} must have one constant array, normalized or unitary")
        return self.add(
            step._replace(controls=step.controls + outer.controls, inverse=step.inverse != outer.inverse),
            operands,
        )

    def mark(self, first: int, block: Block, controls: Sequence[tuple[Any, bool]] = ()) -> None:
        """Makes the gates from number `first` on one block. A plain gate that is one gate here too keeps qnag's name."""
        if block.is_plain_gate and (len(self._core) == first + 1 or block.name == "GlobalPhase"):
            return
        qubits = [*map(self._qubit_of, block.wires)]
        conditions = [(self._qubit_of(wire), value) for wire, value in controls]
        self._core.mark_block(first, block.name, "", qubits, conditions, block.is_plain_gate)

    def add(self, step: Step, operands: Sequence[Any]) -> None:
        if step.kind == "template":
            template = step.detail
            with qml.QueuingManager.stop_recording():
                wires = qml.wires.Wires(step.wires)
                parts = template.kind.compute_decomposition(
                    *operands, wires=wires, **template.hyperparameters
                )
                return self.add_operations(parts, step)
        self._used.update(step.wires, (wire for wire, _ in step.controls))
        qubits = [*map(self._qubit_of, step.wires)]
        controls = [(self._qubit_of(wire), value) for wire, value in step.controls]
        if step.kind in ("load", "matrix"):
            return self._add_entries(step, qubits[::-1], controls)
        angles = [angle for operand in operands for angle in np.ravel(np.asarray(operand, object))]
        if step.kind == "channel":
            return self._add_channel(step, qubits[::-1], [*map(self._node, angles)])
        if step.kind == "bits":
            return self._add_bits(step, qubits, controls, angles)
        if step.kind in ("evolution", "product", "excitation"):
            nodes = [self._node(-angle if step.inverse else angle) for angle in angles]
            return self._add_rotations(step, controls, nodes)
        return self._add_gate(step, qubits, controls, [*map(self._node, angles)])

    def _node(self, angle: Any) -> int:
        return self._circuit._node_of(angle.item() if isinstance(angle, np.ndarray) else angle)

    def _add_gate(self, step: Step, qubits: list[int], controls: Any, nodes: list[int]) -> None:
        if step.kind == "Rot":
            for axis, node in list(zip(["rz", "ry", "rz"], nodes, strict=True))[:: -1 if step.inverse else 1]:
                self._core.add_gate(axis, qubits, [node], controls, step.inverse)
        elif step.kind == "GlobalPhase":  # PennyLane's is exp(-i t)
            self._core.add_gate("gphase", [], nodes, controls, not step.inverse)
        elif step.inverse and step.kind in ("s", "t", "sx") and self._marks_blocks:
            # PennyLane has no sdg, so a noise rule for it means this adjoint.
            self._core.add_gate(step.kind + "dg", qubits, [], controls, False)
        elif step.kind != "Identity":
            self._core.add_gate(step.kind, qubits, nodes, controls, step.inverse)

    def _add_rotations(self, step: Step, controls: Any, nodes: list[int]) -> None:
        if step.kind == "excitation":
            occupied, empty, signs = ([*map(self._qubit_of, group)] for group in step.detail)
            return self._core.add_excitation(occupied, empty, signs, nodes[0], controls)
        terms = [
            (w, "".join(p for _, p in word), [self._qubit_of(q) for q, _ in word]) for w, word in step.detail
        ]
        for part in (
            [terms] if step.kind == "evolution" else [[term] for term in terms[:: -1 if step.inverse else 1]]
        ):
            self._core.add_evolution(part, nodes, controls, [*map(self._qubit_of, step.wires)])
        return None

    def _add_channel(self, step: Step, qubits: list[int], transfer: list[int]) -> None:
        """A Pauli error on many wires is a phase flip, between gates that turn its word into one Z."""
        constant, word = step.detail
        folding = []
        if word:
            letters = {
                qubit: letter for qubit, letter in zip(qubits, word[::-1], strict=True) if letter != "I"
            }
            qubits = [*letters][:1]
            folding = [
                ("h" if letter == "X" else "sx", [qubit])
                for qubit, letter in letters.items()
                if letter != "Z"
            ]
            folding += [("cx", [qubit, *qubits]) for qubit in [*letters][1:]]
        for gate, on in folding:
            self._core.add_gate(gate, on, [], [], False)
        if qubits and constant is None:
            self._core.add_trained_channel(transfer, qubits)
        elif qubits:
            self._core.add_channel(constant, qubits)
        for gate, on in reversed(folding):
            self._core.add_gate(gate, on, [], [], True)

    def _add_bits(self, step: Step, qubits: list[int], controls: Any, bits: list[Any]) -> None:
        for qubit, bit in zip(qubits, step.detail or bits, strict=True):
            if step.detail is None:  # X^b = exp(-i b pi (X - 1) / 2)
                self._core.add_evolution(
                    [(math.pi / 2, "X", [qubit]), (-math.pi / 2, "", [])], [self._node(bit)], controls
                )
            elif bit:
                self._core.add_gate("x", [qubit], [], controls, False)

    def _add_entries(self, step: Step, qubits: list[int], controls: Any) -> None:
        if step.takes_array:
            self._core.add_array(step.kind == "load", qubits, self._arrays, controls)
            self._arrays += 1
            return
        entries = np.frombuffer(step.detail, complex)
        if step.inverse:
            entries = entries.reshape(2 ** len(qubits), -1).conj().T.copy()
        self._core.add_entries(step.kind == "load", qubits, entries, controls)
