"""A circuit as a PyTorch layer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

import torch

from ._core import Error, InputError
from ._readouts import Readouts
from ._values import hardware_of
from .circuit import Circuit, CircuitLike, as_circuit
from .observable import ObservableLike, as_observable


def _to_numpy(tensor: torch.Tensor) -> Any:
    return tensor.detach().to("cpu", torch.float64).numpy()


class _Gradient(torch.autograd.Function):
    """A node of its own, so that a loss that holds a gradient cannot take it for a constant."""

    @staticmethod
    def forward(
        context: Any, readouts: Readouts, rows: torch.Tensor, weights: torch.Tensor, cotangents: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        _, by_row, by_weight = readouts.vjp(_to_numpy(rows), _to_numpy(cotangents), _to_numpy(weights))
        return torch.from_numpy(by_row).to(rows), torch.from_numpy(by_weight).to(weights)

    @staticmethod
    def backward(context: Any, *cotangents: torch.Tensor) -> NoReturn:
        raise Error("QuantumLayer has no second derivatives, so its gradient cannot be differentiated")


class _RunCircuit(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, readouts: Readouts, rows: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        context.readouts = readouts
        context.save_for_backward(rows, weights)
        values = readouts.values(_to_numpy(rows), _to_numpy(weights))
        return torch.from_numpy(values).to(rows.device, torch.promote_types(rows.dtype, weights.dtype))

    @staticmethod
    def backward(context: Any, cotangents: torch.Tensor) -> tuple[None, torch.Tensor, torch.Tensor]:
        by_row, by_weight = _Gradient.apply(context.readouts, *context.saved_tensors, cotangents)
        return None, by_row, by_weight


class QuantumLayer(torch.nn.Module):
    """Maps (..., inputs) to (..., observables), with exact gradients for the inputs and the weights.

    `inputs` names the parameters that take the layer's input: a pattern such as "x*", or a list. The others are
    `weight`, which starts uniform in ±0.3. The observables default to Z on each qubit. `device` is where the circuit
    runs, as `qnag.devices` names it; the tensors may be anywhere.
    """

    def __init__(
        self,
        circuit: CircuitLike,
        observables: Sequence[ObservableLike] | None = None,
        *,
        inputs: str | Sequence[str] = "x*",
        precision: str = "double",
        device: str = "cpu",
    ) -> None:
        super().__init__()
        circuit = as_circuit(circuit)
        core, count = circuit._core.with_inputs_first(inputs if isinstance(inputs, str) else ",".join(inputs))
        observables = [f"Z{qubit}" for qubit in range(circuit.qubits)] if observables is None else observables
        self.input_names, self.weight_names = core.inputs[:count], core.inputs[count:]
        self._readouts = Readouts(
            Circuit._wrap(core),
            [*map(as_observable, observables)],
            count,
            hardware_of(precision=precision, device=device),
        )
        self.weight = torch.nn.Parameter(torch.empty(len(self.weight_names)).uniform_(-0.3, 0.3))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if x.shape[-1:] != (len(self.input_names),):
            raise InputError(
                f"the layer takes {len(self.input_names)} inputs, but was given shape {tuple(x.shape)}"
            )
        values = _RunCircuit.apply(self._readouts, x.reshape(-1, x.shape[-1]), self.weight)
        return values.reshape(*x.shape[:-1], values.shape[-1])

    def extra_repr(self) -> str:
        return f"{self._readouts.circuit!r}, inputs={len(self.input_names)}, outputs={len(self._readouts.observables)}"
