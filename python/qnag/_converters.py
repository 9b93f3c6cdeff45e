"""The registry of converters, which is the core's only way into a framework's package.

A converter is imported when it is first needed, so no framework is loaded unless the caller uses it.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any, Literal

Kind = Literal["circuit", "observable", "noise"]

# By the framework's package and what is converted: the module and the function.
_CONVERTERS: dict[tuple[str, Kind], tuple[str, str]] = {
    ("qiskit", "circuit"): ("qnag.qiskit.convert", "convert_circuit"),
    ("qiskit", "observable"): ("qnag.qiskit.convert", "convert_observable"),
    ("qiskit", "noise"): ("qnag.qiskit.noise", "noise_text"),
    ("qiskit_aer", "noise"): ("qnag.qiskit.noise", "noise_text"),
    ("pennylane", "circuit"): ("qnag.pennylane.convert", "convert_circuit"),
    ("pennylane", "observable"): ("qnag.pennylane.convert", "convert_observable"),
}


def converter(package: str, kind: Kind) -> Callable[..., Any]:
    module, name = _CONVERTERS[package, kind]
    function: Callable[..., Any] = getattr(importlib.import_module(module), name)
    return function


def converter_for(thing: object, kind: Kind) -> Callable[..., Any] | None:
    """The converter of the framework that defines the object's class or one of its bases, if there is one."""
    packages = (base.__module__.partition(".")[0] for base in type(thing).__mro__)
    return next((converter(package, kind) for package in packages if (package, kind) in _CONVERTERS), None)
