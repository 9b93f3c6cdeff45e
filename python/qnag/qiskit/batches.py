"""Gradient classes take a circuit for each row, which is often one object. This gathers such rows into batches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qiskit import QuantumCircuit

from .._core import InputError
from .._values import Array
from .cache import Converted
from .pubs import once_each


@dataclass(frozen=True)
class Batch:
    source: QuantumCircuit
    circuit: Converted
    observable: Any
    rows: Array
    columns: list[int]  # the places of the parameters that were asked for, in their order


def _columns(circuit: Converted, chosen: Any, number: int) -> list[int]:
    if chosen is None:
        return list(range(len(circuit.parameters)))
    places = {parameter: place for place, parameter in enumerate(circuit.parameters)}
    if unknown := [parameter.name for parameter in chosen if parameter not in places]:
        raise InputError(f"circuit {number} has no parameters {unknown}")
    return [places[parameter] for parameter in chosen]


def _rows(circuit: Converted, values: Sequence[Any], members: list[int]) -> Array:
    count = len(circuit.parameters)
    for i in members:
        if len(values[i]) != count:
            raise InputError(f"circuit {i} has {count} parameters, but there are {len(values[i])} values")
    return np.array([values[i] for i in members], float)


def in_batches(
    work: Callable[[Batch], Iterable[Any]],
    circuits: Any,
    values: Any,
    parameters: Sequence[Any] | None,
    observables: Sequence[Any] | None = None,
) -> tuple[list[Any], list[dict[str, Any]]]:
    """What `work` finds for each row, and the row's metadata."""
    # Rows are grouped by id. Lists keep the objects alive, whereas an array makes a new row on each access.
    circuits = [circuits] if isinstance(circuits, QuantumCircuit) else list(circuits)
    wanted, observables = (
        [None] * len(circuits) if x is None else list(x) for x in (parameters, observables)
    )
    for name, given in [("observables", observables), ("parameter values", values), ("parameters", wanted)]:
        if len(given) != len(circuits):
            raise InputError(f"there are {len(circuits)} circuits, but {name} for {len(given)}")
    groups = defaultdict(list)
    for i, row in enumerate(zip(circuits, observables, wanted, strict=True)):
        groups[tuple(map(id, row))].append(i)
    found: list[Any] = [None] * len(circuits)
    convert = once_each()
    for members in groups.values():
        first = members[0]
        circuit = convert(circuits[first])
        rows, columns = _rows(circuit, values, members), _columns(circuit, wanted[first], first)
        results = work(Batch(circuits[first], circuit, observables[first], rows, columns))
        for i, result in zip(members, results, strict=True):
            found[i] = result
    return found, [
        {"parameters": source.parameters if chosen is None else chosen}
        for source, chosen in zip(circuits, wanted, strict=True)
    ]
