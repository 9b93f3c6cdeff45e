"""What surrounds the training: reference energies, samples, defaults and the progress bar."""

import gc
import itertools
import json
import os
import pickle
import pty
import re
import subprocess
import time
from pathlib import Path

import networkx
import numpy as np
import pytest
from command import EXAMPLES, H2, QNAG, result, write
from qiskit.quantum_info import SparsePauliOp

import qnag


def ring_energy(terms, qubits=5):
    circuit = qnag.Circuit(qubits)
    for q in range(qubits):
        circuit.ry(f"a{q}", q).cx(q, (q + 1) % qubits)
    return qnag.Expectation(circuit, terms)


def random_terms(seed, letters, qubits=5):
    random = np.random.default_rng(seed)
    labels = ["".join(random.choice(list(letters), qubits)) for _ in range(12)]
    return SparsePauliOp(labels, random.normal(size=12))


@pytest.mark.parametrize("letters", ["IZ", "IXZ", "IXYZ"])
@pytest.mark.parametrize("qubits", [2, 5, 9])
def test_the_ground_energy_is_found_after_its_objective_is_gone(letters, qubits):
    terms = random_terms(qubits, letters, qubits)
    found = qnag.minimize(ring_energy(terms, qubits), steps=3)
    gc.collect()
    assert found.ground_energy == pytest.approx(np.linalg.eigvalsh(terms.to_matrix())[0], abs=1e-8)
    assert "above" in found.finding


def test_a_real_hamiltonian_may_have_pairs_of_y():
    bonds = [(2 * letter, [q, q + 1], 1) for q in range(8) for letter in "XYZ"]
    terms = SparsePauliOp.from_sparse_list(bonds, 9)
    found = qnag.minimize(ring_energy(terms, 9), steps=1)
    assert found.ground_energy == pytest.approx(np.linalg.eigvalsh(terms.to_matrix())[0], abs=1e-8)


@pytest.mark.parametrize("read", [dict, lambda found: dict(pickle.loads(pickle.dumps(found)))])
@pytest.mark.parametrize("is_molecule", [False, True])
def test_a_result_in_memory_has_the_keys_of_one_in_a_folder(read, is_molecule):
    objective = (
        qnag.Molecule.from_fcidump(EXAMPLES / "n2.fcidump") if is_molecule else ring_energy("Z0 X1\nX2")
    )
    stored, late = dict(qnag.minimize(objective, out="run")), read(qnag.minimize(objective))
    assert late["reachable_energy"] < 0
    for key in stored.keys() - {"seconds", "out"}:
        assert late[key] == stored[key], key


def test_a_run_that_a_callback_stops_has_its_references():
    found = qnag.minimize(ring_energy("Z0 X1\nX2"), callback=lambda step: step.step > 1)
    assert found.ground_energy == pytest.approx(-2)


def test_a_late_report_has_its_panels():
    qnag.minimize(ring_energy("Z0 X1\nX2")).write_report("report.html")
    assert '"floor":' in Path("report.html").read_text(encoding="utf-8")


def test_no_reference_changes_nothing_else():
    usual, quick = result("minimize", *H2), result("minimize", *H2, "--reference", "no")
    assert usual.keys() - quick.keys() == {"ground_energy", "reachable_energy"}
    assert (quick["value"], quick["parameters"]) == (usual["value"], usual["parameters"])
    for no in ("no", False):
        assert "ground_energy" not in qnag.minimize(ring_energy("Z0"), reference=no)


@pytest.mark.parametrize("seed", range(12))
def test_the_optimal_cut_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    graph = networkx.complete_graph(2 + seed)
    for _, _, edge in graph.edges(data=True):
        edge["weight"] = random.choice([1.0, -1.0, random.normal()])
    cuts = [
        sum(weight for a, b, weight in graph.edges(data="weight") if sides[a] != sides[b])
        for sides in itertools.product([0, 1], repeat=len(graph))
    ]
    assert qnag.maxcut(graph, layers=1, steps=0).optimal_cut == pytest.approx(max(cuts), abs=1e-12)


def test_counts_keep_their_registers_across_a_word():
    ones = {0, 29, 30, 63, 64, 69}
    lines = ["qubit[70] q; bit[30] a; bit[40] b;", *(f"x q[{q}];" for q in ones), "h q[65];"]
    lines += [f"a[{q}] = measure q[{q}];" for q in range(30)]
    lines += [f"b[{q}] = measure q[{30 + q}];" for q in range(40)]
    counts = qnag.Circuit.from_qasm("\n".join(lines)).sample(shots=100)
    keys = ["".join("01"[q in ones | more] for q in range(69, -1, -1)) for more in (set(), {65})]
    assert list(counts) == [f"{key[:40]} {key[40:]}" for key in keys]
    assert sum(counts.values()) == 100


@pytest.mark.parametrize(("qubits", "layers"), [(20, 8), (21, 4), (33, 4)])
def test_a_wide_ansatz_has_fewer_layers(qubits, layers):
    found = result("minimize", write("h.txt", f"Z{qubits - 1}"), "--steps", 0)
    assert len(found["parameters"]) == 2 * qubits * (layers + 1)


def test_thirty_nodes_get_the_layers_that_run_quickly():
    found = qnag.maxcut(networkx.random_regular_graph(3, 30, seed=0), steps=1)
    assert found.method == "light-cone" and len(found.parameters) == 4


def test_counts_weigh_the_time_to_list_a_subspace():
    circuit = qnag.Circuit(40)
    for qubit in range(0, 40, 10):
        circuit.x(qubit)
    for layer in range(8):
        for qubit in range(layer % 2, 39, 2):
            circuit.excite(0.7, [qubit], [qubit + 1])
    path = write("givens.qasm", circuit.to_qasm())
    assert result("sample", path, "--shots", 100)["method"] == "trajectories"


def test_shots_share_one_state_through_resets_that_are_certain():
    step = "".join(
        f"ry(0.3) q[{q}]; ccx q[{q}], q[{q + 1}], q[14]; cz q[14], q[{(q + 5) % 14}]; "
        f"ccx q[{q}], q[{q + 1}], q[14]; reset q[14]; "
        for q in range(13)
    )
    path = write("ancilla.qasm", f'include "stdgates.inc"; qubit[15] q; h q[0:13]; {3 * step}')
    assert result("sample", path, "--shots", 100)["method"] == "state-vector"


def test_a_graph_with_no_exact_method_gets_one_layer_for_its_shots():
    assert len(qnag.maxcut(networkx.star_graph(40), shots=10, steps=0).parameters) == 2


def test_the_bar_moves_during_the_first_evaluation(capsys):
    seen = []

    def waits_for_the_bar(x):
        while not any("a step" in text for text in seen):
            time.sleep(0.05)
            seen.append(capsys.readouterr().err)
        return x @ x, 2 * x

    assert qnag.minimize(waits_for_the_bar, [1.0], jac=True, progress=True).value < 1e-9
    assert re.search(r"training \[\.+\] over [\d.]+ m?s a step, perhaps .* left", "".join(seen))


def test_a_terminal_shows_the_time_left():
    reader, terminal = pty.openpty()
    terms = write("h.txt", "".join(f"Z{q} Z{q + 1}\nX{q}\n" for q in range(17)))
    words = [QNAG, "minimize", terms, "--optimizer", "gd", "--lr", "1e-6", "--steps", "1000000"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=terminal) as job:
        os.close(terminal)
        shown = ""
        while "value" not in shown:
            shown += os.read(reader, 1000).decode()
        job.kill()
    os.close(reader)
    assert re.search(r"training \[[#.]+\] [\d.]+ m?s a step, up to [\d.]+ \w+ left", shown)


@pytest.mark.parametrize(("asked", "threads"), [("3", "3 threads"), ("1,4", "1 thread")])
def test_omp_num_threads_sets_the_threads(asked, threads):
    listed = subprocess.check_output([QNAG, "devices", "--json"], env=os.environ | {"OMP_NUM_THREADS": asked})
    assert json.loads(listed)["devices"][0]["name"] == threads
