import csv
import io
from pathlib import Path

import numpy as np
import pytest
from command import EXAMPLES, IRIS, outside_case, refusal, result, run, write, write_table


def labels_of(path):
    return [row[-1] for row in csv.reader(Path(path).read_text().splitlines())][1:]


@pytest.mark.parametrize(
    ("name", "label", "least"),
    [
        ("iris", "species", 0.95),
        ("wine", "cultivar", 0.96),
        ("breast_cancer", None, 0.96),
        ("digits", "digit", 0.95),
    ],
)
def test_accuracy_with_defaults(name, label, least):
    found = result("train", EXAMPLES / f"{name}.csv", "--cv", 5, *(["--label", label] if label else []))
    assert found["cv_accuracy"] >= least
    assert np.trace(found["confusion"]) / found["rows"] == pytest.approx(found["cv_accuracy"])


def test_penguins():
    table = outside_case("tables/penguins.csv")
    assert "likely columns are 'species'" in refusal("train", table)
    found = result("train", table, "--label", "species", "--cv", 5)
    assert found["cv_accuracy"] >= 0.96
    assert (found["rows"], found["features"], found["filled_cells"]) == (344, 7, 19)


def test_a_checkerboard_that_no_line_separates():
    points = np.random.default_rng(0).uniform(0, 3, (600, 2))
    found = result(
        "train", write_table("t.csv", "aby", [[*p, int(p.astype(int).sum() % 2)] for p in points]), "--cv", 5
    )
    assert found["cv_accuracy"] >= 0.9
    assert found["baseline_accuracy"] < 0.65


@pytest.mark.slow
def test_many_classes():
    random = np.random.default_rng(0)
    rows = [
        [*(centre + random.normal(size=8)), f"c{k}"]
        for k, centre in enumerate(2.5 * random.normal(size=(26, 8)))
        for _ in range(30)
    ]
    found = result("train", write_table("t.csv", [*"abcdefgh", "kind"], rows), "--cv", 3)
    assert found["cv_accuracy"] >= found["baseline_accuracy"] - 0.03


@pytest.mark.parametrize("seed", range(6))
def test_rows_far_past_the_training_range_keep_their_class(seed):
    header, *rows = csv.reader((EXAMPLES / "breast_cancer.csv").read_text().splitlines())
    run("train", EXAMPLES / "breast_cancer.csv", "--out", "run", "--seed", seed)
    for scale in (3, 10, 1e6):
        far = [[float(x) * scale for x in row[:-1]] for row in rows if row[-1] == "malignant"]
        found = result("predict", "run", write_table("far.csv", header[:-1], far))
        assert set(found["predictions"]) == {"malignant"}
        assert found["clipped_rows"] == len(far)


@pytest.mark.parametrize(
    "flags",
    [[], ["--batch", 100, "--steps", 50], ["--qubits", 11, "--steps", 2], ["--shots", 20, "--steps", 5]],
)
def test_threads_change_no_byte_and_predict_repeats_the_run(flags):
    table = EXAMPLES / "wine.csv"
    found = [result("train", table, "--holdout", 0, "--threads", n, "--out", n, *flags) for n in (1, 2)]
    assert Path("1/model.json").read_bytes() == Path("2/model.json").read_bytes()
    header, *rows = csv.reader(io.StringIO(run("predict", "1/model.json", table).stdout))
    assert header == ["prediction", *found[0]["classes"]]
    assert (
        np.mean([row[0] == label for row, label in zip(rows, labels_of(table), strict=True)])
        == found[0]["train_accuracy"]
    )
    assert np.allclose([sum(map(float, row[1:])) for row in rows], 1)


def test_the_baseline_is_scikit_learns_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    x = np.loadtxt(IRIS, delimiter=",", skiprows=1, usecols=range(4))
    x = (x - x.mean(0)) / x.std(0)
    expected = LogisticRegression(tol=1e-10, max_iter=1000).fit(x, labels_of(IRIS)).predict_proba(x)
    run("train", "--model", "logistic", "--holdout", 0, "--out", "run")
    assert np.allclose(result("predict", "run", IRIS)["probabilities"], expected, atol=1e-5)


def test_a_large_table_switches_to_minibatches():
    x = np.random.default_rng(0).normal(size=(26000, 3)).round(3)
    found = result(
        "train", write_table("t.csv", "abcy", [[*row, int(row[0] * row[1] > 0)] for row in x.tolist()])
    )
    assert found["batch"] == 32
    assert found["test_accuracy"] > 0.97


def test_regression():
    x = np.random.default_rng(0).uniform(-2, 2, (300, 2))
    table = write_table("t.csv", "aby", np.column_stack([x, 1000 + 50 * np.sin(2 * x[:, 0]) * x[:, 1]]))
    assert "--regress" in refusal("train", table)
    found = result("train", table, "--regress", "--out", "run")
    assert found["test_r2"] > 0.95
    assert found["baseline_r2"] < 0.3
    assert result("predict", "run", table)["predictions"] == pytest.approx(
        1000 + 50 * np.sin(2 * x[:, 0]) * x[:, 1], abs=25
    )


@pytest.mark.parametrize(
    ("circuit", "least"), [("zz", 0.75), ("amplitude", 0.9), (EXAMPLES / "classifier.qasm", 0.93)]
)
def test_other_circuits(circuit, least):
    inputs = ["--inputs", "x*"] if isinstance(circuit, Path) else []
    found = result("train", "--circuit", circuit, *inputs, "--cv", 3, "--out", "run")
    assert found["cv_accuracy"] >= least
    assert (
        np.mean(np.array(result("predict", "run", IRIS)["predictions"]) == labels_of(IRIS))
        == found["train_accuracy"]
    )


def test_shots_and_noise():
    assert result("train", "--shots", 50, "--steps", 100, "--layers", 2)["train_accuracy"] > 0.85
    found = result(
        "train",
        "--noise",
        "depolarizing=0.02,readout=0.05",
        "--qubits",
        2,
        "--steps",
        25,
        "--holdout",
        0,
        "--out",
        "run",
    )
    assert found["train_accuracy"] > 0.9
    assert (
        result("predict", "run", IRIS)["probabilities"]
        != result("predict", "run", IRIS, "--noise", "readout=0")["probabilities"]
    )


def test_a_class_with_one_row_is_trained_on():
    table = write("t.csv", IRIS.read_text() + "9,9,9,9,rare\n")
    assert result("train", table, "--out", "run")["test_rows"] == 30
    assert result("predict", "run", table)["predictions"][-1] == "rare"
    assert result("train", table, "--cv", 5)["cv_accuracy"] > 0.9


def test_an_earlier_run_is_never_overwritten():
    assert [result("train", "--steps", 1)["out"] for _ in range(2)] == ["runs/iris-1", "runs/iris-2"]
    assert "never overwrites" in refusal("train", "--out", "runs/iris-1")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--qubits 50 --layers 40", "memory"),
        ("--qubits 0", "from 1"),
        ("--lr 0.1", "not used by 'auto-nag'"),
        ("--cv 1", "--cv is 1"),
        ("--holdout 1", "--holdout"),
        ("--seed -1", "whole number"),
        ("--optimizer sgd", "choose from"),
        ("--label kind", "columns are"),
        ("--optimizer lbfgs --batch 8", "exact gradients"),
        ("--optimizer natural-nag", "metric"),
        ("--init [1,2]", "115 parameters"),
        ("--noise loss=0.1", "depolarizing=P"),
        ("--bogus", "--bogus"),
    ],
)
def test_bad_flags_leave_nothing_behind(flags, cause):
    assert cause in refusal("train", *flags.split())
    assert not list(Path().glob("runs/*"))
