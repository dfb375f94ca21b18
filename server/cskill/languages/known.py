"""The languages that cskill reads."""

from cskill.contract.runtime import ANY, Runtime
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import Language
from cskill.languages.javascript.language import JAVASCRIPT
from cskill.languages.python.language import PYTHON
from cskill.skills.library import RuntimeChoice, choose_runtime, find_entry
from cskill.skills.model import Skill

LANGUAGES: dict[str, Language] = {language.name: language for language in (JAVASCRIPT, PYTHON)}
DEFAULT_LANGUAGE = JAVASCRIPT


def language_of(path: str) -> Language:
    """Node loads files of any name, so the default takes those that no language claims."""
    return next((found for found in LANGUAGES.values() if path.endswith(found.suffixes)), DEFAULT_LANGUAGE)


def arguments_runtime(language: Language, runtime: Runtime) -> Runtime:
    """Whose arguments an action gets."""
    return runtime if language.is_loaded_by_library else ANY


def runtime_for_running(snapshot: Snapshot, skill: Skill, requested: str | None = None) -> RuntimeChoice:
    chosen = choose_runtime(snapshot, skill, requested)
    entry = find_entry(snapshot, skill, chosen.runtime) or ""
    return chosen if language_of(entry).is_loaded_by_library else RuntimeChoice(ANY, f"the entry is {entry}")
