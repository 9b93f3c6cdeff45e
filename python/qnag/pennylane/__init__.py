"""The PennyLane device `qnag.qubit`."""

from .device import QnagQubit

__all__ = ["QnagQubit"]
