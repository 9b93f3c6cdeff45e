from __future__ import annotations

import threading
from collections import deque
from collections.abc import Sequence
from typing import Any

from qiskit import QuantumCircuit

from .._readouts import Readouts
from ..circuit import Circuit
from ..observable import Observable
from .convert import convert_circuit


class CompiledCircuits:
    """The last few circuits and their plans, since a training loop sends the same one at every step."""

    def __init__(self) -> None:
        self._recent: deque[tuple[QuantumCircuit, Circuit, dict[tuple[str, ...], Readouts]]] = deque(maxlen=4)
        self._lock = threading.Lock()

    def _entry(
        self, circuit: QuantumCircuit
    ) -> tuple[QuantumCircuit, Circuit, dict[tuple[str, ...], Readouts]]:
        with self._lock:
            for entry in self._recent:
                if _is_same(entry[0], circuit):
                    return entry
            self._recent.appendleft((circuit.copy(), convert_circuit(circuit), {}))
            return self._recent[0]

    def circuit(self, circuit: QuantumCircuit) -> Circuit:
        return self._entry(circuit)[1]

    def readouts(self, circuit: QuantumCircuit, observables: Sequence[Observable]) -> Readouts:
        _, converted, plans = self._entry(circuit)
        key = tuple(map(str, observables))
        if len(plans) > 16:
            plans.clear()
        return plans.setdefault(key, Readouts(converted, observables))

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledCircuits, ()


def _is_same(kept: QuantumCircuit, circuit: QuantumCircuit) -> bool:
    """Qiskit's own equality forgives small differences in angles, so only standard gates are compared here."""
    if (kept.qubits, kept.clbits, kept.cregs, len(kept)) != (
        circuit.qubits,
        circuit.clbits,
        circuit.cregs,
        len(circuit),
    ):
        return False
    return all(
        (a.name, a.qubits, a.clbits) == (b.name, b.qubits, b.clbits)
        and ((a.is_standard_gate() and b.is_standard_gate()) or a.name in ("measure", "barrier", "reset"))
        and all(
            x is y or (type(x) is type(y) and x == y and str(x) == str(y))
            for x, y in zip(a.params, b.params, strict=True)
        )
        for a, b in zip(kept.data, circuit.data, strict=True)
    )
