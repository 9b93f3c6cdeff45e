"""eval, sample, export, minimize and maxcut."""

import json
import math
from pathlib import Path

import pytest
from command import EXAMPLES, H2, ROOT, case_files, outside_case, refusal, result, run, write

CASES = sorted(path.name for path in (ROOT / "tests/cases").iterdir() if path.is_dir())


def evaluate(qasm, observable, *flags):
    return result("eval", write("c.qasm", qasm), write("o.txt", observable), *flags)


@pytest.mark.parametrize("name", CASES)
def test_reference_values_and_gradients(name):
    circuit, observable, point = case_files(name)
    expected = json.loads(point.read_text())
    found = result("eval", circuit, observable, "--at", point, "--gradient")
    assert found["value"] == pytest.approx(expected["value"], abs=1e-8)
    assert found["gradient"] == pytest.approx(expected["gradient"], abs=1e-8)


@pytest.mark.slow
def test_qasmbench():
    folder = outside_case("qasmbench")
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if "invalid" in expected:
            assert f"{name}:{expected['invalid'].split()[1].split(',')[0]}:" in refusal(
                "sample", folder / name
            )
        elif "z" in expected:
            for letter in "zx":
                found = [
                    result("eval", folder / name, write("o.txt", f"{letter}{q}"))["value"]
                    for q in range(expected["qubits"])
                ]
                assert found == pytest.approx(expected[letter], abs=1e-8), name
        else:
            counts = result("sample", folder / name, "--shots", 10**6)["counts"]
            frequencies = expected["frequencies"]
            assert (
                max(
                    abs(counts.get(key, 0) / 1e6 - frequencies.get(key, 0)) for key in {*counts, *frequencies}
                )
                < 0.007
            ), name


@pytest.mark.parametrize("name", ["h2", "h4", "lih"])
def test_molecules_reach_chemical_accuracy(name):
    circuit, observable, expected = case_files(name)
    fci = json.loads(expected.read_text())["fci_energy"]
    found = result("minimize", circuit, observable)
    assert -1e-9 < found["value"] - fci < 1.6e-3
    assert found["ground_energy"] == pytest.approx(fci, abs=1e-8)


def test_h2_from_shots():
    runs = [result("minimize", *H2, "--shots", "auto", "--seed", seed) for seed in range(20)]
    assert sum(found["exact_value"] - found["ground_energy"] < 1.6e-3 for found in runs) >= 18
    found = result("minimize", *H2, "--shots", 100, "--shot-budget", 50000)
    assert found["stop_reason"] == "shot_limit"
    assert 45000 < found["total_shots"] <= 50000


@pytest.mark.parametrize("optimizer", ["auto-nag", "natural-nag"])
def test_a_start_with_no_slope_is_left(optimizer):
    chain = write("h.txt", "".join(f"1 {p}{q} {p}{q + 1}\n" for q in range(3) for p in "XYZ"))
    found = result("minimize", chain, "--init", "zeros", "--optimizer", optimizer)
    assert found["value"] == pytest.approx(-3 - 2 * math.sqrt(3), abs=1e-3)


RING = [(i, (i + 1) % 8) for i in range(8)]
HEAWOOD = [(i, (i + 1) % 14) for i in range(14)] + [(i, (i + 5) % 14) for i in range(0, 14, 2)]


@pytest.mark.parametrize(
    ("edges", "layers", "share"),
    [(RING, 1, 0.75), (RING, 2, 5 / 6), (HEAWOOD, 1, 0.69245), (HEAWOOD, 2, 0.75591)],
)
def test_qaoa_reaches_the_known_optima(edges, layers, share):
    found = result("maxcut", write("g.txt", "".join(f"{a} {b}\n" for a, b in edges)), "--layers", layers)
    assert found["expected_cut"] / len(edges) == pytest.approx(share, abs=1e-5)
    assert found["optimal_cut"] == len(edges)


def test_a_star_loses_its_centre():
    found = result("maxcut", write("g.txt", "".join(f"leaf{i} hub {1000 * (i + 1)}\n" for i in range(5))))
    assert ["hub"] in found["partition"]
    assert found["best_cut"] == found["optimal_cut"] == 15000


@pytest.mark.parametrize(
    ("qasm", "observable", "at", "slope"),
    [
        ("qubit q; rx(t) q; rx(t) q;", "Z0", "t=0.3", -1.129285),
        ("qubit[2] q; h q[0]; crx(t) q[0], q[1];", "X0", "t=pi/4", -0.191342),
        ("qubit q; rx(1/t**2) q;", "Z0", "t=2", 0.061851),
    ],
)
def test_gradients_that_other_tools_get_wrong(qasm, observable, at, slope):
    for method, tolerance in [([], 1e-6), (["--shots", "1e12"], 1e-5), (["--noise", "damping=1e-12"], 1e-6)]:
        found = evaluate("input float t;" + qasm, observable, "--at", at, "--gradient", *method)
        assert found["gradient"]["t"] == pytest.approx(slope, abs=tolerance)


def test_bit_order_and_registers():
    qasm = "qubit[3] q; ry(pi/2) q[0]; ry(pi/4) q[1]; ry(pi/8) q[2];"
    assert [evaluate(qasm, z)["value"] for z in ("Z0", "Z2")] == pytest.approx([0, 0.923880], abs=1e-6)
    qasm = "OPENQASM 2.0; qreg q[2]; creg c[2]; creg meas[2]; x q[0]; measure q -> meas;"
    assert result("sample", write("c.qasm", qasm), "--shots", 5)["counts"] == {"01 00": 5}


def test_parameters_keep_their_names_and_order():
    names = [f"θ{i}" for i in range(12)]
    qasm = (
        "".join(f"input float {name};" for name in names)
        + "qubit[12] q;"
        + "".join(f"ry({n}) q[{i}];" for i, n in enumerate(names))
    )
    files = write("c.qasm", qasm), write("o.txt", "Z10\n2 X2")
    found = result("minimize", *files, "--out", "run")
    assert list(found["parameters"]) == names
    assert result("eval", "run/circuit.qasm", "run/observable.txt", "--at", "run/result.json")[
        "value"
    ] == pytest.approx(found["value"], abs=1e-14)
    assert evaluate(run("export", "run").stdout, "Z10\n2 X2")["value"] == pytest.approx(-3)


def test_a_wide_noisy_circuit_with_and_without_shots():
    qasm = "qubit[14] q; x q;"
    total = "\n".join(f"Z{q}" for q in range(14))
    found = evaluate(qasm, total, "--noise", "depolarizing=0.01,damping=0.02", "--shots", 4000)
    assert evaluate(qasm, total, "--noise", "depolarizing=0.01,damping=0.02")["value"] == pytest.approx(
        14 * (0.02 - 0.98 * 0.99)
    )
    assert abs(found["value"] - 14 * (0.02 - 0.98 * 0.99)) < 4 * found["std_error"]


def test_includes_and_mid_circuit_measurements():
    Path("lib").mkdir()
    write("lib/flip.inc", "gate flip a { x a; }\r\n")
    assert (
        evaluate('include "lib/flip.inc"; qubit q; bit c; reset q; flip q; c = measure q;', "Z0")["value"]
        == -1
    )
    received = result("eval", EXAMPLES / "teleport.qasm", write("o.txt", "Z2"))
    assert received["value"] == pytest.approx(1 - 2 * 0.25)
    assert "not Hermitian" in refusal("eval", "c.qasm", write("o.txt", "0.5j X0"))


@pytest.mark.parametrize(
    ("qasm", "cause"),
    [
        ("gate g a { g a; } qubit q;", "recursive"),
        (
            "gate g0 a { x a; }"
            + "".join(f"gate g{i + 1} a {{ g{i} a; g{i} a; }}" for i in range(40))
            + "qubit q; g40 q;",
            "the limit is",
        ),
        ("qubit q; rx(" + "(" * 100000 + "1" + ")" * 100000 + ") q;", "nests more than"),
        (
            "qubit[60] q; h q; for k in [0:39] { for i in [59:-1:1] { cx q[i], q[i - 1]; ry(1) q[i - 1]; } }",
            "memory",
        ),
        ('include "c.qasm";', "includes itself"),
    ],
    ids=range(5),
)
def test_limits(qasm, cause):
    assert cause in refusal("eval", write("c.qasm", qasm), write("o.txt", "Z0"))
    assert cause in refusal("sample", "c.qasm")


def test_readout_error_shrinks_each_term_by_its_weight():
    for method, tolerance in [
        ([], 1e-12),
        (["--noise", "damping=1e-14,readout=0.1"], 1e-12),
        (["--shots", "1e10"], 1e-4),
    ]:
        noise = [] if "--noise" in method else ["--noise", "readout=0.1"]
        assert evaluate("qubit[2] q; x q[0];", "2 Z0 Z1\nZ1\n3", *noise, *method)["value"] == pytest.approx(
            3 - 2 * 0.64 + 0.8, abs=tolerance
        )


def test_each_measurement_of_a_qubit_has_its_own_readout_error():
    circuit = write("c.qasm", "qubit q; bit[3] c; x q;" + "".join(f"c[{i}] = measure q;" for i in range(3)))
    counts = result("sample", circuit, "--shots", 10**8, "--noise", "readout=0.1")["counts"]
    assert len(counts) == 8
    for bits, count in counts.items():
        assert count / 10**8 == pytest.approx(0.1 ** bits.count("0") * 0.9 ** bits.count("1"), abs=3e-4)


def test_the_first_to_reach_the_same_minimum_wins():
    found = result("descend", "bowl", "--optimizer", "gd,momentum,nag")
    assert "reached the same minimum, and nag got there first" in found["finding"]
    assert found["runs"][found["best_run"]]["steps"] == min(each["steps"] for each in found["runs"])
    assert "ended lowest" in result("descend", "bowl", "--optimizer", "gd,nag", "--steps", 5)["finding"]
