"""The keywords `noise=`, `method=`, `device=` and `precision=` as one object."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ._core import InputError
from .noise import Noise, noise_text


@dataclass(frozen=True, init=False)
class SimulatorOptions:
    """How a circuit is simulated. Whatever simulates one takes these four keywords, so `**vars(options)` passes them on.

    noise: A `NoiseModel` or its file, Aer's model, a backend, or rates such as "depolarizing=0.001". It is kept as text.
    method: The name of a simulation method, or "auto" for the cheapest that is exact.
    device: "cpu", "gpu", or another that `devices` lists.
    precision: "double" or "single".
    """

    noise: str
    method: str
    device: str
    precision: str

    def __init__(
        self, noise: Noise = None, method: str = "auto", device: str = "cpu", precision: str = "double"
    ) -> None:
        if precision not in ("double", "single"):
            raise InputError(f"precision is {precision!r}, but must be 'double' or 'single'")
        vars(self).update(noise=noise_text(noise), method=method, device=str(device), precision=precision)

    @property
    def _core(self) -> tuple[str, bool, str, str]:
        """As the bindings take them."""
        return self.noise, self.precision == "single", self.method, self.device


DEFAULT_OPTIONS = SimulatorOptions()


def with_options(state: dict[str, Any]) -> dict[str, Any]:
    """An object's pickled state, with `options` in place of the `_values.Hardware` that older pickles hold."""
    if "_hardware" not in state:
        return state
    upgraded = dict(state)
    noise, is_single, method, device = upgraded.pop("_hardware")
    return upgraded | {
        "options": SimulatorOptions(noise, method, device, "single" if is_single else "double")
    }
