"""Windows refuses to replace, move or delete a file while any program has it open."""

import os
import time
from collections.abc import Callable

_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.3) if os.name == "nt" else ()


def when_free(change: Callable[..., object], *paths: str) -> None:
    """`change(*paths)`, tried for a second. Virus scanners, indexers and editors let go sooner."""
    for pause in _PAUSES:
        try:
            change(*paths)
            return
        except PermissionError:
            time.sleep(pause)
    change(*paths)
