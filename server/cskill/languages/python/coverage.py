"""Which lines of a module can run, and which did."""

import ast
import re
import warnings
from collections.abc import Sequence
from types import CodeType

from cskill.languages.interface import Counted, Reach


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


def reach(text: str, runs: Sequence[Counted]) -> dict[int, Reach]:
    """Python reports only that a line was begun, so an untaken branch of `a if b else c` counts as run."""
    runnable, ran = runnable_lines(text), {line for run in runs for line, count in run.lines if count}
    if not runnable:
        return {}
    found: dict[int, Reach] = {line: "whole" if line in ran else "none" for line in runnable}
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    lines = re.split(r"\r\n?|\n", text)
    for node in (it for it in ast.walk(tree) if isinstance(it, ast.stmt)):
        first = node.lineno - 1
        # In `if ready: start()`, the test alone is enough to begin the line.
        before = lines[first].encode(errors="replace")[: node.col_offset].strip()
        if before and before not in (b"else:", b"try:", b"finally:") and first in ran:
            found[first] = "doubtful"
        # The further lines of a long string or constant have no instructions of their own.
        own = range(first, node.end_lineno or 0)
        if not hasattr(node, "body") and not isinstance(node, ast.Match) and runnable.keys() & own:
            for line in own:
                if lines[line].strip(" \t()[]{},") and not lines[line].lstrip().startswith("#"):
                    found.setdefault(line, "none" if ran.isdisjoint(own) else "whole")
    return found
