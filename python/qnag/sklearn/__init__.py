"""scikit-learn estimators. They share model.json with the command."""

from .estimators import QuantumClassifier, QuantumRegressor

__all__ = ["QuantumClassifier", "QuantumRegressor"]
