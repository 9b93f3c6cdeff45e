from __future__ import annotations

import threading
from collections import deque
from collections.abc import Hashable, Sequence
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import Barrier, Measure, Reset

from .._readouts import Readouts
from .._values import Hardware
from ..circuit import Circuit
from ..observable import Observable
from .angles import is_trained, steps_of
from .convert import convert_circuit


class CompiledCircuits:
    """The last few circuits and their plans, since a training loop sends the same one at every step."""

    def __init__(self) -> None:
        self._recent: deque[tuple[QuantumCircuit, Circuit, dict[Hashable, Readouts]]] = deque(maxlen=4)
        self._lock = threading.Lock()

    def _entry(self, circuit: QuantumCircuit) -> tuple[QuantumCircuit, Circuit, dict[Hashable, Readouts]]:
        with self._lock:
            for entry in self._recent:
                if _is_same(entry[0], circuit):
                    return entry
            self._recent.appendleft((circuit.copy(), convert_circuit(circuit), {}))
            return self._recent[0]

    def circuit(self, circuit: QuantumCircuit) -> Circuit:
        return self._entry(circuit)[1]

    def readouts(
        self, circuit: QuantumCircuit, observables: Sequence[Observable], hardware: Hardware
    ) -> Readouts:
        _, converted, plans = self._entry(circuit)
        key = (hardware, *map(str, observables))
        if len(plans) > 16:
            plans.clear()
        return plans.setdefault(key, Readouts(converted, observables, hardware=hardware))

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledCircuits, ()


def _is_same_angle(kept: Any, angle: Any) -> bool:
    if kept is angle:
        return True
    if not (is_trained(kept) and is_trained(angle)):
        return type(kept) is type(angle) and bool(kept == angle)
    return bool(kept.parameters == angle.parameters) and steps_of(kept) == steps_of(angle)


def _is_standard(item: Any) -> bool:
    return item.is_standard_gate() or isinstance(item.operation, Measure | Barrier | Reset)


def _is_same(kept: QuantumCircuit, circuit: QuantumCircuit) -> bool:
    """Qiskit's own equality forgives small differences in angles, so only standard gates are compared here."""

    def outline(of: QuantumCircuit) -> tuple[Any, ...]:
        return of.qubits, of.clbits, of.cregs, len(of)

    if outline(kept) != outline(circuit) or not _is_same_angle(kept.global_phase, circuit.global_phase):
        return False
    return all(
        (a.name, a.qubits, a.clbits) == (b.name, b.qubits, b.clbits)
        and _is_standard(a)
        and _is_standard(b)
        and all(map(_is_same_angle, a.params, b.params))
        for a, b in zip(kept.data, circuit.data, strict=True)
    )
