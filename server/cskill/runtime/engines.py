"""Which engine runs a skill, and with the arguments of which generation."""

from typing import NamedTuple

from cskill.errors import UsageError
from cskill.runtime.request import Engine
from cskill.skill import contract
from cskill.skill.contract import Runtime
from cskill.skill.library import Library, find_library, runtime_for_running
from cskill.skill.model import Skill, find_entry
from cskill.workspace.snapshot import Snapshot


class EngineChoice(NamedTuple):
    runtime: Runtime
    library: Library | None
    """The library to run through; None for the built-in engine."""
    reason: str
    surprising: bool = False
    """Whether the user would expect another engine or generation, and so should be told the reason."""

    @property
    def engine(self) -> Engine:
        return "library" if self.library else "builtin"


def choose_engine(
    snapshot: Snapshot, skill: Skill, runtime: Runtime | None = None, engine: Engine | None = None
) -> EngineChoice:
    chosen = runtime_for_running(snapshot, skill, runtime)
    if engine == "builtin":
        return EngineChoice(chosen.runtime, None, "it was asked for")
    if find_entry(snapshot, skill) == contract.PYTHON_ENTRY:
        return EngineChoice("any", None, "the library cannot load a Python skill", engine == "library")
    library = find_library(snapshot, skill)
    if library is None:
        if engine == "library":
            raise UsageError(
                f"The skill `{skill.name}` does not resolve {contract.LIBRARY}: it is in no node_modules "
                "above the skill. Install it, or use `--engine builtin`."
            )
        return EngineChoice(chosen.runtime, None, f"{contract.LIBRARY} is not installed")
    if library.generation in (chosen.runtime, "any"):
        return EngineChoice(library.generation, library, "the skill resolves the library")
    mismatch = f"{chosen.origin} asks for `{chosen.runtime}`, and the library is `{library.generation}`"
    if engine == "library" and chosen.runtime == "any":
        return EngineChoice(library.generation, library, mismatch, surprising=True)
    if engine == "library":
        raise UsageError(f"Cannot run through {library.folder}: {mismatch}. Use `--engine builtin`.")
    return EngineChoice(chosen.runtime, None, mismatch, surprising=True)
