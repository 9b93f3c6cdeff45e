"""Forward simulation with shots, shot-based gradients and noisy gradients, on one core."""

from __future__ import annotations

from functools import partial
from typing import Any

import cirq
import numpy as np
import pennylane as qml
import qsimcirq
from frameworks import pennylane_node, race_heading, race_row
from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator
from timing import one_core
from workloads import Array, Energy, chain

import qnag

SHOTS = 10_000


def correlations(samples: dict[str, int] | Array) -> Array:
    """Z on each qubit and Z Z on each pair, from counts or rows of bits. Each has an error of at most 0.01."""
    bits: Any = samples
    shares = np.ones(len(samples))
    if isinstance(samples, dict):
        bits = np.array([[int(digit) for digit in reversed(key)] for key in samples])
        shares = np.array(list(samples.values()))
    signs = np.column_stack([np.ones(len(bits)), 1 - 2.0 * bits])
    return np.asarray((signs.T * shares / shares.sum()) @ signs)[np.triu_indices(signs.shape[1], 1)]


def forward_and_shots(qubits: int) -> None:
    workload = chain(qubits)
    # At angles of up to pi every correlation is near zero, and so would agree with a wrong answer.
    point, line = workload.point / 4, cirq.LineQubit.range(qubits)
    in_qiskit, in_cirq = QuantumCircuit(qubits), cirq.Circuit()
    for gate in workload.circuit.gates:
        angles = [] if gate.parameter is None else [point[gate.parameter]]
        getattr(in_qiskit, gate.name)(*angles, *gate.qubits)
        in_cirq.append(
            (getattr(cirq, gate.name)(*angles) if angles else cirq.CNOT)(*(line[q] for q in gate.qubits))
        )
    in_qiskit.measure_all()
    in_cirq.append(cirq.measure(*line, key="all"), strategy=cirq.InsertStrategy.NEW)
    circuit = qnag.Circuit.from_qasm(workload.circuit.qasm())

    def ours(precision: str) -> Any:
        return circuit.sample(point, shots=SHOTS, precision=precision)

    def aer(precision: str) -> Any:
        simulator = AerSimulator(method="statevector", precision=precision, max_parallel_threads=1)
        return simulator.run(in_qiskit, shots=SHOTS).result().get_counts()

    def qsim(fused: int) -> Any:
        simulator = qsimcirq.QSimSimulator(qsimcirq.QSimOptions(max_fused_gate_size=fused, cpu_threads=1))
        return simulator.run(in_cirq, repetitions=SHOTS).measurements["all"]

    task = f"B{qubits} and 10,000 shots"
    race_row(f"{task}, double", {"Aer": partial(aer, "double")}, partial(ours, "double"), 0.07, correlations)
    peers = {"Aer": partial(aer, "single"), "qsim, fusing 4 qubits": partial(qsim, 4)}
    race_row(f"{task}, single", peers, partial(ours, "single"), 0.07, correlations)


def gradient_of(workload: Energy, **options: Any) -> partial[Any]:
    expectation = qnag.Expectation(
        qnag.Circuit.from_qasm(workload.circuit.qasm()), workload.observable(), **options
    )
    return partial(lambda point: expectation.value_and_gradient(point)[1], workload.point)


def with_depolarizing(node: Any, probability: float) -> Any:
    """After each one-qubit gate. PennyLane's probability leaves out the identity, so it is 3/4 of Aer's."""
    rotations = qml.noise.op_in([qml.RY, qml.RZ])
    return qml.add_noise(
        node,
        qml.NoiseModel({rotations: qml.noise.partial_wires(qml.DepolarizingChannel, 0.75 * probability)}),
    )


def run(quick: bool) -> None:
    race_heading("Shots and noise, one core")
    with one_core():
        forward_and_shots(20 if quick else 24)
        workload = chain(12)
        # PennyLane gives each of the two bases all its shots, and qnag shares its shots between them.
        node = qml.set_shots(pennylane_node(workload, "lightning.qubit", diff_method="parameter-shift"), 1000)
        peer = partial(qml.grad(node), qml.numpy.array(workload.point))
        # Each entry is mostly noise, but its length along the exact gradient is 1 to within about 0.03.
        exact = gradient_of(workload)()
        race_row(
            "B12 gradient, 2,000 shots a shift",
            {"Lightning, parameter shift": peer},
            gradient_of(workload, shots=2000),
            0.15,
            lambda estimate: estimate @ exact / (exact @ exact),
        )
        workload = chain(8)
        peer = partial(
            qml.grad(with_depolarizing(pennylane_node(workload, "default.mixed"), 0.01)),
            qml.numpy.array(workload.point),
        )
        race_row(
            "B8 gradient, depolarizing noise",
            {"`default.mixed`": peer},
            gradient_of(workload, noise="depolarizing=0.01"),
        )
