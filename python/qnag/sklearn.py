"""scikit-learn estimators. They share model.json with the command."""

from __future__ import annotations

import json
import os
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from . import _core
from ._values import Array, Noise
from .jobs import pass_on, settings_json

Column = tuple[str, Array, list[str] | None]


def _text_column(name: str, cells: Any) -> Column:
    import pandas as pd

    def spell(cell: Any) -> str:  # pandas reads a column of whole numbers with a gap as floats
        return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()

    codes, categories = pd.factorize(pd.Series(cells, dtype=object).map(spell, na_action="ignore"), sort=True)
    return name, np.where(codes < 0, np.nan, codes), list(categories)


def _numbers(values: Any) -> Array:
    return np.asarray(check_array(values, dtype=float, ensure_all_finite="allow-nan"))


class _QuantumEstimator(BaseEstimator):
    def __init__(
        self,
        *,
        qubits: int | None = None,
        layers: int | None = None,
        circuit: str | None = None,
        inputs: str | None = None,
        optimizer: str = "auto-nag",
        lr: float | None = None,
        momentum: float | None = None,
        steps: int | None = None,
        batch: int | None = None,
        starts: int = 1,
        shots: int | str | None = None,
        noise: Noise = None,
        precision: str = "double",
        random_state: Any = 0,
    ) -> None:
        self.qubits = qubits
        self.layers = layers
        self.circuit = circuit
        self.inputs = inputs
        self.optimizer = optimizer
        self.lr = lr
        self.momentum = momentum
        self.steps = steps
        self.batch = batch
        self.starts = starts
        self.shots = shots
        self.noise = noise
        self.precision = precision
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _columns(self, X: Any, fitted: list[tuple[str, bool]] | None = None) -> list[Column]:
        """A data frame may have text columns. After fitting, its columns are matched by name."""
        is_frame = hasattr(X, "iloc") and hasattr(X, "columns")
        if not is_frame:
            X = validate_data(self, X, reset=not fitted, dtype=float, ensure_all_finite="allow-nan")
        elif fitted and hasattr(self, "feature_names_in_") and set(self.feature_names_in_) <= set(X.columns):
            X = X[list(self.feature_names_in_)]
        else:
            validate_data(self, X, reset=not fitted, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"column{i + 1}" for i in range(X.shape[1])])
        kinds = fitted or [
            (name, is_frame and X.dtypes.iloc[i].kind not in "biuf") for i, name in enumerate(names)
        ]
        columns: list[Column] = []
        for i, (name, is_text) in enumerate(kinds):
            if is_text:
                columns.append(_text_column(name, X.iloc[:, i] if is_frame else X[:, i]))
            else:
                columns.append(
                    (
                        name,
                        np.ascontiguousarray(_numbers(X.iloc[:, [i]])[:, 0] if is_frame else X[:, i]),
                        None,
                    )
                )
        return columns

    def _targets(self, y: Any, dtype: Any) -> Any:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y")

    def _fit(self, columns: list[Column], label: Column) -> Self:
        check_consistent_length(columns[0][1], label[1])
        options = self.get_params()
        seed = options.pop("random_state")
        options["seed"] = (
            seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31)
        )
        settings = settings_json("train", holdout=0, **options)
        result_json, model = _core.fit(columns, label, hasattr(self, "feature_names_in_"), settings, pass_on)
        self.result_ = json.loads(result_json)
        if model is None:
            raise _core.Error(self.result_["finding"])
        self.model_ = model
        return self

    def _predict(self, X: Any) -> tuple[Array, Array]:
        check_is_fitted(self, "model_")
        return self.model_.predict(self._columns(X, self.model_.columns))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes model.json, which `qnag predict` and `load` read."""
        check_is_fitted(self, "model_")
        self.model_.save(os.fspath(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A fitted estimator from a model.json or a run folder. Its classes are text."""
        estimator = cls()
        model = estimator.model_ = _core.Model.load(os.fspath(path))
        if bool(model.classes) != issubclass(cls, ClassifierMixin):
            raise _core.InputError(f"{path} holds a {'classifier' if model.classes else 'regressor'}")
        estimator.n_features_in_ = len(model.columns)
        if model.has_header:
            estimator.feature_names_in_ = np.array([name for name, _ in model.columns], dtype=object)
        if model.classes:
            estimator.classes_ = np.array(model.classes, dtype=object)
        return estimator


class QuantumClassifier(ClassifierMixin, _QuantumEstimator):
    """The classifier of `qnag train`. Each parameter is that command's flag of the same name."""

    def fit(self, X: Any, y: Any) -> Self:
        columns = self._columns(X)
        labels = self._targets(y, None)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class; a classifier needs at least two")
        return self._fit(columns, ("y", indices.astype(float), [str(name) for name in self.classes_]))

    def predict(self, X: Any) -> Any:
        indices, _ = self._predict(X)
        return self.classes_[indices.astype(int)]

    def predict_proba(self, X: Any) -> Array:
        indices, probabilities = self._predict(X)
        return probabilities.reshape(len(indices), -1)


class QuantumRegressor(RegressorMixin, _QuantumEstimator):
    """The regressor of `qnag train --regress`. Each parameter is that command's flag of the same name."""

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(self._columns(X), ("y", np.ascontiguousarray(self._targets(y, float)), None))

    def predict(self, X: Any) -> Array:
        return self._predict(X)[0]
