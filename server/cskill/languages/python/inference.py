"""jedi, set up so that it reads a skill's code and never runs it."""

import os
from typing import Any


def script(text: str, path: str) -> Any:
    """A `jedi.Script` for a module of a skill."""
    import jedi

    # A project found on disk could name an interpreter to start, or allow native extensions to be loaded.
    project = jedi.Project(os.path.dirname(path), smart_sys_path=False, load_unsafe_extensions=False)
    return jedi.Script(text, path=path, project=project, environment=jedi.InterpreterEnvironment())


def function_at(text: str, path: str, line: int, column: int) -> tuple[str, int] | None:
    """The file and line (from 1) of the one `def` that the name at a position (from 0) stands for."""
    try:
        [found] = script(text, path).infer(line + 1, column)
        return (str(found.module_path), found.line) if found.type == "function" else None
    except Exception:  # jedi raises all sorts on odd code, and then nothing is known.
        return None
