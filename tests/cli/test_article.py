"""The three programs of the article that qnag comes from, and `descend` in general."""

from pathlib import Path

import numpy as np
import pytest
from command import EXAMPLES, refusal, result

NAG = ["--optimizer", "nag", "--momentum", 0.9, "--steps", 10, "--trace"]
LEAST_SQUARES = ["train", "--model", "least-squares", "--holdout", 0]


def test_nag_on_a_parabola():
    found = result("descend", "x^2", "--init", "x=3", "--lr", 0.1, *NAG)
    steps = found["trajectory"]
    assert [step["point"][0] for step in steps[:4]] == pytest.approx([3, 2.4, 1.488, 0.53376], abs=1e-12)
    assert steps[2]["lookahead"] == pytest.approx([1.86], abs=1e-12)
    assert found["parameters"]["x"] == pytest.approx(-0.12131510948431123, abs=1e-12)
    assert all(step["value"] == step["point"][0] ** 2 for step in steps)


def test_the_parameter_on_a_qubit():
    trajectory = result("descend", "x^2", "--init", "x=2", "--lr", 0.1, "--readout", *NAG)["trajectory"]
    steps = [trajectory[k] for k in (1, 2, 3, 4, 5, 10)]
    points = [1.6, 0.992, 0.35584, -0.1733632, -0.519716864, -0.08087673965620756]
    exact = [-1, -0.984, 0.28832, 1, 1, 1]
    assert [step["point"][0] for step in steps] == pytest.approx(points, abs=1e-12)
    assert [step["readout_exact"] for step in steps] == pytest.approx(exact, abs=1e-12)
    for step, z in zip(steps, exact, strict=True):
        assert abs(step["readout"] - z) <= 4 * np.sqrt((1 - z * z) / 1000)


def test_iris_diverges_at_the_articles_rate():
    found = result(
        *LEAST_SQUARES, "--lr", 0.01, "--init", EXAMPLES / "iris_start.json", "--readout", *NAG, status=3
    )
    steps = found["trajectory"]
    weights = [steps[1]["point"][0], steps[2]["point"][0], steps[10]["point"][0], steps[10]["point"][11]]
    assert weights == pytest.approx([-0.24374827, 2.94848702, 188766.41, 112423.44], rel=1e-6)
    assert [step["readout_exact"] for step in steps[1:]] == pytest.approx(
        [0.632562, -0.900897] + [1, -1] * 4, rel=1e-6
    )
    assert (found["stop_reason"], found["train_accuracy"]) == ("diverged", pytest.approx(1 / 3))
    assert found["stable_lr"] == pytest.approx(0.0046657, rel=1e-4)
    assert sorted(path.name for path in Path(found["out"]).iterdir()) == [
        "history.csv",
        "report.html",
        "result.json",
    ]


def test_iris_converges_with_defaults():
    found = result(*LEAST_SQUARES)
    assert found["value"] == pytest.approx(50.172743, abs=1e-6)
    assert found["evaluations"] <= 40
    assert found["train_accuracy"] == 0.76


def test_lists_run_from_one_start_and_fail_only_if_all_diverge():
    runs = result(
        "descend", "x^2", "--optimizer", "gd,auto-nag", "--lr", "0.1,1.1", "--steps", 50, "--trace"
    )["runs"]
    assert [(run["optimizer"], run.get("lr"), run["stop_reason"] == "diverged") for run in runs] == [
        ("gd", 0.1, False),
        ("gd", 1.1, True),
        ("auto-nag", None, False),
    ]
    assert len({run["trajectory"][0]["point"][0] for run in runs}) == 1
    assert (
        result("descend", "x^2", "--optimizer", "gd", "--lr", "1e3,1e9", status=3)["runs"][0]["value"] is None
    )


def test_starts_find_the_deepest_dip():
    assert result("descend", "ripples")["value"] > 1
    found = result("descend", "ripples", "--starts", 60)
    assert found["value"] == pytest.approx(0, abs=1e-12)
    assert found["starts"]["worst"] > 1
    found = result("descend", "x^3 - x", "--starts", 8)
    assert (found["starts"]["best"], found["starts"]["diverged"] > 0) == (found["value"], True)


def test_formulas_that_cannot_be_minimized():
    assert "no minimum" in result("descend", "-x^2", status=3)["diagnosis"]
    assert "undefined" in refusal("descend", "log(x)", "--init", "x=-1")
    assert refusal("descend", "x^2 + sine(y)").splitlines()[1:] == ["  x^2 + sine(y)", "        ^"]
    assert "no value for 'y'" in refusal("descend", "x*y", "--init", "x=1")
