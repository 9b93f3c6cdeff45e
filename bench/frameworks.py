"""qnag from where its users stand: the whole job, and one changed line in their own code."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pennylane as qml
from driver import ALL_THREADS, BUILD
from qiskit import QuantumCircuit
from qiskit.circuit.library import real_amplitudes, zz_feature_map
from qiskit.primitives import StatevectorEstimator
from qiskit_aer.primitives import EstimatorV2 as AerEstimator
from qiskit_algorithms.gradients import ParamShiftEstimatorGradient, ReverseEstimatorGradient
from qiskit_machine_learning.algorithms import VQC
from qiskit_machine_learning.neural_networks import EstimatorQNN
from qiskit_machine_learning.optimizers import COBYLA
from qnag.qiskit import AdjointGradient, Estimator
from timing import duration, heading, least_seconds, one_core, require_close, row, timed, times_faster
from workloads import EXAMPLES, Array, Energy, chain

import qnag

warnings.simplefilter("ignore")


def iris() -> tuple[Array, Any]:
    cells = np.loadtxt(EXAMPLES / "iris.csv", str, delimiter=",", skiprows=1)
    features = cells[:, :4].astype(float)
    return (features - features.min(0)) / np.ptp(features, axis=0), np.unique(
        cells[:, 4], return_inverse=True
    )[1]


def command_row(job: str, *arguments: Any) -> None:
    """Times a whole process, on every core."""
    found: dict[str, Any] = {}

    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            found.update(
                json.loads(
                    subprocess.check_output(
                        [BUILD / "qnag", *arguments, "--json"], cwd=folder, env=ALL_THREADS
                    )
                )
            )

    seconds = least_seconds(run, 1)
    gap = found["value"] - found.get("ground_energy", np.nan)
    row(
        job,
        duration(seconds),
        f"{found['test_accuracy']:.1%}"
        if "test_accuracy" in found
        else f"{gap:.1e} hartree above the ground",
    )


def whole_jobs(quick: bool) -> None:
    heading("Whole jobs (the peers' imports are not counted)", "Job", "Time", "Held-out accuracy, or gap")
    command_row("`qnag train`, Iris", "train")
    features, labels = iris()
    held = np.arange(len(labels)) % 5 == 0

    began = time.perf_counter()

    @qml.qnode(
        qml.device("default.qubit")
    )  # backpropagation over the whole batch is its fastest way at this size
    def scores(weights: Any, x: Any) -> Any:
        qml.AngleEmbedding(np.pi * x, range(4), rotation="Y")
        qml.StronglyEntanglingLayers(weights, range(4))
        return [qml.expval(qml.Z(q)) for q in range(3)]

    def loss(weights: Any) -> Any:
        logits = 5 * qml.numpy.stack(scores(weights, features[~held]), axis=1)
        return qml.numpy.mean(
            qml.numpy.log(qml.numpy.exp(logits).sum(axis=1)) - logits[np.arange(len(logits)), labels[~held]]
        )

    weights, adam = (
        qml.numpy.array(np.random.default_rng(0).uniform(-0.3, 0.3, (3, 4, 3))),
        qml.AdamOptimizer(0.1),
    )
    for _ in range(60):
        weights = adam.step(loss, weights)
    accuracy = np.mean(np.argmax(scores(weights, features[held]), axis=0) == labels[held])
    row("PennyLane, Iris, 60 Adam steps", duration(time.perf_counter() - began), f"{accuracy:.1%}")

    began, steps = time.perf_counter(), 20 if quick else 100
    model = VQC(
        feature_map=zz_feature_map(4, reps=1),
        ansatz=real_amplitudes(4),
        optimizer=COBYLA(maxiter=steps),
        initial_point=np.full(16, 0.3),
        interpret=lambda outcome: outcome % 3,
        output_shape=3,
    )
    accuracy = model.fit(features[~held], labels[~held]).score(features[held], labels[held])
    row(
        f"qiskit-machine-learning VQC, Iris, {steps} COBYLA steps",
        duration(time.perf_counter() - began),
        f"{accuracy:.1%}",
    )
    command_row("`qnag train`, digits", "train", EXAMPLES / "digits.csv", "--label", "digit")
    command_row(
        "`qnag minimize`, LiH from zeros",
        "minimize",
        EXAMPLES / "lih.qasm",
        EXAMPLES / "lih.txt",
        "--init",
        "zeros",
    )


def pennylane_node(workload: Energy, device: str, **options: Any) -> Any:
    gates = {"ry": qml.RY, "rz": qml.RZ}
    products = [
        qml.prod(*(getattr(qml, letter)(q) for q, letter in term.items())) for _, term in workload.terms
    ]
    hamiltonian = qml.Hamiltonian([weight for weight, _ in workload.terms], products, grouping_type="qwc")

    def energy(point: Any) -> Any:
        for gate in workload.circuit.gates:
            if gate.has_angle:
                gates[gate.name](point[gate.parameter], gate.qubits)
            else:
                qml.CNOT(gate.qubits)
        return qml.expval(hamiltonian)

    return qml.QNode(energy, qml.device(device, wires=workload.circuit.qubits), **options)


def race_row(
    task: str,
    peers: Mapping[str, Callable[[], Any]],
    ours: Callable[[], Any],
    tolerance: float = 1e-9,
    compared: Callable[[Any], Any] = np.asarray,
    compiles: bool = False,
) -> None:
    """Beside the fastest of the peers, each of which must first agree with qnag in what is `compared`.

    A peer that takes over 5 s is run once, unless that call compiled. Where every side `compiles`, the first
    calls get a row of their own.
    """
    result, first_call = timed(ours)
    found, first_calls, times = compared(result), {}, {}
    if np.abs(found).max() < 5 * tolerance:
        raise SystemExit(f"{task}: a tolerance of {tolerance} would let a wrong answer pass")
    for name, peer in peers.items():
        expected, first_calls[name] = timed(peer)
        require_close(f"{name} on {task}", float(np.abs(compared(expected) - found).max()), tolerance)
        repeats = first_calls[name] < 5 or compiles or "jax" in name
        times[name] = min(first_calls[name], least_seconds(peer)) if repeats else first_calls[name]
    ratio_row(task, times, least_seconds(ours))
    if compiles:
        ratio_row(f"{task}, first call", first_calls, first_call)


def ratio_row(task: str, times: dict[str, float], seconds: float) -> None:
    best = min(times, key=times.__getitem__)
    row(task, best, duration(times[best]), duration(seconds), times_faster(times[best] / seconds))


def race_heading(title: str) -> None:
    heading(title, "Task", "Peer", "Its time", "qnag", "Times")


def race_table(title: str, races: Mapping[str, Callable[[str], None]], wanted: str = "") -> None:
    """Runs on one core each race whose task holds `wanted`, in either case. A race is called with its task."""
    chosen = [task for task in races if wanted.lower() in task.lower()]
    if not chosen:
        raise SystemExit(f"no task holds {wanted!r}; they are:\n" + "\n".join(races))
    race_heading(title)
    with one_core():
        for task in chosen:
            races[task](task)


def one_changed_line(quick: bool) -> None:
    race_heading("From Python, one core")
    workload = chain(18 if quick else 20)
    point = qml.numpy.array(workload.point)
    features, ansatz = zz_feature_map(4), real_amplitudes(4)
    shared = {
        "circuit": QuantumCircuit(4)
        .compose(features)
        .compose(ansatz),  # the adjoint gradient needs a register
        "input_params": features.parameters,
        "weight_params": ansatz.parameters,
    }

    def forward_and_backward(network: Any) -> Any:
        arguments = iris()[0], np.linspace(0, 1, 16)
        return np.append(network.forward(*arguments), network.backward(*arguments)[1])

    with one_core():
        peer, ours = (
            partial(qml.GradientDescentOptimizer(0.1).step, pennylane_node(workload, device), point)
            for device in ("lightning.qubit", "qnag.qubit")
        )
        race_row(f"PennyLane VQE step, B{workload.circuit.qubits}", {"`lightning.qubit`": peer}, ours)

        def network(estimator: Any, gradient: Any) -> partial[Any]:
            made = EstimatorQNN(**shared, estimator=estimator, gradient=gradient, default_precision=0)
            return partial(forward_and_backward, made)

        reference, aer = (
            StatevectorEstimator(),
            AerEstimator(options={"backend_options": {"max_parallel_threads": 1}}),
        )
        peers = {
            "Qiskit's estimator and adjoint gradient": network(reference, ReverseEstimatorGradient()),
            "Aer and Qiskit's adjoint gradient": network(aer, ReverseEstimatorGradient()),
            "Aer and parameter shift": network(aer, ParamShiftEstimatorGradient(aer)),
        }
        race_row("`EstimatorQNN` forward and backward, Iris", peers, network(Estimator(), AdjointGradient()))

        expectation, angle = qnag.Expectation(qnag.Circuit(1).ry("t", 0), "Z0"), np.array([0.3])
        call = least_seconds(lambda: [expectation.value_and_gradient(angle) for _ in range(1000)]) / 1000
    timed_import = "import time; began = time.perf_counter(); import qnag; print(time.perf_counter() - began)"
    importing = min(
        float(subprocess.check_output([sys.executable, "-c", timed_import], cwd=Path.home()))
        for _ in range(5)
    )
    print(
        f"\n`Expectation.value_and_gradient` of one gate takes {duration(call)} in all, and `import qnag` {duration(importing)}."
    )
