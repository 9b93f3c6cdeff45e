"""Fast training of quantum circuits with Nesterov accelerated gradient.

Each framework has a package of its own, imported only when it is used: `qnag.qiskit`, `qnag.pennylane`, `qnag.jax`,
`qnag.torch`, and `qnag.sklearn`, whose estimators are also `qnag.QuantumClassifier` and `qnag.QuantumRegressor`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._core import Error, InputError, version
from .circuit import Angle, Circuit
from .expectation import Expectation
from .jobs import descend, devices, maxcut, minimize, resume, set_threads, train
from .measurements import Fidelity, Kernel, Probabilities, State
from .molecule import Molecule
from .noise import NoiseModel
from .objectives import Estimate, Objective
from .observable import Observable
from .result import History, Result, Step
from .scipy import scipy_method
from .simulator_options import SimulatorOptions

if TYPE_CHECKING:
    from .sklearn import QuantumClassifier as QuantumClassifier
    from .sklearn import QuantumRegressor as QuantumRegressor

__version__ = version()
__all__ = [
    "Angle",
    "Circuit",
    "Error",
    "Estimate",
    "Expectation",
    "Fidelity",
    "History",
    "InputError",
    "Kernel",
    "Molecule",
    "NoiseModel",
    "Objective",
    "Observable",
    "Probabilities",
    "Result",
    "SimulatorOptions",
    "State",
    "Step",
    "descend",
    "devices",
    "maxcut",
    "minimize",
    "resume",
    "scipy_method",
    "set_threads",
    "train",
]

Error.__module__ = InputError.__module__ = __name__
Error.__doc__ = "A failure that is not the input's fault, such as a GPU's. It is a `RuntimeError`."
InputError.__doc__ = "Bad input. The message names the place and the cause. It is a `ValueError`."


def __getattr__(name: str) -> Any:
    if name in ("QuantumClassifier", "QuantumRegressor"):
        return getattr(importlib.import_module(".sklearn", __name__), name)
    if name in ("jax", "pennylane", "qiskit", "sklearn", "torch"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module 'qnag' has no attribute {name!r}")
