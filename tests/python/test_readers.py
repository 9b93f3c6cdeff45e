"""Random graphs, observables and circuits, as the real tools write them."""

import json
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import openqasm3
import pandas as pd
import pennylane as qml
import pytest
from command import refusal, result, write
from qiskit import QuantumCircuit, qasm2, qasm3
from qiskit.circuit import library
from qiskit.circuit.classical import expr
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Operator, SparsePauliOp, Statevector, random_pauli_list
from scipy.linalg import expm

import qnag


def read_edges(*arguments):
    """The graph as the run's report holds it."""
    page = Path(result("maxcut", *arguments, "--steps", 0, "--layers", 1)["out"], "report.html").read_text()
    graph = json.loads(page.split('id="data">')[1].split("</script>")[0])["graph"]
    return {frozenset((graph["nodes"][a], graph["nodes"][b])): weight for a, b, weight in graph["edges"]}


def edge_array(graph):
    return np.array([[a, b, weight] for a, b, weight in graph.edges(data="weight", default=1)])


ANY_NAMES = {
    "edgelist": lambda graph: nx.write_edgelist(graph, "g"),
    "edgelist with commas": lambda graph: nx.write_edgelist(graph, "g", delimiter=","),
    "weighted edgelist": lambda graph: nx.write_weighted_edgelist(graph, "g"),
    "frame": lambda graph: nx.to_pandas_edgelist(graph).to_csv("g"),
    "frame with tabs": lambda graph: nx.to_pandas_edgelist(graph).to_csv("g", sep="\t"),
    "frame with no index": lambda graph: nx.to_pandas_edgelist(graph).iloc[:, ::-1].to_csv("g", index=False),
    "unnamed frame": lambda graph: pd.DataFrame(list(graph.edges(data="weight", default=1))).to_csv("g"),
    "adjacency frame": lambda graph: nx.to_pandas_adjacency(graph).to_csv("g"),
    "adjacency frame with no index": lambda graph: nx.to_pandas_adjacency(graph).to_csv("g", index=False),
}
NUMBERED = {
    "matrix": lambda graph: np.savetxt("g", nx.to_numpy_array(graph)),
    "triangle": lambda graph: np.savetxt("g", np.triu(nx.to_numpy_array(graph)), delimiter=","),
    "edge array": lambda graph: np.savetxt("g", edge_array(graph)),
}


@pytest.mark.parametrize("writer", ANY_NAMES | NUMBERED)
def test_graphs(writer):
    for seed in range(6):
        random = np.random.default_rng(seed)
        graph = nx.connected_watts_strogatz_graph(4 + seed, 3 + seed % 2, 0.5, seed=seed)
        for edge in graph.edges if seed % 3 else []:
            graph.edges[edge]["weight"] = random.normal() if seed % 2 else random.integers(1, 9)
        if writer in ANY_NAMES and seed > 2:
            graph = nx.relabel_nodes(graph, lambda node: "abcdéfghij"[node] + "x")
        (ANY_NAMES | NUMBERED)[writer](graph)
        expected = {frozenset(map(str, (a, b))): w for a, b, w in graph.edges(data="weight", default=1)}
        assert read_edges("g") == expected, Path("g").read_text()


def test_neighbours_grids_and_dimacs():
    graph = nx.gnp_random_graph(7, 0.5, seed=1)
    nx.write_adjlist(graph, "g")
    assert set(read_edges("g")) == {frozenset(map(str, edge)) for edge in graph.edges}
    nx.write_edgelist(grid := nx.grid_2d_graph(2, 3), "g")
    assert set(read_edges("g")) == {frozenset(map(str, edge)) for edge in grid.edges}
    text = "c both ways, and a node alone\np edge 4 4\ne 1 2\ne 2 1\ne 2 3 2.5\ne 3 2 2.5\n"
    assert read_edges(write("g", text)) == {frozenset("12"): 1, frozenset("23"): 2.5}
    assert result("maxcut", "g")["qubits"] == 4
    assert "promises 9 edges" in refusal("maxcut", write("g", text.replace("4 4", "4 9")))
    nx.write_gml(graph, "g")
    assert "this is GML" in refusal("maxcut", "g")


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("3 2\n1 2\n1 3\n", {"--header yes": 2, "--header no": 3}),
        ("here there\na b\nb c\n", {"--header yes": 2, "--header no": 3}),
        ("a b\nB c\nc a\n", {"--case fold": 3, "--case keep": 3}),
        ("0 0 0\n1 0 0\n2 1 0\n", {"--format matrix": 3, "--format edges": 2}),
        ("source,target,km,cost\na,b,1,2\n", {"--weight km": 1}),
        ("0 1 2 3\n1 2\n", {"--format neighbours": 4}),
    ],
)
def test_a_file_that_could_mean_two_graphs_names_its_flag(text, answers):
    message = refusal("maxcut", write("g", text))
    for flag, edges in answers.items():
        assert flag.split()[0] in message
        assert len(read_edges("g", *flag.split())) == edges


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,target,weight\na,b,\nb,c,2\n", ":2: a weight is empty"),
        ("a\tb\t\nb\tc\t2\n", ":1: a weight is empty"),
        ("New York 3 {}\n", "needs quotes"),
        ("0 1 0 0\n2 0 1 0\n0 1 0 1\n0 0 1 0\n", "not symmetric"),
    ],
)
def test_a_bad_graph(text, cause):
    assert cause in refusal("maxcut", write("g", text))


@pytest.mark.parametrize(
    "text",
    [
        "3 4\n1 1 5\n3 3 1\n1 2 -3\n2 3 -2\n",
        "-1 2 0 0\n0 -1 2 0\n0 0 -1 2\n0 0 0 -1\n",
        "-1 2 0\n2 -3 1\n0 1 -2\n",
        "1 -2\n0 1\n",
        ",a,b\na,1,2\nb,2,3\n",
        "c a comment\np qubo 0 2 1 1\n0 0 -1\n0 1 2\n",
        "# vartype=BINARY\n0 1 2.0\n1 2 -1.0\n",
        "0 -1\n1 -1\n0 1 2\n",
        "1 2 3\n0 4 5\n0 0 6\n",
        "3\n0 0 -3\n1 0 4\n2 1 -5\n",
        "a a {'weight': -1}\na b {'weight': 2}\n",
    ],
)
def test_a_qubo_is_not_taken_for_a_graph(text):
    assert "QUBO" in refusal("maxcut", write("g", text))


def test_a_graphs_loops_are_never_cut():
    assert read_edges(write("g", "0 1\n1 1\n1 2\n2 3\n")) == {
        frozenset(pair): 1 for pair in ("01", "12", "23")
    }
    similarities = "1 0.5 0 0\n0.5 1 0 0\n0 0 1 2\n0 0 2 1\n"
    assert read_edges(write("g", similarities)) == {frozenset("01"): 0.5, frozenset("23"): 2}
    weighted = nx.Graph([(0, 0, {"weight": 5}), (0, 1, {"weight": 2}), (1, 2, {"weight": -1})])
    with pytest.raises(qnag.InputError, match=r"QUBO.*--loops ignore"):
        qnag.maxcut(weighted)
    assert qnag.maxcut(weighted, loops="ignore").optimal_cut == 2


def terms_of(text):
    lines = [line.split(" ", 1) for line in str(qnag.Observable.parse(text)).splitlines()]
    return {"".join(factors): float(weight) for weight, *factors in lines if abs(float(weight)) > 1e-14}


@pytest.mark.parametrize("seed", range(10))
def test_observables(seed):
    random = np.random.default_rng(seed)
    count = 1 + seed
    operator = SparsePauliOp(
        random_pauli_list(4, count, seed=seed, phase=False), random.normal(size=count)
    ).simplify()
    words = [
        dict(sorted(zip(qubits, letters, strict=True))) for letters, qubits, _ in operator.to_sparse_list()
    ]
    weights = operator.coeffs.real
    expected = {
        " ".join(f"{p}{q}" for q, p in word.items()): w for word, w in zip(words, weights, strict=True)
    }
    factors = [qml.pauli.PauliWord(word).operation(wire_order=[0, 1]) for word in words]
    hamiltonian = qml.Hamiltonian(weights, factors)
    for text in [
        str(operator.to_list()),
        str(operator.to_sparse_list()),
        json.dumps([(label, w.real) for label, w in operator.to_list()], indent=1),
        str(hamiltonian),
        repr(hamiltonian),
        repr(qml.dot(operator.coeffs, factors)),
        str(hamiltonian.pauli_rep),
    ]:
        assert terms_of(text) == pytest.approx(expected), text
    square = qml.prod(hamiltonian, 2 * hamiltonian)
    assert terms_of(repr(square)) == pytest.approx(terms_of(str(square.simplify())))


@pytest.mark.parametrize(
    "text",
    [
        "0.500*X(q(0))*Z(q(3))-1.000*Y(q(1))+0.250*I",
        "0.250*I-Y(q(1))+(0.5+0j)*X(q(0))*Z(q(3))",
        "cirq.PauliSum(cirq.LinearDict({frozenset({(cirq.LineQubit(3), cirq.Z), (cirq.LineQubit(0), cirq.X)}): "
        "(0.5+0j), frozenset({(cirq.LineQubit(1), cirq.Y)}): (-1+0j), frozenset(): (0.25+0j)}))",
        "  (0.25) [I0]\n+ (0.5) [X0 Z3]\n+ (-1) [Y1]",
    ],
)
def test_cirqs_and_older_pennylanes_observables(text):
    assert terms_of(text) == {"X0 Z3": 0.5, "Y1": -1, "": 0.25}


def test_other_labels_and_endless_products_are_refused():
    for text, cause in [
        ("X('a')", "numbered"),
        ("1.0*X(q(0, 1))", "grid"),
        ("(X(0) + Z(1)) @ " * 40 + "I", "million"),
    ]:
        with pytest.raises(qnag.InputError, match=cause):
            qnag.Observable.parse(text)


def overlap(found, expected):
    return abs(np.vdot(found, expected))


@pytest.mark.parametrize("seed", range(10))
def test_qiskits_circuits_and_their_exports(seed):
    circuit = random_circuit(4, 6, max_operands=3, seed=seed)
    circuit.append(library.UGate(1, 2, 3).control(2, ctrl_state=1, annotated=False), [0, 1, 2])
    expected = Statevector(circuit).data
    for text in (qasm2.dumps(circuit.decompose()), qasm3.dumps(circuit)):
        with warnings.catch_warnings(action="ignore"):
            assert overlap(qnag.Circuit.from_qasm(text).state(), expected) == pytest.approx(1)
    exported = qnag.Circuit.from_qiskit(circuit).to_qasm()
    assert "@ U(" not in exported
    assert overlap(Statevector(qasm3.loads(exported)).data, expected) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_pennylanes_circuits(seed):
    random = np.random.default_rng(seed)
    amplitudes, weights = random.normal(size=8), random.normal(size=(1, 3, 3))

    @qml.qnode(qml.device("default.qubit", wires=3))
    def circuit():
        qml.AmplitudeEmbedding(amplitudes, range(3), normalize=True)
        qml.StronglyEntanglingLayers(weights, range(3))
        qml.SX(seed % 3)
        qml.GlobalPhase(0.3, wires=[0, 1])
        return qml.state()

    state = qnag.Circuit.from_qasm(qml.to_openqasm(circuit, wires=qml.wires.Wires(range(3)))()).state()
    assert overlap(state.reshape(2, 2, 2).T.ravel(), circuit()) == pytest.approx(1)


def matrix_of(call, qubits, start="OPENQASM 3;"):
    def column(index):
        flips = "".join(f"x q[{q}];" for q in range(qubits) if index >> q & 1)
        operands = ", ".join(f"q[{q}]" for q in range(qubits))
        return qnag.Circuit.from_qasm(f"{start} qreg q[{qubits}]; {flips} {call} {operands};").state()

    return np.transpose([column(index) for index in range(2**qubits)])


def turned(angle):
    """cos(angle) X + sin(angle) Y"""
    return np.array([[0, np.exp(-1j * angle)], [np.exp(1j * angle), 0]])


PHASE = np.exp(0.3j)


@pytest.mark.parametrize(
    ("call", "expected"),
    {
        "i": library.IGate(), "si": library.SdgGate(), "ti": library.TdgGate(), "v": library.SXGate(),
        "vi": library.SXdgGate(), "phaseshift(0.3)": library.PhaseGate(0.3), "prx(0.3, 0.5)": library.RGate(0.3, 0.5),
        "gpi(0.3)": turned(0.3), "gpi2(0.3)": library.RGate(np.pi / 2, 0.3), "cnot": library.CXGate(),
        "cv": library.CSXGate(), "cphaseshift(0.3)": library.CPhaseGate(0.3),
        "cphaseshift00(0.3)": np.diag([PHASE, 1, 1, 1]), "cphaseshift01(0.3)": np.diag([1, 1, PHASE, 1]),
        "cphaseshift10(0.3)": np.diag([1, PHASE, 1, 1]), "xx(0.3)": library.RXXGate(0.3),
        "yy(0.3)": library.RYYGate(0.3), "zz(0.3)": library.RZZGate(0.3), "xy(0.3)": library.XXPlusYYGate(-0.3),
        "iswap": library.iSwapGate(), "pswap(0.3)": np.diag([1, PHASE, PHASE, 1])[[0, 2, 1, 3]],
        "ecr": library.ECRGate(), "ccnot": library.CCXGate(),
        "ms(0.3, 0.5, 0.7)": expm(-0.35j * np.kron(turned(0.5), turned(0.3))),
        "Rz(0.3)": library.RZGate(0.3), "U1q(0.3, 0.5)": library.RGate(0.3, 0.5), "ZZ()": library.RZZGate(np.pi / 2),
        "RZZ(0.3)": library.RZZGate(0.3), "cs": library.CSGate(), "csdg": library.CSdgGate(),
        "Rxxyyzz(0.3, 0.5, 0.7)": expm(-0.5j * SparsePauliOp(["XX", "YY", "ZZ"], [0.3, 0.5, 0.7]).to_matrix()),
    }.items(),
)  # fmt: skip
def test_brakets_and_quantinuums_gates(call, expected):
    operator = Operator(expected)
    is_quantinuum = call[0].isupper() or call.startswith("cs")
    start = 'OPENQASM 2; include "hqslib1.inc";' if is_quantinuum else "#pragma braket result state_vector\n"
    assert np.allclose(matrix_of(call, operator.num_qubits, start), operator.data)


def principal_power(matrix, power):
    values, vectors = np.linalg.eig(matrix)
    phases = np.angle(values * np.exp(-1e-9j)) + 1e-9
    return vectors @ np.diag(np.exp(1j * power * phases)) @ np.linalg.inv(vectors)


@pytest.mark.parametrize(
    "gate", ["x", "y", "h", "sdg", "sx", "id", "rx(7.0)", "p(4.0)", "u(1, 2, 3)", "gpi(0.4)"]
)
def test_fractional_powers(gate):
    base = matrix_of(gate, 1)
    assert np.allclose(matrix_of(f"pow(0.3) @ {gate}", 1), principal_power(base, 0.3))
    nested = principal_power(np.linalg.matrix_power(base.conj().T, 3), -1.5)
    controlled = Operator(library.UnitaryGate(nested).control(1, annotated=True)).data
    assert np.allclose(matrix_of(f"pow(-1.5) @ ctrl @ pow(3) @ inv @ {gate}", 2), controlled)
    if gate in ("rx(7.0)", "p(4.0)"):
        text = f"input float t; qubit q; h q; pow(0.3) @ {gate[:-5]}(t) q;"
        expected = principal_power(base, 0.3) @ [1, 1] / np.sqrt(2)
        assert np.allclose(qnag.Circuit.from_qasm(text).state([float(gate[-4:-1])]), expected)


@pytest.mark.parametrize("seed", range(8))
def test_conditions_as_qiskit_writes_them(seed):
    random = np.random.default_rng(seed)
    circuit = QuantumCircuit(4, 4)
    circuit.h(range(3))
    circuit.measure(range(3), range(3))

    def condition(depth):
        """As Qiskit's expression, and as a function of the three bits."""
        if depth == 0:
            i, value = random.integers(3), int(random.integers(8))
            if random.random() < 0.5:
                return expr.lift(circuit.clbits[i]), lambda bits: bits >> i & 1
            return expr.not_equal(circuit.cregs[0], value), lambda bits: bits != value
        (a, a_holds), (b, b_holds) = condition(depth - 1), condition(depth - 1)
        return [
            (expr.logic_and(a, b), lambda bits: a_holds(bits) and b_holds(bits)),
            (expr.logic_or(a, b), lambda bits: a_holds(bits) or b_holds(bits)),
            (expr.logic_not(a), lambda bits: not a_holds(bits)),
        ][random.integers(3)]

    test, holds = condition(3)
    with circuit.if_test(test):
        circuit.x(3)
    circuit.measure(3, 3)
    read = qnag.Circuit.from_qasm(qasm3.dumps(circuit))
    openqasm3.parse(read.to_qasm())
    for each in (read, qnag.Circuit.from_qasm(read.to_qasm())):
        assert set(each.sample()) == {f"{bool(holds(bits)):d}{bits:03b}" for bits in range(8)}


def test_the_reference_parser_reads_any_name():
    names = [
        "θ₁",
        "θ1",
        "temp °C",
        "price €",
        "e\u0301",
        "x²",
        "",
        "a\nb",
        "1st",
        "end",
        "U",
        "💡",
        "中",
        "Ⅷ",
        "a·b",
        "٣",
    ]
    circuit = qnag.Circuit(1)
    for name in names:
        circuit.ry(name, 0)
    declared = [
        s.identifier.name
        for s in openqasm3.parse(circuit.to_qasm()).statements
        if hasattr(s, "io_identifier")
    ]
    assert len(set(declared)) == len(names)
    assert qnag.Circuit.from_qasm(circuit.to_qasm()).parameters == declared
