"""Which specs to write from the code, and which of them hold work that the code may lack."""

import os
from collections.abc import Collection, Iterator
from typing import NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import plain_text
from cskill.changes.consent import Protected
from cskill.codegen.code.plan import spec_label, usable_modules
from cskill.codegen.outcome import GenerationError
from cskill.codegen.privacy import Disclosure
from cskill.files.disk import Unreadable
from cskill.files.snapshot import Snapshot
from cskill.skills.freshness import SpecModule
from cskill.skills.model import Skill
from cskill.skills.record import read_record
from cskill.skills.specs import Spec, target_of
from cskill.skills.trees import files_below, is_never_searched

_NOT_A_MODULE = lazy_pattern(r"\..*|__pycache__|__tests__|tests?|test_.*\.py|.*\.(test|spec|min)\.[cm]?js")


class SpecStep(NamedTuple):
    module: SpecModule
    code: bytes
    existing: bytes | None
    """The spec as it is, if there is one."""

    @property
    def target(self) -> str:
        return self.module.spec.target

    @property
    def label(self) -> str:
        return spec_label(self.module)


def plan_specs(
    snapshot: Snapshot, skill: Skill, disclosure: Disclosure, *, force: bool, targets: Collection[str]
) -> list[SpecStep]:
    """The modules with no spec and the edited ones. With force, all whose code is somebody's work."""
    if problem := read_record(snapshot, skill).problem:
        raise GenerationError(problem)
    known = [module for module in usable_modules(snapshot, skill) if module.code != "missing"]
    new = list(_unspecified(snapshot, skill, {module.path for module in known}))
    if unknown := set(targets) - {module.spec.target for module in (*known, *new)}:
        raise GenerationError(f"There is no module {min(unknown)}.")
    if targets:
        chosen = [module for module in (*known, *new) if module.spec.target in targets]
    else:
        chosen = [*new, *(it for it in known if it.code == "edited" or (force and it.is_protected))]
    steps = []
    for module in sorted(chosen):
        code, spec = snapshot.read(module.path), snapshot.read(module.spec.path)
        if isinstance(code, Unreadable):
            raise GenerationError(f"Cannot read {module.spec.target}: {code.reason}.")
        needed = [module.path, *([module.spec.path] if isinstance(spec, bytes) else [])]
        if plain_text(code).strip() and None not in map(disclosure.text, needed):
            _require_writable(snapshot, skill, module)
            steps.append(SpecStep(module, code, spec if isinstance(spec, bytes) else None))
    return steps


def protected_specs(snapshot: Snapshot, plan: list[SpecStep], unsaved: Collection[str]) -> list[Protected]:
    unsaved = {os.path.realpath(path) for path in unsaved}
    found = []
    for step in plan:
        path = snapshot.real(step.module.spec.path)
        if path in unsaved:
            found.append(Protected(path, step.label, "unsaved"))
        elif step.module.spec_changed:
            found.append(Protected(path, step.label, "spec-edited"))
        elif not step.module.is_tracked:
            found.append(Protected(path, step.label, "untracked"))
    return found


def _unspecified(snapshot: Snapshot, skill: Skill, specified: set[str]) -> Iterator[SpecModule]:
    for path in files_below(snapshot, skill.path("src"), None, _is_no_module, only_regular=False):
        if path.endswith(contract.CODE_SUFFIXES) and not _is_no_module(path) and path not in specified:
            target = paths.relative(path, skill.folder)
            # The library drops a leading `src/` from a spec's name, so `src/src/a.mjs` keeps one.
            names = (f"{target.removeprefix('src/')}.md", f"{target}.md")
            spec_name = next(it for it in names if target_of(it) == target)
            spec = Spec(skill.path(f"{contract.SPECS_FOLDER}/{spec_name}"), spec_name, target)
            yield SpecModule(spec, path, "unrecorded", False)


def _is_no_module(path: str) -> bool:
    return is_never_searched(path) or bool(_NOT_A_MODULE.fullmatch(os.path.basename(path)))


def _require_writable(snapshot: Snapshot, skill: Skill, module: SpecModule) -> None:
    real, home = snapshot.real(module.spec.path), snapshot.real(skill.folder)
    if not paths.is_within(real, home) or real.endswith(contract.CODE_SUFFIXES):
        raise GenerationError(
            f"{spec_label(module)} leads through a symlink to {real}, so it is not written."
        )
    nearest = next(path for path in paths.ancestors(real) if snapshot.kind(path))
    if snapshot.is_dir(nearest) == (nearest == real):
        blocker = paths.relative(nearest, home)
        raise GenerationError(f"Cannot write {spec_label(module)}: {blocker} is in the way.")
