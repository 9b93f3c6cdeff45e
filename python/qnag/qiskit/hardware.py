from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterExpression
from qiskit.circuit.library import get_standard_gate_name_mapping

from .. import _core
from ..circuit import Circuit
from .convert import angle_node

# Gates in which each angle has a generator with two eigenvalues, one apart: the two-term shift rule is exact.
_SHIFTABLE = {"rx", "ry", "rz", "rxx", "ryy", "rzz", "rzx", "p", "cp", "u", "u1", "u2", "u3", "cu1"}


def _is_trained(angle: Any) -> bool:
    return isinstance(angle, ParameterExpression) and bool(angle.parameters)


class EstimatorObjective:
    """An expectation on any `EstimatorV2`, real hardware included, for `qnag.minimize`.

    Each step is one job, which holds the point and all its parameter shifts; shots are asked for as a precision
    of 1 / sqrt(shots). Give a circuit and an observable that are already transpiled for the device: their gates
    are sent as they are.
    """

    def __init__(self, estimator: Any, circuit: QuantumCircuit, observable: Any) -> None:
        self.estimator = estimator
        self.observable = observable
        self.parameters = [parameter.name for parameter in circuit.parameters]
        self.circuit = circuit.copy_empty_like()
        self.circuit.global_phase = 0
        self._separate: dict[Parameter, Any] = {}
        self._append(circuit, self.circuit.qubits)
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
            if not any(map(_is_trained, item.params)):
                self.circuit.append(item.operation, on, item.clbits)
            elif item.is_standard_gate() and item.name in _SHIFTABLE:
                gate = get_standard_gate_name_mapping()[item.name].base_class
                self.circuit.append(gate(*(self._own(a) if _is_trained(a) else a for a in item.params)), on)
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

    def sample(
        self, point: Sequence[float], with_gradient: bool, shots: int
    ) -> tuple[float, Sequence[float] | None]:
        if len(point) != len(self.parameters):
            raise _core.InputError(
                f"the circuit has {len(self.parameters)} parameters, but {len(point)} values were given"
            )
        angles = self._angles.evaluate(np.array(point, float))
        shifts = np.pi / 2 * np.eye(len(angles))
        rows = np.vstack([angles, angles + shifts, angles - shifts] if with_gradient else [angles])
        pub = (self.circuit, self.observable, {tuple(self._separate): rows})
        values = self.estimator.run([pub], precision=shots**-0.5).result()[0].data.evs
        if not with_gradient:
            return float(values[0]), None
        ahead, behind = values[1:].reshape(2, -1)
        return float(values[0]), self._angles.differentiate((ahead - behind) / 2, len(point)).tolist()
