"""One legible text for a whole workspace.

A line `//- path` starts a file. `$0` is the cursor, and `«…»` an expected range. A Code Skill with no
descriptor of its own gets a valid one.
"""

import re
import textwrap
from dataclasses import dataclass, field

from tests.support.workspaces import DESCRIPTOR


@dataclass
class Marked:
    files: dict = field(default_factory=dict)
    cursor_file: str | None = None
    cursor: tuple | None = None
    """A line and a column in UTF-16."""
    ranges: list = field(default_factory=list)
    """Each a file's name and an LSP range, in the order written."""


def parse_markers(text):
    marked = Marked()
    _, *parts = re.split(r"(?m)^//- (.+)\n", textwrap.dedent(text))
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        plain = ""
        for piece in re.split(r"(\$0|«|»)", body):
            here = {
                "line": plain.count("\n"),
                "character": len(plain.split("\n")[-1].encode("utf-16-le")) // 2,
            }
            if piece == "$0":
                marked.cursor_file, marked.cursor = name, tuple(here.values())
            elif piece == "«":
                start = here
            elif piece == "»":
                marked.ranges.append((name, {"start": start, "end": here}))
            else:
                plain += piece
        marked.files[name] = plain
    for name in list(marked.files):
        if match := re.match(r"(.*skills/([^/]+))/(?:src|specs)/", name):
            marked.files.setdefault(f"{match[1]}/cskill.md", DESCRIPTOR.replace("# demo", f"# {match[2]}"))
    return marked
