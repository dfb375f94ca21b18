"""What loading a Python module would do."""

from collections.abc import Iterable, Sequence

from cskill import contract
from cskill.languages.interface import SkillCode
from cskill.languages.loading import Fault, Loading, Mention
from cskill.languages.python import constants
from cskill.languages.python.comments import commentary as commentary
from cskill.languages.python.entry import load_entry
from cskill.languages.python.graph import PythonGraph
from cskill.languages.python.modules import parse, read_module
from cskill.languages.python.proof import Proof
from cskill.languages.python.value_uses import skill_mentions


def prepare(code: SkillCode, entry: str) -> None:
    """Nothing runs in the background."""


def load(code: SkillCode, entry: str) -> Loading:
    return load_entry(PythonGraph(code, code.skill.path(entry)), code.skill.path(entry))


def module_faults(code: SkillCode, path: str) -> Iterable[Fault]:
    return Proof(PythonGraph(code, path)).faults


def exported_names(code: SkillCode, path: str) -> list[str] | None:
    module = read_module(code.snapshot, path, code.limits.file_size)
    public = sorted(name for name in module.bindings if name[0] not in "_*")
    return None if module.tree is None or (not public and "*" in module.bindings) else public


def mentions(code: SkillCode, path: str) -> Iterable[Mention]:
    return skill_mentions(read_module(code.snapshot, path, code.limits.file_size))


def imports_of(code: SkillCode, path: str) -> Sequence[str]:
    return ()  # Of the workspace, a skill can import only its own `src/`.


def possibly_loaded(code: SkillCode, files: Sequence[str]) -> Sequence[str]:
    return files


def has_in_a_string(code: SkillCode, path: str, text: str) -> bool:
    return False


def word_lists(code: SkillCode, path: str, word: str) -> Iterable[set[str]]:
    return constants.word_lists(read_module(code.snapshot, path, code.limits.file_size), word)


def defines_action(data: bytes) -> bool:
    return contract.ACTION in parse("", data).bindings
