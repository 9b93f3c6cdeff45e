"""PennyLane programs as their users write them, with only the device's name changed.

`python bench/one_line_pennylane.py TEXT` runs the rows whose task holds TEXT.
"""

from __future__ import annotations

import os
import sys

# Before any peer is imported: each gets one core, as qnag does.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import torch
from frameworks import race_row, race_table
from workloads import Array

jax.config.update("jax_enable_x64", True)

Step = Callable[[], Any]


def uniform(*shape: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).uniform(0, np.pi, shape)


def trainable(*shape: int) -> Any:
    return qml.numpy.array(uniform(*shape, seed=1), requires_grad=True)


def signs(features: Array) -> Array:
    """Labels of 1 and -1 that the features decide."""
    return np.where(features[:, 0] > features[:, 1], 1.0, -1.0)


def descent_step(loss: Any, weights: Any) -> Step:
    """Every call starts from the same weights, so that devices can be compared."""
    return partial(qml.GradientDescentOptimizer(0.1).step, loss, weights)


def jitted_gradient(loss: Any, *arguments: Array) -> Step:
    """The data are arguments, or XLA would fold their embedding while it compiles."""
    evaluate, arrays = jax.jit(jax.value_and_grad(loss)), [*map(jnp.asarray, arguments)]
    return lambda: np.append(*jax.device_get(evaluate(*arrays)))


def classifier(device: str, qubits: int) -> Any:
    @qml.qnode(qml.device(device, wires=qubits))
    def score(weights: Any, x: Any) -> Any:
        qml.AngleEmbedding(x, range(qubits))
        qml.StronglyEntanglingLayers(weights, range(qubits))
        return qml.expval(qml.Z(0))

    return score


def autograd_batch(device: str) -> Step:
    score, features = classifier(device, 4), uniform(100, 4)
    labels = signs(features)
    return descent_step(
        lambda weights: qml.numpy.mean((score(weights, features) - labels) ** 2), trainable(6, 4, 3)
    )


def loop_over_rows(device: str) -> Step:
    score, features = classifier(device, 4), uniform(5, 4)
    pairs = list(zip(features, signs(features), strict=True))
    return descent_step(
        lambda weights: sum((score(weights, x) - y) ** 2 for x, y in pairs) / len(pairs), trainable(2, 4, 3)
    )


def torch_layer(qubits: int, rows: int, device: str) -> Step:
    """Between two linear layers, so that the inputs need a gradient too."""

    @qml.qnode(qml.device(device, wires=qubits))
    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, range(qubits))
        qml.StronglyEntanglingLayers(weights, range(qubits))
        return [qml.expval(qml.Z(q)) for q in range(qubits)]

    torch.manual_seed(0)
    model = torch.nn.Sequential(
        torch.nn.Linear(8, qubits),
        qml.qnn.TorchLayer(circuit, {"weights": (3, qubits, 3)}),
        torch.nn.Linear(qubits, 2),
    )
    features = torch.randn(rows, 8)
    labels = (features[:, 0] > 0).long()

    def gradient() -> Any:
        model.zero_grad()
        torch.nn.functional.cross_entropy(model(features), labels).backward()
        return torch.cat([weights.grad.ravel() for weights in model.parameters()]).numpy()

    return gradient


def amplitude_embedding(device: str) -> Step:
    @qml.qnode(qml.device(device, wires=6))
    def score(weights: Any, x: Any) -> Any:
        qml.AmplitudeEmbedding(x, range(6), normalize=True)
        qml.StronglyEntanglingLayers(weights, range(6))
        return qml.expval(qml.Z(0))

    features = uniform(32, 64)
    labels = signs(features)
    return descent_step(
        lambda weights: qml.numpy.mean((score(weights, features) - labels) ** 2), trainable(3, 6, 3)
    )


def born_machine(device: str) -> Step:
    """The cross-entropy against the 3 x 3 pictures of bars and of stripes."""

    @qml.qnode(qml.device(device, wires=9))
    def distribution(weights: Any) -> Any:
        qml.StronglyEntanglingLayers(weights, range(9))
        return qml.probs()

    bars = {line * 0b001_001_001 for line in range(8)}
    stripes = {sum(0b111 << 3 * i for i in range(3) if lines >> i & 1) for lines in range(8)}
    pictures = np.array(sorted(bars | stripes))
    return descent_step(
        lambda weights: -qml.numpy.mean(qml.numpy.log(distribution(weights)[pictures])), trainable(6, 9, 3)
    )


def kernel_alignment(device: str) -> Step:
    """All pairs of 6 rows go in one batch, which is the fastest way on `default.qubit`."""
    wires = range(5)

    def embedding(x: Any, weights: Any) -> None:
        for turns, couplings in weights:
            for q in wires:
                qml.Hadamard(q)
                qml.RZ(x[:, q % 2], q)
                qml.RY(turns[q], q)
            for q in wires:
                qml.CRZ(couplings[q], [q, (q + 1) % len(wires)])

    @qml.qnode(qml.device(device, wires=wires))
    def overlap(weights: Any, x: Any, y: Any) -> Any:
        embedding(x, weights)
        qml.adjoint(embedding)(y, weights)
        return qml.probs(wires)

    features = uniform(6, 2)
    left, right = np.indices((len(features), len(features))).reshape(2, -1)
    target = signs(features)[left] * signs(features)[right]

    def alignment(weights: Any) -> Any:
        kernel = overlap(weights, features[left], features[right])[:, 0]
        return qml.numpy.sum(kernel * target) / qml.numpy.sqrt(qml.numpy.sum(kernel**2) * len(target))

    return partial(qml.grad(alignment), trainable(2, 2, len(wires)))


def jitted_classifier(device: str) -> Step:
    scores, features = jax.vmap(classifier(device, 5), (None, 0)), uniform(100, 5)
    return jitted_gradient(
        lambda weights, x, y: jnp.mean((scores(weights, x) - y) ** 2),
        uniform(3, 5, 3, seed=1),
        features,
        signs(features),
    )


def convolve(weights: Any, wires: list[int], is_first: bool) -> None:
    """The same 15 weights act on the even pairs of neighbours, then on the odd ones."""
    for start in (0, 1):
        for pair in zip(wires[start::2], wires[start + 1 :: 2], strict=False):
            if is_first and start == 0:
                qml.U3(*weights[:3], pair[0])
                qml.U3(*weights[3:6], pair[1])
            for gate, angle in zip((qml.IsingXX, qml.IsingYY, qml.IsingZZ), weights[6:9], strict=True):
                gate(angle, pair)
            qml.U3(*weights[9:12], pair[0])
            qml.U3(*weights[12:], pair[1])


def pool(weights: Any, wires: list[int]) -> list[int]:
    """Measures every second wire, turns its neighbour by the outcome, and returns the wires that are left."""
    for kept, measured in zip(wires[::2], wires[1::2], strict=False):
        qml.cond(qml.measure(measured), qml.U3)(*weights, kept)
    return wires[::2]


def jitted_convolution(device: str) -> Step:
    """The network of Caro et al., "Generalization in quantum machine learning from few training data"."""

    @qml.qnode(qml.device(device, wires=6))
    def classify(weights: Any, picture: Any) -> Any:
        wires = list(range(6))
        qml.AmplitudeEmbedding(picture, wires, normalize=True)
        for depth, layer in enumerate(weights[:36].reshape(2, 18)):
            convolve(layer[:15], wires, depth == 0)
            wires = pool(layer[15:], wires)
        qml.ArbitraryUnitary(weights[36:], wires)
        return qml.probs(0)

    def loss(weights: Any, pictures: Any, labels: Any) -> Any:
        probabilities = jax.vmap(classify, (None, 0))(weights, pictures)
        return 1 - jnp.mean(probabilities[jnp.arange(len(labels)), labels])

    pictures = uniform(20, 64)
    return jitted_gradient(loss, uniform(51, seed=1), pictures, (signs(pictures) > 0).astype(int))


@cache
def lithium_hydride() -> Any:
    molecule = qml.qchem.Molecule(["Li", "H"], np.array([[0, 0, 0], [0, 0, 1.6]]), unit="angstrom")
    return qml.qchem.molecular_hamiltonian(molecule, method="pyscf")[0]


def all_singles_doubles(device: str) -> Step:
    return molecule_step(device, lithium_hydride())


def sparse_hamiltonian(device: str) -> Step:
    return molecule_step(device, qml.SparseHamiltonian(lithium_hydride().sparse_matrix(range(12)), range(12)))


def molecule_step(device: str, hamiltonian: Any) -> Step:
    singles, doubles = qml.qchem.excitations(4, 12)

    @qml.qnode(qml.device(device, wires=12))
    def energy(weights: Any) -> Any:
        qml.AllSinglesDoubles(weights, range(12), qml.qchem.hf_state(4, 12), singles, doubles)
        return qml.expval(hamiltonian)

    return descent_step(energy, trainable(len(singles) + len(doubles)) / 30)


def prepared_energy(device: str) -> Any:
    real, imaginary = np.random.default_rng(0).normal(size=(2, 2**12))
    state = (real + 1j * imaginary) / np.linalg.norm([real, imaginary])

    @qml.qnode(qml.device(device, wires=12))
    def energy(angles: Any) -> Any:
        qml.StatePrep(state, range(12))
        for q in range(12):
            qml.RY(angles[q], q)
        return qml.expval(qml.Z(0) @ qml.Z(11))

    return energy


def state_prep_value(device: str) -> Step:
    return partial(prepared_energy(device), uniform(12, seed=1))


def state_prep_gradient(device: str) -> Step:
    return partial(qml.grad(prepared_energy(device)), trainable(12))


@dataclass(frozen=True)
class Race:
    """A program that takes the name of its device. Each device picks its own way to differentiate."""

    program: Callable[[str], Step]
    tolerance: float = 1e-9
    compiles: bool = False
    peers: tuple[str, ...] = ("default.qubit", "lightning.qubit")

    def __call__(self, task: str) -> None:
        peers = {f"`{device}`": self.program(device) for device in self.peers}
        race_row(task, peers, self.program("qnag.qubit"), self.tolerance, compiles=self.compiles)


SINGLE_PRECISION = 1e-6  # PyTorch's layers hold float32
WITHOUT_LIGHTNING = ("default.qubit",)  # where Lightning is over 500 times slower, and takes many seconds
RACES = {
    "Autograd step, 4 qubits, 6 layers, a batch of 100": Race(autograd_batch),
    "`TorchLayer` gradient, 4 qubits, 256 rows": Race(partial(torch_layer, 4, 256), SINGLE_PRECISION),
    "`TorchLayer` gradient, 10 qubits, 64 rows": Race(partial(torch_layer, 10, 64), SINGLE_PRECISION),
    "Step with a loop over 5 rows, 4 qubits": Race(loop_over_rows),
    "`AmplitudeEmbedding` step, 6 qubits, 32 rows": Race(amplitude_embedding),
    "Born machine step (`probs`), 9 qubits": Race(born_machine),
    "Gradient of a kernel's alignment, 5 qubits, 36 pairs": Race(kernel_alignment, peers=WITHOUT_LIGHTNING),
    "`jax.jit` and `vmap` gradient, 5 qubits, 100 rows": Race(jitted_classifier, compiles=True),
    "`jax.jit` gradient, convolutional circuit with `qml.cond`, 20 rows": Race(
        jitted_convolution, compiles=True, peers=WITHOUT_LIGHTNING
    ),
    "LiH step, `AllSinglesDoubles`": Race(all_singles_doubles),
    "LiH step, `SparseHamiltonian`": Race(sparse_hamiltonian),
    "`StatePrep` value, 12 qubits": Race(state_prep_value),
    "`StatePrep` gradient, 12 qubits": Race(state_prep_gradient),
}


def run(quick: bool, wanted: str = "") -> None:
    races = {task: race for task, race in RACES.items() if not (quick and race.compiles)}
    race_table("PennyLane with `qnag.qubit`, one core", races, wanted)


if __name__ == "__main__":
    run(False, " ".join(sys.argv[1:]))
