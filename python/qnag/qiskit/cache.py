"""Caches of converted and compiled circuits, since a training loop sends the same ones at every step."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from qiskit import QuantumCircuit
from qiskit.circuit import Parameter

from .. import _core
from .._readouts import Readouts
from .._recent import Recent
from ..circuit import Circuit
from ..measurements import State
from ..observable import Observable
from ..simulator_options import SimulatorOptions
from .convert import convert_circuit, convert_observable
from .fingerprint import fingerprint

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Converted:
    circuit: Circuit
    parameters: tuple[Parameter, ...]


_CIRCUITS: Recent[Converted] = Recent(32)
_OPERATORS: Recent[Observable] = Recent(32)
_DISTINCT: Recent[Observable] = Recent(32)


def converted(source: QuantumCircuit) -> Converted:
    def key() -> Any:
        return source.num_parameters, fingerprint(source)

    def convert() -> Converted:
        made = Converted(convert_circuit(source), tuple(source.parameters))
        _CIRCUITS.get(key(), lambda: made)  # converting fills in definitions, and so may change the key
        return made

    return _CIRCUITS.get(key(), convert)


def observable_of(operator: Any) -> Observable:
    """Equal observables give one object however they are spelled, so that they share a plan."""

    def convert() -> Observable:
        made = convert_observable(operator)
        return _DISTINCT.get((hash(made), made), lambda: made)

    return _OPERATORS.get(fingerprint(operator), convert)


class Plans:
    """Compiled circuits. They hold states, so they last only as long as some primitive that shares them."""

    _shared: Callable[[], Plans | None] = staticmethod(lambda: None)

    def __init__(self) -> None:
        self._by_circuit: Recent[Recent[Any]] = Recent(4)

    @classmethod
    def shared(cls) -> Plans:
        plans = cls._shared() or cls()
        cls._shared = weakref.ref(plans)
        return plans

    def readouts(
        self, circuit: Converted, observables: Sequence[Observable], options: SimulatorOptions
    ) -> Readouts:
        key = (
            [*map(id, observables)],
            options,
        )  # the entry keeps the observables alive, so their ids stay unique
        return self.get(
            circuit,
            key,
            lambda: Readouts(circuit.circuit._under(options.noise), observables, options=options),
        )

    def energy(
        self, circuit: Converted, observable: Observable, options: SimulatorOptions, shots: int
    ) -> _core.Energy:
        """For estimates from shots, whose number decides which method is cheapest."""
        key = _core.Energy, observable, options, shots
        return self.get(
            circuit,
            key,
            lambda: _core.Energy(
                circuit.circuit._under(options.noise)._core, observable._core, options._core, shots
            ),
        )

    def state(self, circuit: Converted, options: SimulatorOptions) -> State:
        return self.get(circuit, (State, options), lambda: State(circuit.circuit, **vars(options)))

    def get(self, circuit: Converted, key: Any, make: Callable[[], T]) -> T:
        # A plan works in its own memory, so two threads must not run the same one.
        plans: Recent[T] = self._by_circuit.get((circuit, threading.get_ident()), lambda: Recent(16))
        return plans.get(key, make)

    def __reduce__(self) -> tuple[Any, ...]:
        return Plans.shared, ()
