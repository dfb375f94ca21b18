"""What loading a JavaScript module would do."""

from collections.abc import Iterable, Sequence

from cskill.languages.interface import SkillCode
from cskill.languages.javascript.checks.entry import load_entry
from cskill.languages.javascript.checks.graph import load_graph, parse_ahead
from cskill.languages.javascript.checks.risks import find_risks
from cskill.languages.javascript.facts import constants
from cskill.languages.javascript.facts.definitions import defines_action as defines_action
from cskill.languages.javascript.imports import possibly_loaded as loadable
from cskill.languages.javascript.imports.linking import Linker
from cskill.languages.javascript.imports.modules import modules_of
from cskill.languages.javascript.imports.resolution import Resolution
from cskill.languages.javascript.syntax.comments import commentary as commentary
from cskill.languages.loading import Fault, Loading, Mention


def prepare(code: SkillCode, entry: str) -> None:
    parse_ahead(modules_of(code), *_real_paths(code, code.skill.path(entry)))


def load(code: SkillCode, entry: str) -> Loading:
    modules = modules_of(code)
    graph = load_graph(modules, *_real_paths(code, code.skill.path(entry)))
    return load_entry(modules, graph)._replace(risks=tuple(find_risks(modules, graph, code.skill)))


def module_faults(code: SkillCode, path: str) -> Iterable[Fault]:
    return load_graph(modules_of(code), *_real_paths(code, path)).faults


def exported_names(code: SkillCode, path: str) -> list[str] | None:
    modules, real = modules_of(code), code.snapshot.real(path)
    names = Linker(modules).names(Resolution("file", real))
    # A star whose module is missing gives no names, but does not show that there are none.
    if names is None or (not names and modules.get(real).summary.stars):
        return None
    return sorted(names - {"module.exports"})


def mentions(code: SkillCode, path: str) -> Iterable[Mention]:
    return modules_of(code).get(path).mentions


def imports_of(code: SkillCode, path: str) -> Sequence[str]:
    return loadable.requested_files(modules_of(code), path)


def possibly_loaded(code: SkillCode, files: Sequence[str]) -> Sequence[str]:
    return loadable.possibly_loaded(modules_of(code), files, packages=False)


def has_in_a_string(code: SkillCode, path: str, text: str) -> bool:
    return modules_of(code).get(path).scopes().source.has_in_a_string(text)


def word_lists(code: SkillCode, path: str, word: str) -> Iterable[set[str]]:
    return constants.word_lists(modules_of(code).get(path).scopes().source, word)


def _real_paths(code: SkillCode, path: str) -> tuple[str, str]:
    """Of the file and of the skill's folder."""
    return code.snapshot.real(path), code.snapshot.real(code.skill.folder)
