"""Imports and runs make many objects and few cycles. Looking for cycles as often as Python does costs them a fifth."""

import contextlib
import gc
import threading
from collections.abc import Iterator

_lock = threading.Lock()
_earlier: list[tuple[int, int, int]] = []


@contextlib.contextmanager
def collected_seldom() -> Iterator[None]:
    """Blocks may overlap in any order: the last to end restores the program's own thresholds."""
    with _lock:
        _earlier.append(gc.get_threshold())
        gc.set_threshold(50_000, 20, 20)
    try:
        yield
    finally:
        with _lock:
            gc.set_threshold(*_earlier.pop())
