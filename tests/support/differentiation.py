"""One loss, differentiated by each framework that PennyLane speaks."""

import jax
import numpy as np
import pennylane as qml
import torch

jax.config.update("jax_enable_x64", True)
INTERFACES = ["autograd", "torch", "jit"]


def loss_of(results):
    entries = qml.math.concatenate([qml.math.reshape(result + 0j, (-1,)) for result in results])
    weights = qml.math.convert_like(np.exp(1j * np.arange(len(entries))), entries)
    return qml.math.sum(qml.math.real(entries * weights) ** 3)


def value_and_gradient(interface, loss, point):
    if interface == "autograd":
        point = [qml.numpy.array(array) for array in point]
        return np.concatenate([[loss(*point)], *map(np.ravel, qml.grad(loss)(*point))])
    if interface != "torch":
        differentiated = jax.value_and_grad(loss, range(len(point)))
        value, gradients = (jax.jit(differentiated) if interface == "jit" else differentiated)(
            *map(jax.numpy.array, point)
        )
        return np.concatenate([[value], *map(np.ravel, gradients)])
    point = [torch.tensor(array, requires_grad=True) for array in point]
    value = loss(*point)
    return np.concatenate([[value.item()], *map(np.ravel, torch.autograd.grad(value, point))])


def interface_on(device, interface):
    """JAX takes seconds to compile `default.qubit`, whose answer is the same under any framework."""
    return "torch" if device == "default.qubit" and interface in ("jax", "jit") else interface


def on_both_devices(model, interface, point, wires, reference=None):
    found = []
    for device in ("qnag.qubit", "default.qubit"):
        node = qml.QNode(model, qml.device(device, wires=wires))
        own = reference if reference and device == "default.qubit" else interface_on(device, interface)
        found.append(value_and_gradient(own, lambda *at, n=node: loss_of(n(*at)), point))
    return found
