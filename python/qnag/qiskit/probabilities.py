"""Exact probabilities and their gradients, in the forms in which Qiskit's libraries read a sampler's."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Barrier, Delay, Measure
from qiskit.primitives import BaseSamplerV2, PrimitiveJob

from .._core import InputError
from .._values import Array
from ..measurements import Probabilities
from ..noise import Noise
from ..simulator_options import SimulatorOptions
from .batches import Batch, in_batches
from .cache import Converted, Plans
from .gradient import GradientResult
from .pubs import Sweep, sampler_pubs
from .results import Registers, SamplerResult, finished_job, job_of_pubs, outcome_registers
from .simulating import Simulating

# For each classical bit, which bit of the simulation's outcomes it shows. None for one that is never written.
Places = list[int | None]


def _steps(circuit: QuantumCircuit, qubits: Sequence[int], bits: Sequence[int]) -> Iterator[tuple[Any, ...]]:
    """Each operation with its qubits and bits, from inside those that hold measurements too."""
    index = dict(zip([*circuit.qubits, *circuit.clbits], [*qubits, *bits], strict=True))
    for item in circuit.data:
        on = [index[qubit] for qubit in item.qubits], [index[bit] for bit in item.clbits]
        if item.clbits and item.operation.definition is not None:
            yield from _steps(item.operation.definition, *on)
        elif not isinstance(item.operation, Barrier | Delay):
            yield item.operation, *on


def _qubit_of_each_bit(circuit: QuantumCircuit) -> dict[int, int]:
    qubit_of: dict[int, int] = {}
    measured: set[int] = set()
    for operation, qubits, bits in _steps(circuit, range(circuit.num_qubits), range(circuit.num_clbits)):
        if isinstance(operation, Measure):
            qubit_of[bits[0]] = qubits[0]
            measured.add(qubits[0])
        elif bits or measured.intersection(qubits):
            raise InputError(
                f"exact probabilities need every measurement to be final, but there is a {operation.name!r} "
                "on a measured qubit or a classical bit; qnag.qiskit.Sampler runs such circuits"
            )
    if not qubit_of:
        raise InputError("the circuit measures nothing: call its measure_all()")
    return qubit_of


class _Measured:
    def __init__(self, source: QuantumCircuit, circuit: Converted, options: SimulatorOptions) -> None:
        qubit_of = _qubit_of_each_bit(source)
        qubits = sorted(set(qubit_of.values()))
        place_of = {source.clbits[bit]: qubits.index(qubit) for bit, qubit in qubit_of.items()}
        self.probabilities = Probabilities(circuit.circuit, qubits, **vars(options))
        self.registers = {r.name: [place_of.get(bit) for bit in r] for r in source.cregs}
        in_registers = [place for name in outcome_registers(self.registers) for place in self.registers[name]]
        self.outcome = in_registers or [place_of.get(bit) for bit in source.clbits]


def _measured(
    plans: Plans, source: QuantumCircuit, circuit: Converted, options: SimulatorOptions
) -> _Measured:
    return plans.get(circuit, (_Measured, options), lambda: _Measured(source, circuit, options))


def _marginal(joint: Array, places: Places) -> tuple[list[int], Array]:
    """The outcomes that these classical bits can show, and the probability of each on the last axis."""
    rows, count = joint.shape[:-1], joint.shape[-1].bit_length() - 1
    masks = [sum(1 << bit for bit, place in enumerate(places) if place == shown) for shown in range(count)]
    numbers = [0]
    for mask in filter(None, masks):
        numbers += [number | mask for number in numbers]
    hidden = tuple(-1 - shown for shown, mask in enumerate(masks) if not mask)
    return numbers, joint.reshape(rows + (2,) * count).sum(hidden).reshape(*rows, len(numbers))


class Distribution:
    """A register, read as a `BitArray` is. It holds one shot, and its counts are the probabilities."""

    num_shots = 1

    def __init__(self, joint: Array, places: Places) -> None:
        self._joint, self._places = joint, places
        self.shape, self.num_bits = joint.shape[:-1], len(places)

    @staticmethod
    def concatenate_bits(registers: Sequence[Distribution]) -> Distribution:
        return Distribution(registers[0]._joint, [place for r in registers for place in r._places])

    def __getitem__(self, loc: Any) -> Distribution:
        return Distribution(self._joint[loc], self._places)

    @cached_property
    def _table(self) -> tuple[list[int], Array]:
        return _marginal(self._joint, self._places)

    def get_int_counts(self, loc: Any = None) -> dict[int, float]:
        numbers, table = self._table
        row = (table if loc is None else table[loc]).reshape(-1, len(numbers)).sum(0)
        return {number: p for number, p in zip(numbers, row.tolist(), strict=True) if p}

    def get_counts(self, loc: Any = None) -> dict[str, float]:
        return {f"{number:0{self.num_bits}b}": p for number, p in self.get_int_counts(loc).items()}


class ExactSampler(Simulating, BaseSamplerV2):
    """In place of `QMLSampler(shots=None)`: probabilities where a sampler has counts. It ignores `shots`."""

    def __init__(
        self,
        *,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: float | None = None,
    ) -> None:
        super().__init__(noise, method, device, precision)

    def run(self, pubs: Iterable[Any], *, shots: int | None = None) -> PrimitiveJob:
        # The shift rule sends a pub for each point.
        runs = itertools.groupby((sweep for sweep, _ in sampler_pubs(pubs, 1)), lambda sweep: sweep.circuit)
        return job_of_pubs(result for _, sweeps in runs for result in self._run_together(list(sweeps)))

    def _run_together(self, sweeps: list[Sweep]) -> Iterator[SamplerResult]:
        measured = _measured(self._plans, sweeps[0].source, sweeps[0].circuit, self._options)
        rows = [sweep.rows for sweep in sweeps]
        table = measured.probabilities.value(np.concatenate(rows))
        for sweep, part in zip(sweeps, np.split(table, np.cumsum([*map(len, rows)])[:-1]), strict=True):
            joint = part.reshape(sweep.shape + table.shape[1:])
            registers = {name: Distribution(joint, places) for name, places in measured.registers.items()}
            metadata = {"shots": None, "circuit_metadata": sweep.source.metadata}
            yield SamplerResult(Registers(**registers, shape=sweep.shape), metadata=metadata)


class SamplerGradient(Simulating):
    """Exact gradients of the outcomes' probabilities, for `SamplerQNN`, `VQC` and qiskit-algorithms."""

    def __init__(
        self,
        *,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: float | None = None,
    ) -> None:
        super().__init__(noise, method, device, precision)

    def run(
        self,
        circuits: Sequence[QuantumCircuit],
        parameter_values: Any,
        parameters: Sequence[Any] | None = None,
        *,
        shots: Any = None,
    ) -> PrimitiveJob:
        """A finished job with the gradient of each outcome's probability. It ignores `shots`."""
        return finished_job(
            GradientResult(*in_batches(self._differentiate, circuits, parameter_values, parameters))
        )

    def _differentiate(self, batch: Batch) -> list[list[dict[int, float]]]:
        measured = _measured(self._plans, batch.source, batch.circuit, self._options)
        jacobian = measured.probabilities.jacobian(batch.rows, batch.columns)
        numbers, table = _marginal(jacobian.swapaxes(1, 2), measured.outcome)
        _require_same_outcomes_in_network(batch.source, numbers)
        return [[dict(zip(numbers, slopes, strict=True)) for slopes in row] for row in table.tolist()]


def _require_same_outcomes_in_network(circuit: QuantumCircuit, numbers: Sequence[int]) -> None:
    """`SamplerQNN` reads an outcome's bits at the qubits of the layout, but takes a gradient's outcomes as they are.

    A circuit from `SamplerQNN` is recognized by the names of its parameters.
    """
    if any(p.name.partition("[")[0] not in ("inputs", "weights") for p in circuit.parameters):
        return
    read = circuit.layout.final_index_layout() if circuit.layout else range(circuit.num_qubits)
    if any(number != sum((number >> q & 1) << bit for bit, q in enumerate(read)) for number in numbers):
        raise InputError(
            "SamplerQNN would renumber this circuit's outcomes but not their gradients, since it has a layout or more "
            "bits than qubits; qnag needs no transpiling, so give it the circuit as it was written and no pass_manager"
        )
