"""Each command's argument is a typed record, from which its checks follow. `dry_run` is sent as `dryRun`."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass, fields, is_dataclass
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from cskill.base.errors import UsageError
from cskill.contract import DESCRIPTOR
from cskill.contract.coding_agents import AGENT_DESCRIPTOR
from cskill.contract.runtime import BY_NAME
from cskill.files.snapshot import Snapshot
from cskill.lsp.uris import path_of
from cskill.skills.discovery import agent_at, agent_for, owner_of, skills_in
from cskill.skills.model import Skill

Json = dict[str, Any]


class Check(NamedTuple):
    wanted: str
    read: Callable[[Any], Any]
    """Gives None for a value that will not do."""


def one_of(*choices: str) -> Check:
    return Check(f"one of {', '.join(choices)}", lambda it: it if it in choices else None)


def _path(uri: object) -> str | None:
    if not isinstance(uri, str) or not uri or "\0" in uri:
        return None
    return os.path.normpath(uri) if os.path.isabs(uri) else path_of(uri)


Path = Annotated[str, Check("a file URI", _path)]
RuntimeName = Annotated[str, one_of(*BY_NAME)]
Count = Annotated[
    int,
    Check("a whole number from 1 to 10000", lambda it: it if type(it) is int and 0 < it <= 10_000 else None),
]
Seconds = Annotated[
    float,
    Check(
        "a positive number of seconds", lambda it: it if type(it) in (int, float) and 0 < it < 1e9 else None
    ),
]
_TYPE_NAMES = {str: "a string", bool: "true or false", dict: "an object", int: "a number"}


@dataclass(frozen=True, kw_only=True)
class Arguments:
    background: bool = False

    def find_skill(self, roots: Sequence[str]) -> Skill:
        """As it is on disk, which is what commands work on."""
        raise UsageError("This command needs a `skill`.")


@dataclass(frozen=True, kw_only=True)
class OfSkill(Arguments):
    skill: Path

    def find_skill(self, roots: Sequence[str]) -> Skill:
        return skill_at(self.skill)


@dataclass(frozen=True, kw_only=True)
class OfSkillOrAgent(OfSkill):
    def find_skill(self, roots: Sequence[str]) -> Skill:
        return agent_at(Snapshot(), self.skill) or skill_at(self.skill)


@dataclass(frozen=True, kw_only=True)
class OfFolder(Arguments):
    folder: Path | None = None
    skill: Path | None = None
    """A code action sends this with every command."""

    def place(self, roots: Sequence[str]) -> str:
        if place := self.folder or self.skill or next(iter(roots), None):
            return place
        raise UsageError("Open a folder first, or give `folder`.")

    def find_skill(self, roots: Sequence[str]) -> Skill:
        return agent_for(Snapshot(), self.place(roots))


def skill_at(path: str) -> Skill:
    snapshot = Snapshot()
    if skill := owner_of(snapshot, path):
        # Beside another descriptor, a `SKILL.md` leaves runs and examples to that one.
        return skills_in(snapshot, skill.folder)[0] if skill.traits.is_skill_md else skill
    raise UsageError(
        f"{path} is not in a skill: no saved {DESCRIPTOR} or {AGENT_DESCRIPTOR} is there or above it."
    )


def read_arguments(record: Any, given: Json, command: str) -> Any:
    """A field that is absent or null has its default, and one that is unknown is ignored."""
    hints, values = get_type_hints(record, include_extras=True), {}
    for field in fields(record):
        name = re.sub(r"_(\w)", lambda letter: letter[1].upper(), field.name)
        if given.get(name) is not None or field.default is MISSING:
            check = _check_for(hints[field.name], command)
            if (value := check.read(given.get(name))) is None:
                raise UsageError(f"`{name}` in the argument of {command} must be {check.wanted}.")
            values[field.name] = value
    return record(**values)


def _check_for(hint: Any, command: str) -> Check:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin is Annotated:
        check: Check = parts[1]
        return check
    if origin is Literal:
        return one_of(*parts)
    if type(None) in parts:
        return _check_for(parts[0], command)
    if origin is tuple:
        item = _check_for(parts[0], command)

        def read_items(given: object) -> tuple[object, ...] | None:
            items = tuple(map(item.read, given)) if isinstance(given, list) else (None,)
            return None if None in items else items

        return Check(f"a list, each item {item.wanted}", read_items)
    if is_dataclass(origin):
        return Check(
            "an object", lambda it: read_arguments(origin, it, command) if isinstance(it, dict) else None
        )
    # Lua and Emacs Lisp write an empty object as an empty list.
    return Check(
        _TYPE_NAMES[origin],
        lambda it: {} if origin is dict and it == [] else it if type(it) is origin else None,
    )
