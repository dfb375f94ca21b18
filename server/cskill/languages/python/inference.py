"""jedi, set up so that it reads a skill's code and never runs it."""

import os
from typing import Any, NamedTuple

_NOT_CALLABLE = {
    "str": "a string",
    "bytes": "bytes",
    "int": "a number",
    "float": "a number",
    "bool": "a boolean",
    "NoneType": "None",
    "dict": "a dict",
    "list": "a list",
    "tuple": "a tuple",
    "set": "a set",
}


class Inferred(NamedTuple):
    function: tuple[str, int] | None = None
    """The file and line (from 1) of the one `def` that the name stands for."""
    value: str | None = None
    """What it is, if it certainly cannot be called."""


def script(text: str, path: str) -> Any:
    """A `jedi.Script` for a module of a skill."""
    import jedi

    # A project found on disk could name an interpreter to start, or allow native extensions to be loaded.
    project = jedi.Project(os.path.dirname(path), smart_sys_path=False, load_unsafe_extensions=False)
    return jedi.Script(text, path=path, project=project, environment=jedi.InterpreterEnvironment())


def infer(text: str, path: str, line: int, column: int) -> Inferred:
    """What the name at a position (from 0) holds."""
    try:
        results = script(text, path).infer(line + 1, column)
        kinds = {(result.type, result.full_name or "") for result in results}
        if len(results) == 1 and results[0].type == "function" and results[0].module_path:
            return Inferred(function=(str(results[0].module_path), results[0].line))
    except Exception:  # jedi raises all sorts on odd code, and then nothing is known.
        return Inferred()
    values = {
        "a module"
        if kind == "module"
        else _NOT_CALLABLE.get(name.removeprefix("builtins.").removeprefix("types."))
        for kind, name in kinds
        if kind in ("module", "instance")
    }
    return Inferred(value=values.pop() if len(values) == len(kinds) == 1 else None)
