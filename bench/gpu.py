"""Checks and times a GPU beside qnag on all the CPU's cores, and beside the best peer that is installed."""

from __future__ import annotations

import argparse
import importlib.metadata
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from driver import ALL_CORES, Driver, InputRefused, machine_peak
from threads import thread_scaling
from timing import duration, heading, least_seconds, require_close, row
from workloads import Array, Classifier, Energy, Evaluate, chain, qaoa, reuploading

WORKLOADS: dict[str, Callable[[], Energy | Classifier]] = {
    **{f"B{qubits}": partial(chain, qubits) for qubits in range(20, 31, 2)},
    "B24x40": partial(chain, 24, 40),
    "C28": partial(qaoa, 28),
    "A8": partial(reuploading, 8, 100_000),
    "A12": partial(reuploading, 12, 100_000),
}
# Gate by gate, JAX takes long to compile and to run, so it runs only here.
GATE_BY_GATE = "B26"


@dataclass
class Timed:
    name: str
    workload: Energy | Classifier
    reply: dict[str, Any]
    seconds: float
    single_seconds: float
    cpu_seconds: float
    peers: dict[str, float] = field(default_factory=dict)

    def require_same(self, what: str, value: float, gradient: Any, tolerance: float = 1e-10) -> None:
        own = np.append(self.reply["gradient"], self.reply["value"])
        require_close(
            f"{what} on {self.name}", float(np.abs(np.append(gradient, value) - own).max()), tolerance
        )


def time_qnag(name: str, device: str) -> Timed:
    workload = WORKLOADS[name]()
    replies, times = [], []
    for single, where in [(False, device), (True, device), (False, "cpu")]:
        driver = Driver(workload, single, where, len(ALL_CORES))
        replies.append(driver.first)
        times.append(driver.seconds(len(ALL_CORES)))
        driver.close()
    timed = Timed(name, workload, replies[0], times[0], times[1], times[2])
    timed.require_same("single precision", replies[1]["value"], replies[1]["gradient"], 1e-3)
    timed.require_same("the CPU", replies[2]["value"], replies[2]["gradient"])
    return timed


def energy_on_pennylane(workload: Energy, device: str) -> Evaluate:
    import pennylane as qml

    kinds = {"h": qml.H, "cx": qml.CNOT, "rx": qml.RX, "ry": qml.RY, "rz": qml.RZ, "rzz": qml.IsingZZ}
    observable = qml.pauli.PauliSentence(
        {qml.pauli.PauliWord(term): w for w, term in workload.terms}
    ).operation()

    def circuit(point: Any) -> Any:
        for gate in workload.circuit.gates:
            kinds[gate.name](
                *([gate.weight * point[gate.parameter]] if gate.has_angle else []), wires=gate.qubits
            )
        return qml.expval(observable)

    slopes = qml.grad(
        qml.QNode(circuit, qml.device(device, wires=workload.circuit.qubits), diff_method="adjoint")
    )

    def evaluate(point: Array) -> tuple[float, Array]:
        gradient = slopes(qml.numpy.array(point))
        return float(slopes.forward), np.asarray(gradient)

    return evaluate


def peers_for(name: str, workload: Energy | Classifier) -> Iterator[tuple[str, Callable[[], Evaluate]]]:
    """Those that are installed and have a GPU, each with a function that prepares it."""
    installed = {package.name.lower().replace("_", "-") for package in importlib.metadata.distributions()}
    if "pennylane-lightning-gpu" in installed and isinstance(workload, Energy):
        yield "lightning.gpu", partial(energy_on_pennylane, workload, "lightning.gpu")
    if "jax" not in installed:
        return
    import jax
    from jax_batches import classifier_on_jax
    from jax_state_vector import energy_on_jax

    if jax.default_backend() == "cpu":
        return
    memory = jax.devices()[0].memory_stats()["bytes_limit"]
    if isinstance(workload, Classifier):
        yield "JAX", partial(classifier_on_jax, workload, 1 if workload.circuit.qubits <= 8 else 100)
        return
    yield "JAX, fused", partial(energy_on_jax, workload, 7, memory)
    if name == GATE_BY_GATE:
        yield "JAX, gate by gate", partial(energy_on_jax, workload, 1, memory)


def time_peers(results: list[Timed]) -> None:
    """They all compile side by side before any is timed. One that runs out of memory is left out."""
    with ThreadPoolExecutor() as pool:
        prepared = [
            (timed, peer, pool.submit(prepare))
            for timed in results
            for peer, prepare in peers_for(timed.name, timed.workload)
        ]
    for timed, peer, future in prepared:
        point = timed.workload.point
        try:
            evaluate = future.result()
            timed.require_same(peer, *evaluate(point), 1e-9)
            timed.peers[peer] = least_seconds(partial(evaluate, point))
        except RuntimeError as error:
            if "memory" not in str(error).lower():
                raise
            print(f"{peer} runs out of memory on {timed.name}.")


def show(results: list[Timed], peak: dict[str, Any]) -> None:
    cores = f"{len(ALL_CORES)} cores"
    columns = ["GPU", "Single", "Bandwidth", "Arithmetic", cores, "Times", "Best peer", "Its time", "Times"]
    heading("Value and gradient on a GPU", "", *columns)
    for timed in results:
        shares = [
            timed.reply[work] * timed.workload.rows / timed.seconds / peak[work]
            for work in ("bytes_moved", "operations")
        ]
        ranked = sorted(timed.peers.items(), key=lambda peer: peer[1])
        against = [
            [peer, duration(seconds), f"**{seconds / timed.seconds:.3g}**"] for peer, seconds in ranked
        ]
        row(
            timed.name,
            duration(timed.seconds),
            duration(timed.single_seconds),
            *(f"{share:.0%}" for share in shares),
            duration(timed.cpu_seconds),
            f"{timed.cpu_seconds / timed.seconds:.3g}",
            *(against or [[""] * 3])[0],
        )
        for slower in against[1:]:
            row(*[""] * 7, *slower)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help=f"any of {', '.join(WORKLOADS)} (default: all, and then threads)"
    )
    parser.add_argument("--device", default="gpu")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(WORKLOADS):
        parser.error(f"there is no workload {unknown.pop()}")
    peak = machine_peak(arguments.device)
    print(f"{peak['target']}: {peak['operations'] / 1e9:.0f} billion multiply-adds a second,", end=" ")
    print(f"{peak['bytes_moved'] / 1e9:.0f} GB/s to and from memory.")

    results = []
    for name in arguments.names or WORKLOADS:
        try:
            results.append(time_qnag(name, arguments.device))
        except InputRefused:
            print(f"{name} is left out.")
    if not arguments.names:
        thread_scaling()
    os.environ.setdefault("XLA_PYTHON_CLIENT_MEM_FRACTION", "0.95")  # qnag has finished with the card
    time_peers(results)
    show(results, peak)


if __name__ == "__main__":
    main()
