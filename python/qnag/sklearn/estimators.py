from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from .. import _core
from .._values import Array
from ..circuit import CircuitLike
from ..jobs import pass_on, request_for
from ..noise import Noise
from .columns import Column, frame_column, text_column

_CLASS_TYPES = {"b": "boolean", "i": "integer", "u": "integer", "f": "real"}


def _row_weights(sample_weight: Any, rows: int) -> Array:
    if sample_weight is None:
        return np.ones(rows)
    if isinstance(sample_weight, int | float):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows")
    if (weights < 0).any():
        raise ValueError(f"sample_weight is negative in row {np.argmax(weights < 0)}")
    return np.ascontiguousarray(weights)


def _typed_classes(model: _core.Model) -> Any:
    if model.class_type == _core.ClassType.boolean:
        return np.array([name.lower() == "true" for name in model.classes])
    if model.class_type == _core.ClassType.text:
        return np.array(model.classes, dtype=object)
    return np.array(list(map(int if model.class_type == _core.ClassType.integer else float, model.classes)))


@dataclass(kw_only=True, repr=False, eq=False)
class _QuantumEstimator(BaseEstimator):
    """scikit-learn reads the parameters from the `__init__` that the dataclass writes."""

    qubits: int | None = None
    layers: int | None = None
    circuit: CircuitLike | None = None
    inputs: str | None = None
    penalty: float | None = None
    start_width: float | None = None
    optimizer: str = "auto-nag"
    lr: float | None = None
    momentum: float | None = None
    steps: int | None = None
    batch: int | None = None
    starts: int = 1
    shots: int | str | None = None
    noise: Noise = None
    method: str = "auto"
    device: str = "cpu"
    precision: str = "double"
    random_state: Any = 0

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
        columns: list[Column] = []
        for i, (name, is_text) in enumerate(fitted or [(name, False) for name in names]):
            cells = X.iloc[:, i] if is_frame else np.ascontiguousarray(X[:, i])
            if is_text:
                columns.append(text_column(name, cells))
            else:
                columns.append(frame_column(name, cells) if is_frame else (name, cells, None))
        return columns

    def _targets(self, y: Any, dtype: Any) -> Any:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y")

    def _fit(
        self,
        X: Any,
        columns: list[Column],
        label: Column,
        weights: Array,
        class_type: str = "text",
        **more: Any,
    ) -> Self:
        check_consistent_length(columns[0][1], label[1])
        options = self.get_params() | more
        options.pop("class_weight", None)
        seed = options.pop("random_state")
        options["seed"] = (
            seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31)
        )
        request = request_for("train", holdout=0, **options)
        are_categories = (
            [kind == "category" for kind in X.dtypes] if hasattr(X, "iloc") else [False] * len(columns)
        )
        result_json, model, losses = _core.fit(
            columns,
            are_categories,
            label,
            _core.ClassType[class_type],
            weights if (weights != 1).any() else np.empty(0),
            hasattr(self, "feature_names_in_"),
            request,
            pass_on,
        )
        self.result_ = json.loads(result_json)
        if model is None:
            raise _core.Error(self.result_["finding"])
        self.model_ = model
        self.penalty_ = (self.result_["runs"][0] if "runs" in self.result_ else self.result_)["penalty"]
        self.loss_curve_ = losses
        return self

    def _predict(self, X: Any) -> tuple[Array, Array, Array]:
        """The predictions, the probabilities and the scores. The last two are flat, with each row's classes together."""
        check_is_fitted(self, "model_")
        return self.model_.predict(
            self._columns(X, self.model_.columns), self.method or "auto", self.device or "cpu"
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes model.json, which `qnag predict` and `load` read."""
        check_is_fitted(self, "model_")
        self.model_.save(os.fspath(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A fitted estimator from a model.json or a run folder."""
        estimator = cls()
        model = estimator.model_ = _core.Model.load(os.fspath(path))
        if bool(model.classes) != issubclass(cls, ClassifierMixin):
            raise _core.InputError(f"{path} holds a {'classifier' if model.classes else 'regressor'}")
        estimator.n_features_in_ = len(model.columns)
        if model.has_header:
            estimator.feature_names_in_ = np.array([name for name, _ in model.columns], dtype=object)
        if model.classes:
            estimator.classes_ = _typed_classes(model)
        return estimator


@dataclass(kw_only=True, repr=False, eq=False)
class QuantumClassifier(ClassifierMixin, _QuantumEstimator):
    """The classifier of `qnag train`. Each parameter is that command's flag of the same name.

    `class_weight` is "balanced", as `--balance` is, or maps classes to their weights.
    """

    class_weight: str | Mapping[Any, float] | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Trains on an array or a data frame. Only the ratios of the weights matter."""
        columns = self._columns(X)
        labels = self._targets(y, None)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class; a classifier needs at least two")
        weights = _row_weights(sample_weight, len(labels))
        balance = self.class_weight == "balanced"
        if self.class_weight is not None and not balance:
            weights = _row_weights(weights * compute_sample_weight(self.class_weight, labels), len(labels))
        label = ("y", indices.astype(float), [str(name) for name in self.classes_])
        class_type = _CLASS_TYPES.get(self.classes_.dtype.kind, "text")
        return self._fit(X, columns, label, weights, class_type, balance=balance)

    def predict(self, X: Any) -> Any:
        """The likeliest class of each row."""
        indices = self._predict(X)[0]
        return self.classes_[indices.astype(int)]

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes_`, for each row."""
        return self._predict(X)[1].reshape(-1, len(self.classes_))

    def decision_function(self, X: Any) -> Array:
        """The scores that the softmax takes. With two classes, the log-odds of the second."""
        scores = self._predict(X)[2].reshape(-1, len(self.classes_))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores


class QuantumRegressor(RegressorMixin, _QuantumEstimator):
    """The regressor of `qnag train --regress`. Each parameter is that command's flag of the same name."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Trains on an array or a data frame. Only the ratios of the weights matter."""
        columns = self._columns(X)
        targets = np.ascontiguousarray(self._targets(y, float))
        return self._fit(X, columns, ("y", targets, None), _row_weights(sample_weight, len(targets)))

    def predict(self, X: Any) -> Array:
        """A number for each row."""
        return self._predict(X)[0]
