"""Sampling, mid-circuit measurement, shots and noise through each interface; then reading, predicting and reports."""

from __future__ import annotations

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pennylane as qml
import qnag.qiskit
from driver import BUILD
from frameworks import race_heading, race_row, ratio_row
from qiskit import QuantumCircuit, qasm2
from qiskit.quantum_info import SparsePauliOp
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, depolarizing_error
from qiskit_aer.primitives import SamplerV2
from sampling import correlations
from timing import least_seconds, one_core
from workloads import Array

import qnag

SHOTS = 4000
TOLERANCE = 0.11  # five standard errors of a difference
NOISE = 0.004


def command(*arguments: Any) -> Any:
    return json.loads(subprocess.check_output([BUILD / "qnag", *map(str, arguments), "--json"]))


def random_brick(qubits: int, layers: int, measured: int = 0) -> QuantumCircuit:
    """Layers of U and of CZ between random partners. After each of the first few, a qubit is measured and reset."""
    random = np.random.default_rng(qubits)
    circuit = QuantumCircuit(qubits, qubits)
    for layer in range(layers):
        for qubit in range(qubits):
            circuit.u(*random.uniform(-0.5, 0.5, 3), qubit)
        for pair in random.permutation(qubits)[: qubits // 2 * 2].reshape(-1, 2).tolist():
            circuit.cz(*pair)
        if layer < measured:
            circuit.measure(layer % qubits, 0)
            circuit.reset(layer % qubits)
    circuit.measure(range(qubits), range(qubits))
    return circuit


def in_pennylane(circuit: QuantumCircuit, device: str, measurement: Callable[[], Any], **options: Any) -> Any:
    gates = [
        (each.name, each.params, [circuit.find_bit(qubit).index for qubit in each.qubits])
        for each in circuit.data
    ]

    def function() -> Any:
        for name, angles, wires in gates:
            if name == "reset":
                qml.measure(wires[0], reset=True)
            elif name != "measure":
                {"u": qml.U3, "cz": qml.CZ}[name](*angles, wires=wires)
        return measurement()

    return qml.set_shots(qml.QNode(function, qml.device(device), **options), SHOTS)


def race_sampling(task: str, circuit: QuantumCircuit, is_noisy: bool = False) -> None:
    options: dict[str, Any] = {"max_parallel_threads": 1}
    noise = f"depolarizing2={NOISE}" if is_noisy else ""
    if is_noisy:
        options["noise_model"] = NoiseModel()
        options["noise_model"].add_all_qubit_quantum_error(depolarizing_error(NOISE, 2), "cz")
    is_dynamic = "reset" in circuit.count_ops()
    routes = {"Aer": options}
    if is_dynamic or is_noisy:
        routes["Aer, branching"] = options | {
            "shot_branching_enable": True,
            "shot_branching_sampling_enable": True,
        }
        if circuit.num_qubits > 12:
            del routes["Aer"]  # it runs each shot alone

    def on_aer(route: dict[str, Any]) -> Any:
        return AerSimulator(**route).run(circuit, shots=SHOTS).result().get_counts()

    def counts_of(sampler: Any) -> Any:
        return sampler.run([circuit], shots=SHOTS).result()[0].data.c.get_counts()

    def race(door: str, peers: dict[str, Any], ours: Callable[[], Any]) -> None:
        race_row(f"{task}, {door}", peers, ours, TOLERANCE, correlations)

    direct = {name: partial(on_aer, route) for name, route in routes.items()}
    race("Python", direct, partial(qnag.Circuit.from_qiskit(circuit).sample, shots=SHOTS, noise=noise))
    Path("circuit.qasm").write_text(qasm2.dumps(circuit))
    flags = ["--noise", noise] if is_noisy else []
    race("command", direct, lambda: command("sample", "circuit.qasm", "--shots", SHOTS, *flags)["counts"])
    samplers = {name: SamplerV2(options={"backend_options": route}) for name, route in routes.items()}
    peers = {name: partial(counts_of, sampler) for name, sampler in samplers.items()}
    race("Qiskit", peers, partial(counts_of, qnag.qiskit.Sampler(noise=noise)))
    if not is_noisy:
        node = partial(
            in_pennylane, circuit, measurement=partial(qml.sample, wires=range(circuit.num_qubits))
        )
        mode: dict[str, Any] = {"mcm_method": "tree-traversal"} if is_dynamic else {}
        peers = {f"`{name}`": node(name, **mode) for name in ("default.qubit", "lightning.qubit")}
        race("PennyLane", peers, node("qnag.qubit"))


def race_estimates(task: str, circuit: QuantumCircuit) -> None:
    qubits = circuit.num_qubits
    pairs = [(letter, q) for letter in "XYZ" for q in range(qubits - 1)]
    hamiltonian = qml.Hamiltonian(
        [1 / qubits] * len(pairs),
        [getattr(qml, letter)(q) @ getattr(qml, letter)(q + 1) for letter, q in pairs],
        grouping_type="qwc",
    )
    node = partial(in_pennylane, circuit, measurement=lambda: qml.expval(hamiltonian))
    peers = {f"`{name}`": node(name) for name in ("default.qubit", "lightning.qubit")}
    operator = SparsePauliOp.from_sparse_list([(2 * p, [q, q + 1], 1 / qubits) for p, q in pairs], qubits)
    race_row(
        f"{task}, Python", peers, lambda: qnag.Expectation(circuit, operator, shots=3 * SHOTS).value([]), 0.05
    )
    race_row(f"{task}, PennyLane", peers, node("qnag.qubit"), 0.05)


def race_reading(layers: int) -> None:
    circuit = random_brick(20, layers)
    text = qasm2.dumps(circuit)
    peer = partial(qasm2.loads, text, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)
    ours = partial(qnag.Circuit.from_qasm, text)
    ratio_row(
        f"Reading {len(circuit):,} gates of OpenQASM", {"Qiskit": least_seconds(peer)}, least_seconds(ours)
    )


def race_predicting(rows: int) -> None:
    """No peer runs qnag's model, so this stands beside pandas reading the table and writing as many answers."""
    features: Array = np.random.default_rng(0).normal(size=(max(rows, 500), 12)).round(4)
    table = (
        pd.DataFrame(features)
        .add_prefix("x")
        .assign(kind=np.where(features[:, 0] * features[:, 1] > 0, "a", "b"))
    )
    table[:500].to_csv("known.csv", index=False)
    table[:rows].to_csv("new.csv", index=False)
    command("train", "known.csv", "--out", f"model{rows}")
    ours = [BUILD / "qnag", "predict", f"model{rows}", "new.csv"]
    ratio_row(
        f"`predict`, {rows:,} rows, command",
        {
            "pandas, with no model": least_seconds(
                lambda: pd.read_csv("new.csv")[["kind", "x0", "x1"]].to_csv()
            )
        },
        least_seconds(partial(subprocess.check_output, ours, stderr=subprocess.DEVNULL)),
    )


def race_reporting(qubits: int) -> None:
    terms = "\n".join(f"1 {letter}{q} {letter}{q + 1}" for letter in "XZ" for q in range(qubits - 1))
    Path("chain.txt").write_text(terms)
    with_folder = partial(command, "minimize", "chain.txt", "--steps", 200)
    energy = qnag.Expectation(Path(with_folder()["out"], "circuit.qasm").read_text(), terms)
    ratio_row(
        f"`minimize` with its report, {qubits} qubits, command",
        {"qnag's 200 steps alone": least_seconds(partial(qnag.minimize, energy, steps=200))},
        least_seconds(with_folder),
    )


def run(quick: bool) -> None:
    race_heading("Everyday jobs through each interface, on one core, with 4,000 shots")
    with one_core(), tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for is_large in [False] if quick else [False, True]:
            qubits, middle = (19, 13) if is_large else (5, 5)
            race_sampling(f"Sampling, {qubits} qubits", random_brick(qubits, 12))
            race_sampling(f"Six resets, {middle} qubits", random_brick(middle, 8, 6))
            race_sampling(f"Noisy sampling, {middle} qubits", random_brick(middle, 8), is_noisy=True)
            race_estimates(f"An energy from shots, {qubits} qubits", random_brick(qubits, 6))
            race_reading(5000 if is_large else 10)
            race_predicting(300_000 if is_large else 100)
            race_reporting(14 if is_large else 4)
