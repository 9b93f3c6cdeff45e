"""Other libraries' objects in place of files, and runs that must outlive them."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pennylane as qml
import pytest
from command import EXAMPLES, IRIS

import qnag


def stop_at(last):
    return lambda step: step.step >= last


def test_a_data_frame_trains_as_its_file_does():
    expected = qnag.train(IRIS, steps=20)
    found = qnag.train(pd.read_csv(IRIS), steps=20)
    assert (found.value, found.test_accuracy, found.columns) == (
        expected.value,
        expected.test_accuracy,
        expected.columns,
    )
    assert "5.1,3.5" not in Path(found.out, "report.html").read_text()


def test_a_frames_categories_stay_categories_and_its_columns_need_no_names():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({0: random.normal(size=90), 1: pd.Categorical(random.choice([10, 20, 30], 90))})
    frame[2] = np.where(frame[1] == 20, "yes", "no")
    found = qnag.train(frame, model="logistic")
    assert found.test_accuracy == 1 and found.columns == ["0", "1"]
    assert json.loads(Path(found.out, "model.json").read_text())["columns"][1]["categories"] == [
        "10",
        "20",
        "30",
    ]
    with pytest.raises(TypeError, match="data frame"):
        qnag.train(np.zeros((3, 3)))


def test_train_takes_a_circuit_and_resumes_with_no_file_but_its_checkpoint():
    circuit = qnag.Circuit(2).ry("x0", 0).ry("x1", 1).rz("x2", 0).rz("x3", 1).cx(0, 1).ry("w0", 0).ry("w1", 1)
    job = {"circuit": circuit, "inputs": "x*", "steps": 12, "penalty": 1}
    expected = qnag.train(pd.read_csv(IRIS), **job)
    assert qnag.train(pd.read_csv(IRIS), out="run", callback=stop_at(3), **job).stop_reason == "interrupted"
    assert qnag.resume("run").value == expected.value


def test_minimize_keeps_its_inputs_in_its_checkpoint():
    energy = qnag.Expectation(EXAMPLES / "h4.qasm", (EXAMPLES / "h4.txt").read_text())
    qnag.minimize(energy, out="run", callback=stop_at(2))
    assert all(path.is_file() for path in Path("run").iterdir())
    assert qnag.resume("run").value == pytest.approx(qnag.minimize(energy).value, abs=1e-12)


@pytest.mark.parametrize(
    "graph",
    [
        nx.petersen_graph(),
        nx.grid_2d_graph(2, 3),
        nx.Graph(
            [("a, b", 'say "c"', {"weight": 2.5}), ('say "c"', "A, B", {"weight": -1}), ("# d", "a, b")]
        ),
        nx.compose(nx.path_graph(2), nx.empty_graph(4)),
        nx.MultiGraph([(0, 1), (0, 1), (1, 2), (2, 0), (2, 2)]),
    ],
)
def test_maxcut_takes_a_networkx_graph(graph):
    found = qnag.maxcut(graph, steps=30)
    nodes = {str(node): node for node in graph}
    assert sorted(found.partition[0] + found.partition[1]) == sorted(nodes)
    assert found.best_cut == nx.cut_size(graph, [nodes[name] for name in found.partition[0]], weight="weight")


def test_a_graph_of_thousands_of_nodes_resumes_from_its_edges():
    """On a ring, one layer of QAOA cuts three quarters of the edges."""
    assert qnag.maxcut(nx.cycle_graph(2500), layers=1, out="run", callback=stop_at(1)).steps == 1
    assert Path("run/checkpoint.json").stat().st_size < 100_000
    assert qnag.resume("run").expected_cut == pytest.approx(1875)


def test_a_directed_graph_is_taken_as_its_matrix_is():
    for edges in ([(0, 1), (1, 2), (0, 2)], [(0, 1), (1, 0), (1, 2), (2, 1)]):
        assert qnag.maxcut(nx.DiGraph(edges), steps=1).optimal_cut == 2


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (nx.DiGraph([(0, 1), (1, 2), (2, 0)]), "graph: the matrix is not symmetric"),
        (nx.Graph([(1, "1")]), "two nodes are named"),
        (nx.Graph([(0, 1, {"weight": "heavy"})]), "between 0 and 1 has the weight 'heavy'"),
        (nx.Graph([(0, 1, {"weight": np.nan})]), "not a number"),
        (nx.Graph([(0, 1), (1, 1, {"weight": -1})]), "QUBO"),
        (nx.empty_graph(3), "no edge"),
    ],
)
def test_a_graph_that_has_no_cut_is_refused(graph, cause):
    with pytest.raises(qnag.InputError, match=cause):
        qnag.maxcut(graph)


def test_an_unknown_function_of_an_angle_is_named():
    with pytest.raises(qnag.InputError, match=r"no function .sine.*sin"):
        qnag.Circuit(1).parameter("t").apply("sine")


def test_a_qnode_becomes_a_circuit_of_its_arguments():
    observable = qml.Z(0) @ qml.X(2) + 0.5 * qml.Y(3)

    @qml.qnode(qml.device("default.qubit"))
    def energy(weights, x, time):
        qml.BasisState(np.array([1, 0]), [0, 1])
        qml.AngleEmbedding(x, [1, 2])
        qml.StronglyEntanglingLayers(weights, range(4))
        qml.DoubleExcitation(2 * time - x[0], range(4))
        qml.ctrl(qml.adjoint(qml.Rot)(time, 0.3, x[1], 2), 0, control_values=[0])
        qml.PauliRot(time / 3, "XYZ", [3, 0, 1])
        return qml.expval(observable)

    random = np.random.default_rng(0)
    arguments = [qml.numpy.array(random.uniform(-2, 2, shape)) for shape in [(2, 4, 3), 2, ()]]
    circuit = qnag.Circuit.from_pennylane(energy, *arguments)
    assert circuit.parameters[:2] + circuit.parameters[-2:] == [
        "weights_0_0_0",
        "weights_0_0_1",
        "x_1",
        "time",
    ]
    value, gradient = qnag.Expectation(circuit, observable).value_and_gradient(
        np.hstack([a.ravel() for a in arguments])
    )
    assert value == pytest.approx(float(energy(*arguments)), abs=1e-12)
    np.testing.assert_allclose(
        gradient, np.hstack([g.ravel() for g in qml.grad(energy)(*arguments)]), atol=1e-12
    )
    tape = qml.workflow.construct_tape(energy)(*arguments)
    assert qnag.Expectation(tape, observable)() == pytest.approx(value, abs=1e-12)


def test_a_function_that_cannot_be_a_circuit_is_refused():
    with pytest.raises(qnag.InputError, match="whole numbers"):
        qnag.Circuit.from_pennylane(lambda t: qml.RX(t, "a"), 0.1)
    with pytest.raises(qnag.InputError, match="as numbers"):
        qnag.Circuit.from_pennylane(lambda t: qml.RX(np.sin(t), 0), 0.1)
    with pytest.raises(qnag.InputError, match="measure"):
        qnag.Circuit.from_pennylane(lambda: qml.measure(0))


def test_a_jobs_help_describes_its_keywords():
    assert "shot_budget: Stop before" in qnag.minimize.__doc__ and "cv: Score by" in qnag.train.__doc__
