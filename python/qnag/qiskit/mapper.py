from __future__ import annotations

import numbers
from typing import Any

from qiskit.quantum_info import SparsePauliOp
from qiskit_nature.second_q import mappers
from qiskit_nature.second_q.operators import FermionicOp

from .. import _core


class JordanWignerMapper(mappers.JordanWignerMapper):
    """In place of qiskit-nature's own, which takes most of a small molecule's time once the estimator is fast."""

    def _map_single(self, second_q_op: Any, *, register_length: int | None = None) -> SparsePauliOp:
        weights = second_q_op.values()
        if not isinstance(second_q_op, FermionicOp) or not all(
            isinstance(w, numbers.Complex) for w in weights
        ):
            return super()._map_single(second_q_op, register_length=register_length)
        products = [
            (complex(weight), [(mode, sign == "+") for sign, mode in product])
            for product, weight in second_q_op.terms()
        ]
        terms = _core.jordan_wigner(products, SparsePauliOp.atol)
        return SparsePauliOp.from_sparse_list(terms, register_length or second_q_op.register_length)
