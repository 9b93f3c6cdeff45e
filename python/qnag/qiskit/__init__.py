"""qnag inside Qiskit: primitives, gradients, a kernel, an optimizer, and training through any estimator."""

from typing import TYPE_CHECKING, Any

from .gradient import AdjointGradient
from .hardware import EstimatorObjective
from .optimizer import Optimizer
from .primitives import Estimator, Sampler
from .probabilities import ExactSampler, SamplerGradient
from .qgt import QGT

if TYPE_CHECKING:
    from .kernel import FidelityKernel as FidelityKernel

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
    """The kernel derives from a class of qiskit-machine-learning, which nothing else here needs."""
    if name != "FidelityKernel":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .kernel import FidelityKernel

    return FidelityKernel
