from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.primitives.containers import ObservablesArray
from qiskit.quantum_info import PauliList

from .. import _core
from .._values import Array
from ..circuit import Circuit
from .angles import angle_node, is_trained

# Gates in which each angle has a generator with two eigenvalues, one apart: the two-term shift rule is exact.
_SHIFTABLE = {"rx", "ry", "rz", "rxx", "ryy", "rzz", "rzx", "p", "cp", "u", "u1", "u2", "u3", "cu1"}


def _count_bases(estimator: Any, observable: Any) -> int:
    """How many circuits a device runs for one value, as Qiskit's own estimator groups the terms."""
    letters = str.maketrans("01+-rl", "ZZXXYY")
    paulis = PauliList(
        sorted({label.translate(letters) for label in ObservablesArray.coerce(observable)[()]})
    )
    if getattr(getattr(estimator, "options", None), "abelian_grouping", True) is False:
        return len(paulis)
    return len(paulis.group_commuting(qubit_wise=True))


class EstimatorObjective:
    """An expectation on any `EstimatorV2`, real hardware included, for `qnag.minimize`.

    Each step is one job, which holds the point and all its parameter shifts; shots are asked for as a precision
    of 1 / sqrt(shots). Give a circuit and an observable that are already transpiled for the device: their gates
    are sent as they are, except that a trained `rzz` is folded into [0, pi/2], which is all that IBM's takes.
    """

    def __init__(self, estimator: Any, circuit: QuantumCircuit, observable: Any) -> None:
        self.estimator = estimator
        self.observable = observable
        self.parameters = [parameter.name for parameter in circuit.parameters]
        self.circuit = circuit.copy_empty_like()
        self.circuit.global_phase = 0
        self._written = circuit.copy()
        self._separate: dict[Parameter, Any] = {}
        self._rzz_columns: dict[int, int] = {}  # by the gate's place in the circuit
        self._append(circuit, self.circuit.qubits)
        self.bases = _count_bases(estimator, observable)
        self.circuits_for_gradient = 2 * len(self._separate)

        graph = Circuit(1)
        nodes = {parameter: graph.parameter(parameter.name)._node for parameter in circuit.parameters}
        self._angles = _core.Angles(
            graph._core, [angle_node(angle, graph, nodes) for angle in self._separate.values()]
        )

    def _append(self, source: QuantumCircuit, qubits: Sequence[Any]) -> None:
        """Copies the gates, with a parameter of its own for each angle that is trained."""
        for item in source.data:
            on = [qubits[source.find_bit(qubit).index] for qubit in item.qubits]
            if not any(map(is_trained, item.params)):
                self.circuit.append(item.operation, on, item.clbits)
            elif item.is_standard_gate() and item.name in _SHIFTABLE:
                if item.name == "rzz":
                    self._rzz_columns[len(self.circuit)] = len(self._separate)
                gate = get_standard_gate_name_mapping()[item.name].base_class
                self.circuit.append(gate(*(self._own(a) if is_trained(a) else a for a in item.params)), on)
            elif getattr(item.operation, "definition", None) is not None:
                self._append(item.operation.definition, on)
            else:
                raise _core.InputError(
                    f"the shift rule cannot differentiate {item.name!r}, which has no definition"
                )

    def _own(self, angle: Any) -> Parameter:
        parameter = Parameter(f"angle{len(self._separate)}")
        self._separate[parameter] = angle
        return parameter

    def _folded_circuit(self, folds: Sequence[int]) -> QuantumCircuit:
        """Bit 0 of a fold puts rzz(t) between two X, which gives rzz(-t). Bit 1 appends Z Z, which gives rzz(t + pi)."""
        if not any(folds):
            return self.circuit
        fold_at = dict(zip(self._rzz_columns, folds, strict=True))
        gates = get_standard_gate_name_mapping()
        used = self.circuit.count_ops()
        flip = gates["rx"].base_class(np.pi) if "rx" in used and "x" not in used else gates["x"]
        folded = self.circuit.copy_empty_like()
        for place, item in enumerate(self.circuit.data):
            fold = fold_at.get(place, 0)
            if fold % 2 == 1:
                folded.append(flip, item.qubits[:1])
            folded.append(item)
            if fold % 2 == 1:
                folded.append(flip, item.qubits[:1])
            if fold >= 2:
                folded.rz(np.pi, item.qubits)
        return folded

    def _estimate(self, rows: Array, shots: int) -> Array:
        """One job, with a pub for each way in which rows are folded."""
        columns = list(self._rzz_columns.values())
        half_turns = np.round(rows[:, columns] / np.pi)
        rests = rows[:, columns] - np.pi * half_turns
        rows[:, columns] = np.minimum(np.abs(rests), np.pi / 2)
        members = defaultdict(list)
        for row, folds in enumerate((rests < 0) + 2 * (half_turns.astype(int) % 2)):
            members[tuple(folds)].append(row)
        pubs = [
            (self._folded_circuit(folds), self.observable, {tuple(self._separate): rows[chosen]})
            for folds, chosen in members.items()
        ]
        precision = (1 + 1e-12) * shots**-0.5  # an estimator rounds 1 / precision^2 up
        values = np.zeros(len(rows))
        for chosen, found in zip(
            members.values(), self.estimator.run(pubs, precision=precision).result(), strict=True
        ):
            values[chosen] = found.data.evs
        return values

    def _shiftable(self) -> tuple[_core.Circuit, Callable[[Sequence[Sequence[float]], int], Sequence[float]]]:
        """What the optimizer needs to shift whole parameters: the circuit, which decides the shifts, and a function for one job's values."""

        def values(points: Sequence[Sequence[float]], shots: int) -> Sequence[float]:
            rows = np.array([self._angles.evaluate(np.array(point, float)) for point in points])
            return list(self._estimate(rows, shots))

        return Circuit.from_qiskit(self._written)._core, values

    def sample(
        self, point: Sequence[float], with_gradient: bool, shots: int
    ) -> tuple[float, Sequence[float] | None]:
        """One job: the estimate at a point, and perhaps its gradient."""
        if len(point) != len(self.parameters):
            raise _core.InputError(
                f"the circuit has {len(self.parameters)} parameters, but {len(point)} values were given"
            )
        angles = self._angles.evaluate(np.array(point, float))
        shifts = np.pi / 2 * np.eye(len(angles))
        rows = np.vstack([angles, angles + shifts, angles - shifts] if with_gradient else [angles])
        values = self._estimate(rows, shots)
        if not with_gradient:
            return float(values[0]), None
        ahead, behind = values[1:].reshape(2, -1)
        return float(values[0]), self._angles.differentiate((ahead - behind) / 2, len(point)).tolist()
