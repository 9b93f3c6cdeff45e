"""The choice of a penalty, weights, and what the finding says."""

import json
from pathlib import Path

import numpy as np
import pytest
from command import EXAMPLES, refusal, result, run, write_table
from scipy import stats


def parameters(*arguments):
    return json.loads(Path(result("train", *arguments)["out"], "model.json").read_text())["parameters"]


def noisy_table(rows=400):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 6))
    return write_table("t.csv", "abcdefy", np.column_stack([x, x[:, 0] + 2 * random.normal(size=rows)]))


def test_the_chosen_penalty_can_be_given():
    job = [noisy_table(), "--regress"]
    found = result("train", *job)
    assert found["penalty"] >= 9
    assert found["test_r2"] > found["baseline_r2"] - 0.03
    assert parameters(
        *job, "--penalty", found["penalty"], "--start-width", found["start_width"]
    ) == parameters(*job)
    light = result("train", *job, "--penalty", 0.1)
    assert "validation" not in light
    assert light["verdicts"]["baseline"] == "worse"
    assert "It is worse than" in light["finding"]


def test_held_out_rows_steer_nothing():
    x = np.random.default_rng(0).normal(size=(10, 2))
    first = parameters(write_table("t.csv", "ay", x), "--regress")
    unchanged = 0
    for row in range(len(x)):
        changed = x.copy()
        changed[row] += 50
        unchanged += parameters(write_table("t.csv", "ay", changed), "--regress") == first
    assert unchanged == 2  # the rows that are held out


def test_compared_optimizers_share_one_choice():
    runs = result("train", noisy_table(), "--regress", "--optimizer", "auto-nag,adam,nag")["runs"]
    assert len({(each["penalty"], each["classical_r2"]) for each in runs}) == 1


def test_shots_noise_and_width_do_not_enter_the_search():
    plain = result("train", "--steps", 4)["validation"]
    for flags in (["--shots", 10], ["--noise", "depolarizing=0.01"], ["--qubits", 10]):
        assert result("train", "--steps", 4, *flags)["validation"] == plain


def test_the_interval_is_wilsons_and_the_baselines_are_named():
    found = result("train", EXAMPLES / "breast_cancer.csv")
    right = int(np.trace(found["confusion"]))
    expected = stats.binomtest(right, found["test_rows"]).proportion_ci(method="wilson")
    assert found["accuracy_interval"] == pytest.approx(list(expected))
    assert found["constant_accuracy"] == pytest.approx(357 / 569, abs=0.01)
    assert found["classical_accuracy"] > 0.93
    assert found["classical_parameter_count"] == pytest.approx(found["parameter_count"], rel=0.03)
    assert found["verdicts"] == {"constant": "better", "baseline": "alike", "classical": "alike"}
    assert "cannot be told apart from logistic regression or the classical network" in found["finding"]
    assert found["recall"] == pytest.approx(np.diag(found["confusion"]) / np.sum(found["confusion"], 1))


def test_training_rows_support_no_verdict():
    found = result("train", "--holdout", 0)
    assert found["accuracy_interval"] is None and "verdicts" not in found
    assert "no rows held out" in found["finding"]


def test_the_interval_on_r2_covers_the_truth():
    covered = 0
    for seed in range(60):
        x, noise = np.random.default_rng(seed).normal(size=(2, 600))
        table = write_table("t.csv", "xy", np.column_stack([x, x + noise]))
        found = result("train", table, "--regress", "--model", "least-squares", "--seed", seed)
        low, high = found["r2_interval"]
        covered += low < 0.5 < high
        assert high - low < 0.45
    assert covered >= 53


@pytest.mark.parametrize("flags", [[], ["--batch", 32]])
def test_balance_finds_a_rare_class(flags):
    random = np.random.default_rng(0)
    rare = random.random(2000) < 0.05
    table = write_table(
        "t.csv",
        "ay",
        zip(random.normal(size=2000) + 1.3 * rare, np.where(rare, "rare", "usual"), strict=True),
    )
    assert result("train", table, *flags)["recall"][0] < 0.3
    found = result("train", table, "--balance", *flags)
    assert found["recall"][0] > 0.55
    assert found["test_accuracy"] == pytest.approx(np.mean(found["recall"]), abs=0.01)
    assert found["constant_accuracy"] == pytest.approx(0.5, abs=0.02)


def test_weights_are_scikit_learns():
    from sklearn.linear_model import LogisticRegression

    random = np.random.default_rng(0)
    x, weights = random.normal(size=(80, 1)), random.uniform(0.1, 3, 80)
    x = (x - x.mean()) / x.std()
    y = (x[:, 0] + random.normal(size=80) > 0) * 1
    table = write_table("t.csv", "xyw", zip(x[:, 0], y, 1000 * weights, strict=True))
    found = result("train", table, "--weight", "w", "--model", "logistic", "--holdout", 0, "--out", "run")
    # Two rows of weights under one penalty are, for two classes, one row under half of it.
    expected = LogisticRegression(C=2, tol=1e-10).fit(x, y, sample_weight=weights / weights.mean())
    assert np.allclose(result("predict", "run", table)["probabilities"], expected.predict_proba(x), atol=1e-5)
    assert found["train_accuracy"] == pytest.approx(expected.score(x, y, sample_weight=weights))


def test_a_weight_is_a_repeat_and_zero_is_no_row():
    random = np.random.default_rng(0)
    rows = [[*random.normal(size=2), "pq"[i % 2], i % 3] for i in range(45)]
    repeated = write_table("r.csv", "aby", [row[:3] for row in rows[::-1] for _ in range(row[3])])
    weighted = write_table("w.csv", "abyw", rows)
    assert parameters(weighted, "--weight", "w", "--holdout", 0) == parameters(repeated, "--holdout", 0)
    assert "15 rows with a weight of zero" in run("train", weighted, "--weight", "w").stdout
    for bad in (-1, ""):
        rows[4][3] = bad
        assert f"w.csv:6: '{bad}' in column 'w' is no weight" in refusal(
            "train", write_table("w.csv", "abyw", rows), "--weight", "w"
        )
