"""A job's progress bar, for a terminal or a notebook."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress_bar(line: Callable[[], str]) -> Iterator[None]:
    """Redraws the line on stderr from a thread of its own, so that it moves during a long step, and wipes it at the end."""
    ended, stream = threading.Event(), sys.stderr

    def draw() -> None:
        width = 0
        while not ended.wait(0.2):
            text = line()
            width = max(width, len(text))
            print(f"\r{text:{width}}", end="", file=stream, flush=True)
        if width:
            print(f"\r{'':{width}}\r", end="", file=stream, flush=True)

    drawer = threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        yield
    finally:
        ended.set()
        drawer.join()
