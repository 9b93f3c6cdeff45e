from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from .._core import InputError, require_device
from .._readouts import Readouts
from ..circuit import Circuit, CircuitLike, as_circuit
from ..noise import Noise
from ..observable import ObservableLike, as_observable
from ..simulator_options import SimulatorOptions
from . import operator


class QuantumLayer(torch.nn.Module):
    """Maps (..., inputs) to (..., observables), with exact gradients for the inputs and the weights.

    `inputs` names the parameters that take the layer's input: a pattern such as "x*", or a list. The others are
    `weight`, which starts uniform in ±0.3. The observables default to Z on each qubit. `device` is where the circuit
    is simulated, and the tensors may be anywhere. A circuit that no method simulates exactly is refused.
    """

    def __init__(
        self,
        circuit: CircuitLike,
        observables: Sequence[ObservableLike] | None = None,
        *,
        inputs: str | Sequence[str] = "x*",
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: str = "double",
    ) -> None:
        super().__init__()
        options = SimulatorOptions(noise, method, device, precision)
        require_device(options.device)
        circuit = as_circuit(circuit)._under(options.noise)
        core, count = circuit._core.with_inputs_first(inputs if isinstance(inputs, str) else ",".join(inputs))
        observables = [f"Z{qubit}" for qubit in range(circuit.qubits)] if observables is None else observables
        self.input_names, self.weight_names = core.inputs[:count], core.inputs[count:]
        self._readouts = Readouts(Circuit._wrap(core), [*map(as_observable, observables)], count, options)
        self.weight = torch.nn.Parameter(torch.empty(len(self.weight_names)).uniform_(-0.3, 0.3))
        self._call_name = operator.name_of(self._readouts.call)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._call_name = operator.name_of(self._readouts.call)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if x.shape[-1:] != (len(self.input_names),):
            raise InputError(
                f"the layer takes {len(self.input_names)} inputs, but was given shape {tuple(x.shape)}"
            )
        if x.is_complex():
            raise InputError("the layer's input is complex, but must be real")
        values = operator.values([x.reshape(-1, x.shape[-1]), self.weight], self._call_name)
        return values.reshape(*x.shape[:-1], values.shape[-1]).to(
            torch.promote_types(x.dtype, self.weight.dtype)
        )

    def extra_repr(self) -> str:
        return f"{self._readouts.circuit!r}, inputs={len(self.input_names)}, outputs={len(self._readouts.observables)}"
