"""Whether each module is up to date with its spec. Content decides; only the library goes by time."""

from typing import Literal, NamedTuple

from cskill.skill import contract
from cskill.skill.model import Skill
from cskill.skill.record import fingerprint, read_record
from cskill.skill.specs import Spec, find_specs
from cskill.workspace.snapshot import Snapshot

CodeState = Literal["missing", "generated", "edited", "unrecorded", "accepted"]
"""`unrecorded` code was written by hand or by the library; `edited` code by cskill, and then changed.
Either becomes `accepted` when its author declares it up to date."""


class Module(NamedTuple):
    spec: Spec
    path: str
    """Where its code is, or will be."""
    code: CodeState
    spec_changed: bool
    """Whether the code was made from another text of the spec."""

    @property
    def is_stale(self) -> bool:
        return self.code == "missing" or self.spec_changed

    @property
    def is_protected(self) -> bool:
        """Whether replacing the code could lose somebody's work."""
        return self.code in ("edited", "unrecorded", "accepted")


def find_modules(snapshot: Snapshot, skill: Skill) -> list[Module]:
    """One for each spec whose target is code. Other files in `specs/` are notes."""
    specs = [spec for spec in find_specs(snapshot, skill) if spec.is_code] if skill.is_code else []
    if not specs:
        return []
    return snapshot.memo(("freshness", skill.folder), lambda: [_module(snapshot, skill, s) for s in specs])


def stale_modules(snapshot: Snapshot, skill: Skill) -> list[Spec]:
    """The specs whose code is missing, or was made from an earlier text."""
    return [module.spec for module in find_modules(snapshot, skill) if module.is_stale]


def backup_path(skill: Skill, spec_name: str) -> str:
    return skill.path(f"{contract.SPECS_FOLDER}/{contract.BACKUP_FOLDER}/{spec_name}")


def looks_older_than_spec(snapshot: Snapshot, module: Module) -> bool:
    """The test by which the library decides to generate existing code again."""
    spec_time, code_time = snapshot.modified(module.spec.path), snapshot.modified(module.path)
    return spec_time is not None and code_time is not None and spec_time > code_time


def fingerprint_of(snapshot: Snapshot, path: str) -> str | None:
    data = snapshot.read(path)
    return fingerprint(data) if isinstance(data, bytes) else None


def _module(snapshot: Snapshot, skill: Skill, spec: Spec) -> Module:
    path = skill.path(spec.target)
    if snapshot.kind(path) is None:
        return Module(spec, path, "missing", False)
    origin = read_record(snapshot, skill).modules.get(spec.target)
    current = fingerprint_of(snapshot, spec.path)
    if origin and origin.code == fingerprint_of(snapshot, path):
        return Module(spec, path, "accepted" if origin.accepted else "generated", current != origin.spec)
    backup = fingerprint_of(snapshot, backup_path(skill, spec.name))
    # Where the backup has caught up with the spec and our record has not, the library has been at work.
    if origin and (current == origin.spec or current != backup):
        return Module(spec, path, "edited", current != origin.spec)
    return Module(spec, path, "unrecorded", backup is not None and current != backup)
