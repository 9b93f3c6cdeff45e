"""A circuit as a PyTorch layer."""

from .layer import QuantumLayer

__all__ = ["QuantumLayer"]
