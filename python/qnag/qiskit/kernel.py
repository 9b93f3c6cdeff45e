from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit_machine_learning.kernels import TrainableKernel

from .._core import InputError
from .._values import Array
from ..measurements import Kernel
from ..noise import Noise
from .cache import converted
from .simulating import Simulating


class FidelityKernel(TrainableKernel, Simulating):
    """In place of `FidelityStatevectorKernel`, `FidelityQuantumKernel` and their trainable kinds.

    The fidelities are exact, so their matrix is positive semidefinite whatever `enforce_psd` says.
    """

    def __init__(
        self,
        *,
        feature_map: QuantumCircuit,
        training_parameters: Sequence[Parameter] | None = None,
        enforce_psd: bool = True,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: float | None = None,
    ) -> None:
        TrainableKernel.__init__(
            self, feature_map=feature_map, training_parameters=training_parameters, enforce_psd=enforce_psd
        )
        if unknown := [p.name for p in self.training_parameters if p not in feature_map.parameters]:
            raise InputError(f"the feature map has no parameters {unknown}")
        self._num_features = feature_map.num_parameters - self.num_training_parameters
        Simulating.__init__(self, noise, method, device, precision)

    def evaluate(self, x_vec: Any, y_vec: Any = None) -> Array:
        x_vec, y_vec = self._validate_input(x_vec, y_vec)
        self._check_trainable_parameters()
        if y_vec is not None and not len(y_vec):  # PegasosQSVC starts with no support vectors
            return np.zeros((len(x_vec), 0))
        circuit, options = converted(self.feature_map), self._options
        kernel = self._plans.get(circuit, (Kernel, options), lambda: Kernel(circuit.circuit, **vars(options)))
        sides = [x_vec] if y_vec is None or np.array_equal(x_vec, y_vec) else [x_vec, y_vec]
        return np.asarray(kernel(*(self._points(side, circuit.parameters) for side in sides)))

    def _points(self, features: Array, parameters: Sequence[Parameter]) -> Array:
        trained = dict(zip(self.training_parameters, self.parameter_values, strict=True))
        free = [place for place, parameter in enumerate(parameters) if parameter not in trained]
        if features.shape[1] != len(free):
            raise InputError(
                f"the feature map takes {len(free)} features, but the rows have {features.shape[1]}"
            )
        points = np.tile([float(trained.get(parameter, 0)) for parameter in parameters], (len(features), 1))
        points[:, free] = features
        return points
