"""The device's transforms, to which PennyLane may add a user's own, such as a noise model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pennylane as qml
from pennylane.transforms.core import BoundTransform, CompilePipeline, Transform

from .preprocessing import as_on_default_mixed, prepare


class Pipeline(CompilePipeline):
    """Templates stay whole for speed, unless other transforms are added. Those see the gates of `default.mixed`, so
    that noise lands on the same gates as there."""

    def __init__(self, wires: Any, is_differentiated: bool, added: Sequence[BoundTransform] = ()) -> None:
        self._wires, self._is_differentiated, self._added = wires, is_differentiated, added
        last = BoundTransform(prepare, (wires, is_differentiated))
        super().__init__([*self._opened(), last] if added else [last])

    def _opened(self) -> list[BoundTransform]:
        return [
            BoundTransform(qml.defer_measurements, kwargs={"allow_postselect": False}),
            BoundTransform(as_on_default_mixed, (self._wires,)),
            *self._added,
        ]

    def followed_by(self, transform: BoundTransform) -> Pipeline:
        """For a transform of the device, as in `qml.add_noise(device, model)`."""
        return Pipeline(self._wires, self._is_differentiated, [*self._added, transform])

    def __radd__(self, earlier: Any) -> CompilePipeline:
        """`qml.add_noise(qnode, model, level="device")` makes this sum a QNode's own. The device prepares its tapes later."""
        return earlier + CompilePipeline(self._opened() if isinstance(earlier, CompilePipeline) else [*self])


@Transform.generic_register
def _transformed(pipeline: Pipeline, transform: Transform, *arguments: Any, **keywords: Any) -> Pipeline:
    return pipeline.followed_by(BoundTransform(transform, *transform.setup_inputs(*arguments, **keywords)))
