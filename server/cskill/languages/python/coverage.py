"""Which lines of a module can run."""

import warnings
from types import CodeType


def runnable_lines(text: str) -> dict[int, int]:
    """The module is compiled, and not run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            blocks = [compile(text, "<module>", "exec", dont_inherit=True)]
    except (SyntaxError, ValueError, RecursionError):
        return {}
    for block in blocks:
        blocks += [constant for constant in block.co_consts if isinstance(constant, CodeType)]
    return {line - 1: 0 for block in blocks for _, _, line in block.co_lines() if line and text.strip()}
