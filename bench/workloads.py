"""The benchmark circuits, as plain gate lists that qnag and every peer run alike."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Evaluate = Callable[[Array], tuple[float, Array]]
Term = tuple[float, dict[int, str]]
EXAMPLES = Path(__file__).parent.parent / "examples"


# PennyLane's excitation gates as rotations that commute: each one's letters, and its share of the angle.
EXCITATIONS = {
    "single": {"xy": -1 / 2, "yx": 1 / 2},
    "double": {
        "xxxy": -1 / 8,
        "xxyx": -1 / 8,
        "xyxx": 1 / 8,
        "xyyy": -1 / 8,
        "yxxx": 1 / 8,
        "yxyy": -1 / 8,
        "yyxy": 1 / 8,
        "yyyx": 1 / 8,
    },
}


def rotation_definition(letters: str) -> str:
    """A change of basis, a ladder of CX and one RZ, as Qiskit writes it."""
    into = [f"{'h' if p == 'x' else 'sx'} a{i};" for i, p in enumerate(letters) if p != "z"]
    into += [f"cx a{i}, a{i + 1};" for i in range(len(letters) - 1)]
    body = [*into, f"rz(t) a{len(letters) - 1};", *(gate.replace("sx", "sxdg") for gate in reversed(into))]
    return f"gate r{letters}(t) {', '.join(f'a{i}' for i in range(len(letters)))} {{ {' '.join(body)} }}"


@dataclass(frozen=True)
class Gate:
    """A gate whose angle, if it has one, is weight * parameter, or a column of the row's own angles."""

    name: str
    qubits: tuple[int, ...]
    parameter: int | None = None
    weight: float = 1.0
    column: int | None = None

    @property
    def has_angle(self) -> bool:
        return self.parameter is not None or self.column is not None


@dataclass
class Circuit:
    qubits: int
    gates: list[Gate] = field(default_factory=list)
    parameters: int = 0
    columns: list[str] = field(default_factory=list)  # expressions of the features x0, x1, ...

    def add(self, name: str, *qubits: int) -> None:
        self.gates.append(Gate(name, qubits))

    def add_trained(self, name: str, *qubits: int) -> None:
        self.gates.append(Gate(name, qubits, self.parameters))
        self.parameters += 1

    def add_by_row(self, name: str, qubit: int, expression: str) -> None:
        self.gates.append(Gate(name, (qubit,), column=len(self.columns)))
        self.columns.append(expression)

    def in_rotations(self) -> Circuit:
        """For a simulator that has no excitation gates."""
        gates = []
        for gate in self.gates:
            shares = EXCITATIONS.get(gate.name, {})
            gates += [
                replace(gate, name=f"r{p}", weight=gate.weight * share) for p, share in shares.items()
            ] or [gate]
        return replace(self, gates=gates)

    def qasm(self, features: int = 0) -> str:
        """OpenQASM 3, with each rotation of several qubits spelled out in primitive gates."""
        gates = self.in_rotations().gates
        wide = sorted({gate.name[1:] for gate in gates if gate.has_angle and len(gate.qubits) > 1})
        lines = [
            'OPENQASM 3.0; include "stdgates.inc";',
            "gate sxdg a { s a; h a; s a; }",
            *map(rotation_definition, wide),
            *(f"input float x{i};" for i in range(features)),
            *(f"input float t{i};" for i in range(self.parameters)),
            f"qubit[{self.qubits}] q;",
        ]
        for gate in gates:
            angle = f"{gate.weight}*t{gate.parameter}" if gate.column is None else self.columns[gate.column]
            qubits = ", ".join(f"q[{q}]" for q in gate.qubits)
            lines.append(f"{gate.name}{f'({angle})' if gate.has_angle else ''} {qubits};")
        return "\n".join(lines)


@dataclass
class Energy:
    """The expectation of a Pauli sum."""

    circuit: Circuit
    terms: list[Term]
    rows = 1

    @property
    def point(self) -> Array:
        return np.random.default_rng(1).uniform(-np.pi, np.pi, self.circuit.parameters)

    def observable(self) -> str:
        return "\n".join(f"{w!r} " + " ".join(f"{p}{q}" for q, p in term.items()) for w, term in self.terms)


@dataclass
class Classifier:
    """The mean cross-entropy of a linear head on Z readouts. With an encoder, it is qnag's default model."""

    circuit: Circuit
    features: Array
    labels: NDArray[np.int64]
    readouts: int
    has_encoder: bool = False

    @property
    def rows(self) -> int:
        return len(self.labels)

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def encoder_size(self) -> int:
        return (self.features.shape[1] + 1) * len(self.circuit.columns) if self.has_encoder else 0

    @property
    def point(self) -> Array:
        """The encoder, the circuit's parameters, then the head. Without an encoder, that is the identity."""
        random = np.random.default_rng(1)
        head_shape = (self.readouts + 1, self.classes)
        head = random.normal(size=head_shape) if self.has_encoder else np.eye(*head_shape)
        angles = random.uniform(-np.pi, np.pi, self.circuit.parameters)
        return np.concatenate([random.uniform(-1, 1, self.encoder_size), angles, head.ravel()])

    def row_angles(self) -> Array:
        names = {f"x{i}": column for i, column in enumerate(self.features.T)} | {"pi": np.pi}
        return np.stack([eval(expression, names) for expression in self.circuit.columns], axis=1)


def random_rows(circuit: Circuit, rows: int) -> Classifier:
    random = np.random.default_rng(0)
    return Classifier(
        circuit,
        random.uniform(0.1, 3, (rows, circuit.qubits)),
        random.integers(0, 3, rows),
        3,
    )


def reuploading(qubits: int, rows: int) -> Classifier:
    circuit = Circuit(qubits)
    for _ in range(4):
        for q in range(qubits):
            circuit.add_by_row("ry", q, f"x{q}")
            circuit.add_trained("ry", q)
            circuit.add_trained("rz", q)
        for q in range(qubits):
            circuit.add("cx", q, (q + 1) % qubits)
    return random_rows(circuit, rows)


def default_classifier(qubits: int) -> Classifier:
    circuit = Circuit(qubits)
    for layer in range(3):
        for name, q in itertools.product(["ry", "rz"] if layer < 2 else ["ry"], range(qubits)):
            circuit.add_by_row(name, q, "")
        for q in range(qubits if layer < 2 else 0):
            circuit.add("cz", q, (q + 1) % qubits)
    cells = np.loadtxt(EXAMPLES / "breast_cancer.csv", str, delimiter=",", skiprows=1)
    features = cells[:, :-1].astype(float)
    features = (features - features.mean(0)) / features.std(0) / np.sqrt(features.shape[1])
    return Classifier(
        circuit,
        features,
        np.unique(cells[:, -1], return_inverse=True)[1],
        qubits,
        has_encoder=True,
    )


def zz_feature_map(qubits: int, rows: int) -> Classifier:
    circuit = Circuit(qubits)
    for _ in range(2):
        for q in range(qubits):
            circuit.add("h", q)
            circuit.add_by_row("rz", q, f"2*x{q}")
        for a, b in itertools.combinations(range(qubits), 2):
            circuit.add("cx", a, b)
            circuit.add_by_row("rz", b, f"2*(pi - x{a})*(pi - x{b})")
            circuit.add("cx", a, b)
    for layer in range(4):
        for q in reversed(range(qubits - 1 if layer else 0)):
            circuit.add("cx", q, q + 1)
        for q in range(qubits):
            circuit.add_trained("ry", q)
    return random_rows(circuit, rows)


def ising(qubits: int) -> list[Term]:
    bonds: list[Term] = [(-1.0, {q: "Z", q + 1: "Z"}) for q in range(qubits - 1)]
    return bonds + [(-1.0, {q: "X"}) for q in range(qubits)]


def layered(qubits: int, rotations: list[str], pairs: list[list[tuple[int, int]]]) -> Energy:
    circuit = Circuit(qubits)
    for layer in pairs:
        for q, name in itertools.product(range(qubits), rotations):
            circuit.add_trained(name, q)
        for a, b in layer:
            circuit.add("cx", a, b)
    return Energy(circuit, ising(qubits))


def chain(qubits: int, layers: int = 4) -> Energy:
    return layered(qubits, ["ry", "rz"], [[(q, q + 1) for q in range(qubits - 1)]] * layers)


def strongly_entangling(qubits: int) -> Energy:
    return layered(
        qubits,
        ["rz", "ry", "rz"],
        [[(q, (q + r) % qubits) for q in range(qubits)] for r in range(1, 5)],
    )


def efficient_su2_full(qubits: int) -> Energy:
    return layered(
        qubits,
        ["ry", "rz"],
        [list(itertools.combinations(range(qubits), 2))] * 3 + [[]],
    )


def random_pairs(qubits: int) -> Energy:
    random = np.random.default_rng(0)
    circuit = Circuit(qubits)
    for _ in range(6 * qubits):
        pair = [int(q) for q in random.choice(qubits, 2, replace=False)]
        for q in pair:
            circuit.add_trained(str(random.choice(["rx", "ry", "rz"])), q)
        name = str(random.choice(["rxx", "ryy", "rzz", "cx", "cz"]))
        (circuit.add_trained if name.startswith("r") else circuit.add)(name, *pair)
    return Energy(circuit, ising(qubits))


def regular_graph(nodes: int) -> list[tuple[int, int]]:
    """A random 3-regular graph, by pairing up half-edges until there is no loop or double edge."""
    random = np.random.default_rng(0)
    while True:
        ends = np.sort(random.permutation(np.repeat(np.arange(nodes), 3)).reshape(-1, 2))
        edges = sorted({(int(a), int(b)) for a, b in ends if a != b})
        if len(edges) == len(ends):
            return edges


def qaoa(qubits: int, layers: int = 4) -> Energy:
    edges = regular_graph(qubits)
    circuit = Circuit(qubits, [Gate("h", (q,)) for q in range(qubits)], 2 * layers)
    for layer in range(layers):
        circuit.gates += [Gate("rzz", edge, 2 * layer) for edge in edges]
        circuit.gates += [Gate("rx", (q,), 2 * layer + 1, 2.0) for q in range(qubits)]
    return Energy(circuit, [(1.0, {a: "Z", b: "Z"}) for a, b in edges])


def dense_qaoa(qubits: int, layers: int, costs: Mapping[tuple[int, ...], float]) -> Energy:
    circuit = Circuit(qubits, [Gate("h", (q,)) for q in range(qubits)], 2 * layers)
    for layer in range(layers):
        circuit.gates += [Gate("r" + "z" * len(on), on, 2 * layer, weight) for on, weight in costs.items()]
        circuit.gates += [Gate("rx", (q,), 2 * layer + 1, 2.0) for q in range(qubits)]
    return Energy(circuit, [(weight, dict.fromkeys(on, "Z")) for on, weight in costs.items()])


def spin_glass(qubits: int, layers: int = 4) -> Energy:
    """Sherrington and Kirkpatrick's: every pair has a normal weight."""
    random = np.random.default_rng(0)
    pairs = itertools.combinations(range(qubits), 2)
    return dense_qaoa(qubits, layers, {pair: random.normal() / qubits**0.5 for pair in pairs})


def low_autocorrelation(qubits: int, layers: int = 4) -> Energy:
    """LABS: the sum over k of the square of the sum of Z_i Z_(i+k), less its constant."""
    costs: dict[tuple[int, ...], float] = collections.defaultdict(float)
    for k in range(1, qubits):
        for i, j in itertools.combinations(range(qubits - k), 2):
            costs[tuple(sorted({i, i + k} ^ {j, j + k}))] += 2 / qubits
    return dense_qaoa(qubits, layers, costs)


def lithium_hydride() -> Energy:
    """All single and double excitations from the Hartree-Fock state that keep each spin's electrons."""
    occupied, empty = [0, 1, 6, 7], [2, 3, 4, 5, 8, 9, 10, 11]
    circuit = Circuit(12, [Gate("x", (q,)) for q in occupied])
    for name, count in [("double", 2), ("single", 1)]:
        for low, high in itertools.product(
            itertools.combinations(occupied, count), itertools.combinations(empty, count)
        ):
            if sum(q // 6 for q in low) == sum(q // 6 for q in high):
                circuit.add_trained(name, *low, *high)
    rows = [line.split() for line in (EXAMPLES / "lih.txt").read_text().splitlines() if line[0] != "#"]
    terms = [(float(row[0]), {int(factor[1:]): factor[0] for factor in row[1:]}) for row in rows]
    return Energy(circuit, terms)


WORKLOADS: dict[str, Callable[[], Energy | Classifier]] = {
    "A4": lambda: reuploading(4, 150),
    "A8": lambda: reuploading(8, 512),
    "A12": lambda: reuploading(12, 256),
    "D4": lambda: default_classifier(4),
    "D8": lambda: default_classifier(8),
    "B12": lambda: chain(12),
    "B20": lambda: chain(20),
    "B24": lambda: chain(24),
    "C20": lambda: qaoa(20),
    "E12": lithium_hydride,
    "B6x10": lambda: chain(6, 10),
    "B12x40": lambda: chain(12, 40),
    "B16x40": lambda: chain(16, 40),
    "B20x20": lambda: chain(20, 20),
    "real16x40": lambda: layered(16, ["ry"], [[(q, q + 1) for q in range(15)]] * 40),
    "SK20": lambda: spin_glass(20),
    "LABS20": lambda: low_autocorrelation(20),
    "random16": lambda: random_pairs(16),
    "entangling16": lambda: strongly_entangling(16),
    "su2-full16": lambda: efficient_su2_full(16),
    "zz-map8": lambda: zz_feature_map(8, 256),
}


class Angles:
    """The angles of a circuit's gates from its parameters and a row's own, and the way back."""

    def __init__(self, circuit: Circuit, rows_are_trained: bool = False) -> None:
        gates = [gate for gate in circuit.gates if gate.has_angle]
        self.trained = [gate.column is None or rows_are_trained for gate in gates]
        self.by_parameter = np.array(
            [[g.weight * (g.parameter == p) for p in range(circuit.parameters)] for g in gates]
        )
        self.by_column = np.array(
            [[float(g.column == c) for c in range(len(circuit.columns))] for g in gates]
        )


def unpack(workload: Classifier, point: Any) -> tuple[Any, Any, Any]:
    """The encoder and the head, each with its bias as the last row, and the circuit's parameters between."""
    first, last = (
        workload.encoder_size,
        workload.encoder_size + workload.circuit.parameters,
    )
    encoder = point[:first].reshape(workload.features.shape[1] + 1, -1)
    return encoder, point[first:last], point[last:].reshape(-1, workload.classes)


def penalty(workload: Classifier, point: Any) -> Any:
    encoder, _, head = unpack(workload, point)
    return (
        workload.has_encoder
        * ((encoder[:-1] ** 2).sum() + 0.3 * (head[:-1] ** 2).sum())
        / (2 * workload.rows)
    )
