"""Circuits of hundreds of qubits, beside exact Pauli propagation in monoprop and tensor networks in quimb."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import autograd
import autograd.numpy
import monoprop
import networkx as nx
import numpy as np
import quimb
import quimb.tensor
from frameworks import race_heading, race_row
from timing import one_core
from workloads import Array, Circuit, Energy, Gate

import qnag


def layered(qubits: int, is_brick: bool) -> Energy:
    circuit = Circuit(qubits)
    for layer in range(4):
        for qubit in range(qubits):
            circuit.add_trained("ry", qubit)
            circuit.add_trained("rz", qubit)
        for qubit in range(layer % 2, qubits - 1, 2) if is_brick else range(qubits - 1):
            (partial(circuit.add_trained, "rzz") if is_brick else partial(circuit.add, "cx"))(
                qubit, qubit + 1
            )
    couplings = [(-1.0, {q: "Z", q + 1: "Z"}) for q in range(qubits - 1)]
    return Energy(circuit, couplings + [(-1.0, {q: "X"}) for q in range(qubits)])


def qaoa(nodes: int, layers: int, is_weighted: bool) -> Energy:
    random = np.random.default_rng(0)
    weights = {
        edge: random.uniform(0.5, 1.5) if is_weighted else 1.0
        for edge in nx.random_regular_graph(3, nodes, seed=0).edges
    }
    circuit = Circuit(nodes, parameters=2 * layers)
    for qubit in range(nodes):
        circuit.add("h", qubit)
    for layer in range(layers):
        circuit.gates += [Gate("rzz", edge, 2 * layer, weight) for edge, weight in weights.items()]
        circuit.gates += [Gate("rx", (qubit,), 2 * layer + 1) for qubit in range(nodes)]
    return Energy(circuit, [(weight, dict.fromkeys(edge, "Z")) for edge, weight in weights.items()])


def on_monoprop(workload: Energy) -> Callable[[], Array]:
    """It has only rotations and starts from a basis state, so a first layer of H swaps the letters X and Z instead."""
    qubits, gates = workload.circuit.qubits, workload.circuit.gates
    renamed = str.maketrans("XZ", "ZX") if gates[0].name == "h" else {}

    def operator(terms: list[tuple[float, dict[int, str]]]) -> Any:
        paulis = {
            monoprop.Pauli("".join(on.values()).translate(renamed), tuple(on)): weight for weight, on in terms
        }
        return monoprop.PauliOperator(paulis, num_qubits=qubits)

    rotations = [
        monoprop.ExpGate(
            operator([(-gate.weight / 2, dict(zip(gate.qubits, gate.name[1:].upper(), strict=True)))]),
            gate.parameter,
        )
        for gate in gates
        if gate.name != "h"
    ]
    propagator = monoprop.PauliPropagator(operator(workload.terms), [], cutoff=qubits)
    propagator.build_graph(monoprop.Circuit(rotations, qubits, list(workload.point)))
    evaluate = propagator.expectation_value_and_gradient_functional(pare_threshold=1e-14)
    return lambda: np.hstack(evaluate(workload.point))


def on_quimb(workload: Energy) -> Callable[[], Array]:
    """The circuit, its conjugate and the Ising chain's operator are contracted qubit by qubit."""
    qubits = workload.circuit.qubits
    hamiltonian = quimb.tensor.MPO_ham_ising(qubits, j=-4.0, bx=2.0)

    copy = np.einsum("ij,jk->ijk", np.eye(2), np.eye(2))
    flip = np.stack([np.eye(2), np.eye(2)[::-1]], axis=-1)

    def energy(point: Any) -> Any:
        tensors, steps = [], [0] * qubits

        def add(array: Any, qubit: int, *bonds: str) -> None:
            steps[qubit] += 1
            wires = [f"w{qubit}_{steps[qubit]}", f"w{qubit}_{steps[qubit] - 1}"][: array.ndim]
            tensors.append(quimb.tensor.Tensor(array, [*wires, *bonds], f"I{qubit}"))

        for qubit in range(qubits):
            add(np.array([1.0, 0.0]), qubit)
        for number, gate in enumerate(workload.circuit.gates):
            if gate.name == "cx":
                add(copy, gate.qubits[0], f"c{number}")
                add(flip, gate.qubits[1], f"c{number}")
            else:
                half, letter = point[gate.parameter] / 2, np.asarray(quimb.pauli(gate.name[1].upper()))
                add(
                    autograd.numpy.cos(half) * np.eye(2) - 1j * autograd.numpy.sin(half) * letter,
                    gate.qubits[0],
                )
        ket = quimb.tensor.TensorNetwork(tensors).reindex(
            {f"w{q}_{steps[q]}": f"k{q}" for q in range(qubits)}
        )
        for qubit in range(qubits):
            ket.contract_tags(f"I{qubit}", optimize="greedy", inplace=True)
        bra = ket.H.reindex({f"k{q}": f"b{q}" for q in range(qubits)})
        return autograd.numpy.real(
            (bra & hamiltonian & ket).contract_cumulative([f"I{q}" for q in range(qubits)], optimize="greedy")
        )

    return lambda: np.hstack(autograd.value_and_grad(energy)(workload.point))


def race(task: str, workload: Energy, peers: Mapping[str, Callable[[Energy], Callable[[], Array]]]) -> None:
    energy = qnag.Expectation(workload.circuit.qasm(), workload.observable())
    race_row(
        task,
        {name: peer(workload) for name, peer in peers.items()},
        lambda: np.hstack(energy.value_and_gradient(workload.point)),
    )


def run(quick: bool) -> None:
    race_heading("Wide circuits from plain OpenQASM, a value and its gradient on one core")
    propagation = {"monoprop": on_monoprop}
    with one_core():
        race("Brick, 100 qubits", layered(100, True), propagation)
        race("QAOA, 1 layer, 1,000 nodes, weighted", qaoa(1000, 1, True), propagation)
        race("QAOA, 2 layers, 100 nodes", qaoa(100, 2, False), propagation)
        if not quick:
            race("QAOA, 2 layers, 100 nodes, weighted", qaoa(100, 2, True), propagation)
            race("Ladder, 100 qubits", layered(100, False), {"quimb": on_quimb})
