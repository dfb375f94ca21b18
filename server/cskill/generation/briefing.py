"""Gathers what the model needs to know for one module."""

import os
import re

from cskill import paths
from cskill.check.checker import Checker
from cskill.generation.plan import Step, mentions
from cskill.generation.prompt import Brief, Interface
from cskill.generation.request import GenerateRequest
from cskill.javascript.packages import package_scope
from cskill.skill.examples import read_examples
from cskill.skill.freshness import backup_path, find_modules
from cskill.skill.library import choose_runtime
from cskill.skill.model import Skill
from cskill.skill.record import fingerprint, plain_text, read_record
from cskill.skill.specs import CODE_SUFFIXES, SpecFunction, find_specs, read_spec
from cskill.workspace.snapshot import Snapshot

_MAX_SOURCE = 6000
"""Characters of a dependency that is shown whole."""
_MAX_DECLARATION = 200
_CODE_PATH = re.compile(r"(?<![\w./@-])[\w./@-]+\.(?:[cm]?js|py)\b")


def make_brief(checker: Checker, request: GenerateRequest, step: Step) -> Brief:
    """The checker's snapshot holds the modules drafted so far, so their exports are the real ones."""
    snapshot, skill = checker.snapshot, request.skill
    is_python = step.target.endswith(".py")
    return Brief(
        target=step.target,
        spec=plain_text(step.spec),
        earlier_spec=_earlier_spec(snapshot, skill, step),
        existing_code=None if step.existing is None else plain_text(step.existing),
        descriptor=_text(snapshot, skill.descriptor_path),
        examples=read_examples(snapshot, skill).examples,
        interfaces=[_interface(checker, skill, path) for path in _imported_files(snapshot, skill, step)],
        wanted_exports=step.wanted_exports,
        runtime="any" if is_python else choose_runtime(snapshot, skill, request.runtime).runtime,
        is_commonjs=_is_commonjs(snapshot, step.module.path),
    )


def _text(snapshot: Snapshot, path: str) -> str:
    data = snapshot.read(path)
    return plain_text(data) if isinstance(data, bytes) else ""


def _earlier_spec(snapshot: Snapshot, skill: Skill, step: Step) -> str | None:
    """The backup, unless the record shows that the code was made from some other text."""
    backup = snapshot.read(backup_path(skill, step.module.spec.name))
    origin = read_record(snapshot, skill).modules.get(step.target)
    if step.existing is None or not isinstance(backup, bytes):
        return None
    is_other_text = origin and step.module.code != "unrecorded" and origin.spec != fingerprint(backup)
    return None if is_other_text else plain_text(backup)


def _imported_files(snapshot: Snapshot, skill: Skill, step: Step) -> list[str]:
    """The modules that the plan puts first, and the files with no spec that this spec names."""
    found = [need.path for need in step.needs]
    generated = {module.path for module in find_modules(snapshot, skill)}
    for name in _CODE_PATH.findall(plain_text(step.spec)):
        folders = (os.path.dirname(step.module.path), skill.path("src"), skill.folder)
        places = (os.path.normpath(os.path.join(folder, name)) for folder in folders)
        path = next((place for place in places if snapshot.is_file(place)), None)
        if path and path not in generated and not os.path.isabs(name):
            found.append(path)
    return [path for path in dict.fromkeys(found) if snapshot.is_file(path)]


def _interface(checker: Checker, skill: Skill, path: str) -> Interface:
    snapshot = checker.snapshot
    target, source = paths.relative(path, skill.folder), _text(snapshot, path)
    spec = next((spec for spec in find_specs(snapshot, skill) if spec.target == target), None)
    functions = read_spec(snapshot, spec).functions if spec else {}
    names = sorted(checker.exported_names(path) or ()) if path.endswith(CODE_SUFFIXES) else []
    if path.endswith(".py"):
        # What it takes from other packages is an attribute too, but not what it offers.
        borrowed = " ".join(re.findall(r"(?m)^(?:import|from [^.\s]\S* import) (.*)", source))
        names = [name for name in names if not mentions(borrowed, name)]
    described = {name: _description(name, functions) for name in names}
    is_shown = spec and len(source) <= _MAX_SOURCE and not (described and all(described.values()))
    exports = {
        name: " ".join(filter(None, [f"`{_declaration(name, source)}`", description]))
        for name, description in described.items()
    }
    return Interface(target, _is_commonjs(snapshot, path), exports, source if is_shown else None)


def _description(name: str, functions: dict[str, SpecFunction]) -> str:
    return next((found.description for word, found in functions.items() if mentions(word, name)), "")


def _declaration(name: str, source: str) -> str:
    """Only up to the parameters: what follows may be a secret or a wall of text."""
    pattern = (
        rf"(?:async )?(?:function\*?|def) {re.escape(name)}\s*\([^()]*\)"
        rf"|\b{re.escape(name)} = (?:async )?(?:function ?)?\([^()]*\)|class {re.escape(name)}\b"
    )
    match = re.search(pattern, source)
    return " ".join(match.group().split())[:_MAX_DECLARATION] if match else name


def _is_commonjs(snapshot: Snapshot, path: str) -> bool:
    if not path.endswith(".js"):
        return path.endswith(".cjs")
    package = package_scope(snapshot, os.path.dirname(snapshot.real(path)))
    return package is not None and package.fields.get("type") == "commonjs"
