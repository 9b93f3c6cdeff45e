"""Circuits far wider than a state can be, and the choice of a method."""

import math
from pathlib import Path

import numpy as np
import pytest
from command import H2, IRIS, refusal, result, run, write


def brickwork(qubits):
    lines = ["input float a; input float b;", f"qubit[{qubits}] q;", "ry(a) q;"]
    for start in (0, 1):
        lines += [f"cx q[{q}], q[{q + 1}];" for q in range(start, qubits - 1, 2)]
        lines.append("rx(b) q; rz(0.3) q;")
    return write(f"brick{qubits}.qasm", "\n".join(lines))


@pytest.mark.parametrize("options", [[], ["--noise", "depolarizing2=0.02,damping=0.01,readout=0.03"]])
def test_one_term_of_a_shallow_wide_circuit(options):
    flags = ["--at", "a=0.7,b=0.4", "--gradient", *options]
    wide = result("eval", brickwork(200), write("wide.txt", "Z104 X105"), *flags)
    # The second term is in every gate's way, so this one is simulated whole.
    everywhere = "0 " + " ".join(f"X{q}" for q in range(10))
    whole = result("eval", brickwork(10), write("whole.txt", f"Z4 X5\n{everywhere}"), *flags)
    assert wide["value"] == pytest.approx(whole["value"], abs=1e-12) and abs(wide["value"]) > 0.01
    assert wide["gradient"] == pytest.approx(whole["gradient"], abs=1e-12)
    assert wide["method"] == ("density-matrix" if options else "state-vector")


def test_minimize_on_a_wide_device_reports_and_exports():
    circuit = write("c.qasm", "input float t; qubit[127] q; ry(t) q[120]; cx q[120], q[64];")
    found = result("minimize", circuit, write("h.txt", "Z64 + Z3 + X120 X64"), "--out", "run")
    assert found["value"] == pytest.approx(1 - math.sqrt(2)) and found["qubits"] == 127
    assert "cx q[120], q[64];" in run("export", "run").stdout
    page = Path("run/report.html").read_text()
    assert '"wires":[64,120]' in page and '"state_qubits":[64,120]' in page
    assert result("minimize", circuit, "h.txt", "--optimizer", "natural-nag")["value"] == pytest.approx(
        found["value"]
    )


def test_idle_qubits_are_read_as_a_device_reads_them():
    circuit = write("c.qasm", "qubit[300] q; x q[7];")
    counts = result("sample", circuit, "--shots", 2000, "--noise", "readout=0.1")["counts"]
    ones = sum(count * (np.array(list(key[::-1])) == "1") for key, count in counts.items()) / 2000
    assert abs(ones[7] - 0.9) < 0.03 and np.abs(np.delete(ones, 7) - 0.1).max() < 0.035
    assert len(counts) == 2000  # each has errors of its own
    total = write("h.txt", "\n".join(f"Z{q} + X{q}" for q in range(300)))
    assert result("eval", circuit, total, "--noise", "readout=0.1")["value"] == pytest.approx(298 * 0.8)


def test_a_wide_dynamic_circuit():
    text = """qubit[500] q; bit[4] c; h q[499]; h q[20]; cx q[20], q[21]; reset q[21]; c[3] = measure q[9];
        c[0] = measure q[499]; if (c[0]) { h q[5]; x q[300]; } else { x q[70]; } if (c[3]) x q[70];
        c[1] = measure q[300]; c[2] = measure q[70];"""
    found = result("sample", write("c.qasm", text))
    assert set(found["counts"]) == {"0011", "0100"}


def test_the_limit_on_width():
    assert "the limit is 100000" in refusal("sample", write("c.qasm", "qubit[100001] q;"))
    assert "99999" in refusal("minimize", write("h.txt", "Z100000"))
    assert "at most a million" in refusal("minimize", write("h.txt", "Z99999"), "--layers", 1000)
    message = refusal(
        "sample",
        write("c.qasm", "qubit[100] q; h q; for i in [1:99] { for j in [0:i - 1] { cz q[i], q[j]; } }"),
    )
    assert (
        "100 qubits" in message and "across a cut" in message and "density-matrix takes at most 12" in message
    )


def test_a_named_method_runs_or_says_why_not():
    at = [*H2, "--at", "random"]
    exact = result("eval", *at)
    assert result("eval", *at, "--method", "density-matrix") == pytest.approx(
        exact | {"method": "density-matrix"}
    )
    sampled = result("eval", *at, "--method", "trajectories")
    assert abs(sampled["value"] - exact["value"]) < 5 * sampled["std_error"]
    assert (
        "Method trajectories on 4 qubits" in run("eval", *at, "--method", "trajectories", "--explain").stderr
    )
    assert "cannot hold noise" in refusal("eval", *at, "--method", "state-vector", "--noise", "damping=0.1")
    assert "one of auto, state-vector" in refusal("eval", *at, "--method", "magic")
    trained = result(
        "train", IRIS, "--penalty", 1, "--steps", 3, "--method", "density-matrix", "--out", "run"
    )
    assert trained["method"] == "density-matrix"
    assert result("predict", "run", IRIS)["method"] == "state-vector"


def test_a_model_for_a_wide_device_equals_the_narrow_one():
    def trained(width, places):
        inputs = "".join(f"input float x{i}; input float w{i};" for i in range(4))
        turns = "".join(
            f"ry(3 * x{i}) q[{q}]; cx q[{q}], q[{places[i - 1]}]; ry(w{i}) q[{q}];"
            for i, q in enumerate(places)
        )
        circuit = write("c.qasm", f"{inputs} qubit[{width}] q; {turns}")
        return result("train", IRIS, "--circuit", circuit, "--inputs", "x*", "--penalty", 1)

    wide, narrow = trained(127, [3, 64, 65, 126]), trained(4, [0, 1, 2, 3])
    assert wide["parameter_count"] == narrow["parameter_count"]
    assert wide["value"] == pytest.approx(narrow["value"], abs=1e-12)
