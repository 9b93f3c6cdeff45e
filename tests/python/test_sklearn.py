import numpy as np
import pandas as pd
import pytest
from command import IRIS, result, run
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from qnag import QuantumClassifier, QuantumRegressor


@pytest.mark.parametrize("estimator", [QuantumClassifier(), QuantumRegressor()])
def test_scikit_learns_own_checks(estimator):
    assert sum(check["status"] == "passed" for check in check_estimator(estimator)) > 40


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
