"""A circuit as a JAX function."""

from .function import expectation

__all__ = ["expectation"]
