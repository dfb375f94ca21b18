"""Which lines of a module can run."""

import warnings
from types import CodeType


def runnable_lines(text: str) -> set[int]:
    """From 0. The module is compiled, and not run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            blocks = [compile(text, "<module>", "exec", dont_inherit=True)]
    except (SyntaxError, ValueError, RecursionError):
        return set()
    for block in blocks:
        blocks += [constant for constant in block.co_consts if isinstance(constant, CodeType)]
    return {line - 1 for block in blocks for _, _, line in block.co_lines() if line and text.strip()}
