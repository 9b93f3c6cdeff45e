"""qnag inside Qiskit: primitives, gradients, a kernel, an optimizer, and training through any estimator."""

import importlib
from typing import TYPE_CHECKING, Any

from .gradient import AdjointGradient
from .hardware import EstimatorObjective
from .optimizer import Optimizer
from .primitives import Estimator, Sampler
from .probabilities import ExactSampler, SamplerGradient
from .qgt import QGT

if TYPE_CHECKING:
    from .kernel import FidelityKernel as FidelityKernel
    from .mapper import JordanWignerMapper as JordanWignerMapper

__all__ = [
    "QGT",
    "AdjointGradient",
    "Estimator",
    "EstimatorObjective",
    "ExactSampler",
    "Optimizer",
    "Sampler",
    "SamplerGradient",
]


def __getattr__(name: str) -> Any:
    """Imports on first use the classes that derive from qiskit-machine-learning and qiskit-nature, which nothing else here needs."""
    module = {"FidelityKernel": ".kernel", "JordanWignerMapper": ".mapper"}.get(name)
    if module is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(module, __name__), name)
