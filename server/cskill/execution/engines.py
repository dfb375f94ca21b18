"""Which engine runs a skill, and with the arguments of which runtime."""

from typing import NamedTuple

from cskill import contract
from cskill.base.errors import UsageError
from cskill.contract import Engine
from cskill.contract.runtime import ANY, Runtime
from cskill.execution.request import CannotRun
from cskill.files.snapshot import Snapshot
from cskill.languages.known import language_of, runtime_for_running
from cskill.settings.user import UserSettings
from cskill.skills.library import Library, find_entry, find_library
from cskill.skills.model import Skill


class NeedsLibrary(CannotRun):
    """Only the library runs this kind of skill, and it cannot be used."""


class EngineChoice(NamedTuple):
    runtime: Runtime
    library: Library | None
    """The library to run through; None for the built-in engine."""
    reason: str
    surprising: bool = False
    """Whether the user would expect another engine or runtime, and so should be told the reason."""

    @property
    def engine(self) -> Engine:
        return "library" if self.library else "builtin"


def choose_engine(
    snapshot: Snapshot,
    skill: Skill,
    user: UserSettings,
    runtime: str | None = None,
    engine: Engine | None = None,
) -> EngineChoice:
    if skill.traits.has_code:
        return _choose(snapshot, skill, user, runtime, engine)
    what = "the whole agent" if skill.is_agent else f"`{skill.name}`, which has {skill.descriptor_name}"
    if find_library(snapshot, skill) is None:
        raise NeedsLibrary(
            f"Only {contract.LIBRARY} can run {what}, and the library is not installed. Install it in the "
            f"project: npm install {contract.LIBRARY}@{contract.LIBRARY_SOURCE}"
        )
    if engine == "builtin":
        raise NeedsLibrary(
            f"The built-in engine cannot run {what}. {user.wording.sentence('use library engine')}."
        )
    return _choose(snapshot, skill, user, runtime, "library")


def library_only(user: UserSettings) -> str:
    return (
        f"Only {contract.LIBRARY} provides that, and the built-in engine does not. "
        f"Install the library, and {user.wording.clause('use library engine')}."
    )


def _choose(
    snapshot: Snapshot, skill: Skill, user: UserSettings, runtime: str | None, engine: Engine | None
) -> EngineChoice:
    chosen = runtime_for_running(snapshot, skill, runtime)
    if engine == "builtin":
        return EngineChoice(chosen.runtime, None, "it was asked for")
    language = language_of(find_entry(snapshot, skill) or "")
    if not language.is_loaded_by_library:
        reason = f"the library cannot load a {language.name.capitalize()} skill"
        return EngineChoice(ANY, None, reason, engine == "library")
    library = find_library(snapshot, skill)
    if library is None:
        if engine == "library":
            raise UsageError(
                f"The skill `{skill.name}` does not resolve {contract.LIBRARY}: it is in no node_modules "
                f"above the skill. Install it, or {user.wording.clause('use built-in engine')}."
            )
        return EngineChoice(chosen.runtime, None, f"{contract.LIBRARY} is not installed")
    if library.runtime.is_any or library.runtime.name == chosen.runtime.name:
        return EngineChoice(library.runtime, library, "the skill resolves the library")
    origin = chosen.origin or user.name_of("runtime")
    mismatch = f"{origin} asks for `{chosen.runtime.name}`, and the library is `{library.runtime.name}`"
    if engine == "library" and chosen.runtime.is_any:
        return EngineChoice(library.runtime, library, mismatch, surprising=True)
    if not skill.traits.has_code:
        raise NeedsLibrary(f"Cannot run through {library.folder}: {mismatch}.")
    if engine == "library":
        advice = user.wording.sentence("use built-in engine")
        raise UsageError(f"Cannot run through {library.folder}: {mismatch}. {advice}.")
    return EngineChoice(chosen.runtime, None, mismatch, surprising=True)
