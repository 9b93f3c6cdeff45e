"""qnag inside Qiskit: primitives, a gradient, an optimizer, and training through any estimator."""

from .gradient import AdjointGradient
from .hardware import EstimatorObjective
from .optimizer import Optimizer
from .primitives import Estimator, Sampler

__all__ = ["AdjointGradient", "Estimator", "EstimatorObjective", "Optimizer", "Sampler"]
