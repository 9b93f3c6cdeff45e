import numpy as np
import pandas as pd
import pytest
from command import IRIS, result, run
from hard_tables import CLASSIFICATION, REGRESSION
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from qnag import QuantumClassifier, QuantumRegressor


@pytest.mark.parametrize("estimator", [QuantumClassifier(), QuantumRegressor()])
def test_scikit_learns_own_checks(estimator):
    assert sum(check["status"] == "passed" for check in check_estimator(estimator)) > 40


@pytest.mark.slow
def test_grid_search_in_two_processes():
    frame = pd.read_csv(IRIS)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), QuantumClassifier()),
        {"quantumclassifier__layers": [1, 2]},
        cv=3,
        n_jobs=2,
    )
    assert search.fit(frame.iloc[:, :4], frame.species).best_score_ > 0.93


def test_models_pass_between_python_and_the_command():
    frame = pd.read_csv(IRIS).assign(colour=np.resize(["red", "blue", None], 150))
    frame.iloc[3, 0] = np.nan
    frame.to_csv("t.csv", index=False)
    features = frame.drop(columns="species")
    run("train", "t.csv", "--label", "species", "--holdout", 0, "--out", "run")
    expected = result("predict", "run", "t.csv")["probabilities"]
    assert np.array_equal(QuantumClassifier.load("run").predict_proba(frame.iloc[:, ::-1]), expected)
    QuantumClassifier().fit(features, frame.species).save("model.json")
    assert result("predict", "model.json", "t.csv")["probabilities"] == expected


@pytest.mark.parametrize("name", REGRESSION | CLASSIFICATION)
@pytest.mark.slow
def test_hard_tables_beside_a_linear_model(name):
    regression = name in REGRESSION
    gaps = []
    for seed in range(3):
        x, y = (REGRESSION | CLASSIFICATION)[name](seed)
        x = pd.DataFrame(x)
        train, test = train_test_split(
            np.arange(len(y)), random_state=seed, stratify=None if regression else y
        )
        linear = make_pipeline(StandardScaler(), RidgeCV() if regression else LogisticRegression())
        scores = [
            model.fit(table.iloc[train], y[train]).score(table.iloc[test], y[test])
            for model, table in [
                (QuantumRegressor() if regression else QuantumClassifier(), x),
                (linear, pd.get_dummies(x)),
            ]
        ]
        gaps.append(scores[0] - scores[1])
    assert np.mean(gaps) > {"sin 8x": 0.9, "Friedman 1, 50 columns": 0.15}.get(name, -0.02)


def test_a_model_that_overfits_more_with_each_step_does_not_end_the_search():
    random = np.random.default_rng(0)
    x = random.normal(size=(1500, 10))
    y = 0.3 * x[:, 0] + random.exponential(size=1500) * (random.random(1500) < 0.25)
    assert QuantumRegressor().fit(x[:400], y[:400]).score(x[400:], y[400:]) > 0.05


def test_numbers_and_dates_in_any_dtype():
    numbers = pd.Series(np.random.default_rng(0).uniform(0, 400, 90).round() + 0.5).mask(
        np.arange(90) % 9 == 0
    )
    days = pd.to_datetime(numbers, unit="D")
    y = numbers > 200

    def probabilities(column):
        frame = pd.DataFrame({"x": column})
        return QuantumClassifier(steps=10).fit(frame, y).predict_proba(frame)

    expected = probabilities(numbers)
    for column in (
        numbers.astype(object),
        numbers.astype("Float64").astype(object),
        numbers.astype(str).fillna("-"),
        days,
        days.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        days.dt.strftime("%d %b %Y %H:%M"),
        days - pd.Timestamp(0),
    ):
        assert np.array_equal(probabilities(column), expected)


@pytest.mark.parametrize("classes", [[3, 10], [0.0, 1.0], [False, True], ["1", "2"], [2**62, 2**62 + 1]])
def test_a_saved_model_keeps_its_classes_and_reads_its_frames_csv(classes):
    kind = np.arange(60) % 2
    frame = pd.DataFrame(
        {
            "flag": kind == 1,
            "level": pd.Categorical(kind + 1.0),
            "region": np.array(["NA", "null"])[kind],
            "day": pd.to_datetime(np.arange(60), unit="D"),
        }
    )
    y = np.array(classes)[kind]
    model = QuantumClassifier(steps=20).fit(frame, y)
    model.save("model.json")
    loaded = QuantumClassifier.load("model.json").predict(frame)
    assert [(label, type(label)) for label in loaded.tolist()] == [
        (label, type(label)) for label in y.tolist()
    ]
    frame.to_csv("t.csv", index=False)
    assert np.array_equal(
        result("predict", "model.json", "t.csv")["probabilities"], model.predict_proba(frame)
    )


def test_class_weights_scores_and_the_loss_curve():
    random = np.random.default_rng(0)
    y = (random.random(600) < 0.1) * 1
    x = random.normal(size=(600, 2)) + y[:, None]
    plain = QuantumClassifier().fit(x, y)
    assert np.allclose(1 / (1 + np.exp(-plain.decision_function(x))), plain.predict_proba(x)[:, 1])
    assert plain.loss_curve_[0] > plain.loss_curve_[-1] == plain.result_["value"]
    weighted = QuantumClassifier(class_weight={1: 9}).fit(x, y)
    by_rows = QuantumClassifier().fit(x, y, sample_weight=1 + 8 * y)
    assert np.array_equal(weighted.predict_proba(x), by_rows.predict_proba(x))
    for model in (weighted, QuantumClassifier(class_weight="balanced").fit(x, y)):
        assert model.predict(x[y == 1]).mean() > plain.predict(x[y == 1]).mean() + 0.3
