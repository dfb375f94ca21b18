"""A new skill that checks clean and passes its own example."""

import os
from typing import Literal, NamedTuple

from cskill import paths
from cskill.errors import UsageError
from cskill.skill import contract
from cskill.skill.model import Skill

Language = Literal["javascript", "python"]

_DESCRIPTOR = """\
# {name}

## Description
Greets a person by name.

## Input Format
The person's name, as plain text.

## Output Format
One line of greeting.
"""
_EXAMPLES = """\
# `cskill test` runs these, and `cskill run {name} PROMPT --save NAME` adds one.

[[example]]
name = "greets by name"
prompt = "Ada"
result = "Hello, Ada!"
"""
_CODE: dict[Language, str] = {
    "javascript": """\
export async function action({ promptText }) {
    const name = promptText.trim() || 'world';
    return `Hello, ${name}!`;
}
""",
    "python": """\
def action(args):
    name = args["promptText"].strip() or "world"
    return f"Hello, {name}!"
""",
}
_SPEC = """\
# {name}

The skill's entry module.

## Main Functions
- action (args): Trims `promptText`, which is a person's name, and returns the string `Hello, NAME!`.
  For an empty prompt, the name is `world`.
"""
_ENTRIES: dict[Language, str] = {
    "javascript": contract.JAVASCRIPT_ENTRIES[0],
    "python": contract.PYTHON_ENTRY,
}


class NewSkill(NamedTuple):
    skill: Skill
    files: list[str]
    main_file: str
    """The one to edit first: the entry, or its spec."""


def create_skill(start: str, name: str, *, language: Language = "javascript", spec: bool = False) -> NewSkill:
    """In the `skills` folder that `start` has or lies in. A name with a `/` is a path from `start`."""
    folder = _folder_for(start, name)
    name = os.path.basename(folder)
    require_usable_name(name)
    entry = _ENTRIES[language]
    main = f"{contract.SPECS_FOLDER}/{entry.removeprefix('src/')}.md" if spec else entry
    contents = {
        main: _SPEC.format(name=name) if spec else _CODE[language],
        contract.EXAMPLES: _EXAMPLES.format(name=name),
        # Last, so that a watcher never sees half a skill.
        contract.DESCRIPTOR: _DESCRIPTOR.format(name=name),
    }
    try:
        if os.path.lexists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
            raise UsageError(f"{paths.relative(folder, start)} already exists. Choose another name.")
        parent = os.path.dirname(folder)
        for other in os.listdir(parent) if os.path.isdir(parent) else ():
            if other != name and other.lower() == name.lower():
                raise UsageError(f"`{other}` already exists, and names ignore letter case. Choose another.")
        for file, text in contents.items():
            path = paths.join(folder, file)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "x", encoding="utf-8", newline="\n") as opened:
                opened.write(text)
    except OSError as error:
        raise UsageError(f"Cannot create {paths.relative(folder, start)}: {error.strerror}.") from None
    return NewSkill(
        Skill(folder), sorted(paths.join(folder, file) for file in contents), paths.join(folder, main)
    )


def _folder_for(start: str, name: str) -> str:
    if os.path.dirname(name):
        return os.path.normpath(os.path.join(start, name))
    own = paths.join(start, contract.SKILLS_FOLDER)
    if os.path.basename(start) == contract.SKILLS_FOLDER and not os.path.isdir(own):
        return paths.join(start, name)
    # Inside a skill, the new one goes beside it: the runtime never looks for a skill within a skill.
    for folder in paths.ancestors(start):
        if os.path.isfile(paths.join(folder, contract.DESCRIPTOR)):
            return paths.join(os.path.dirname(folder), name)
    return paths.join(own, name)


def require_usable_name(name: str) -> None:
    normal = contract.normalise_name(name)
    if not normal or normal != name.lower():
        suggestion = f", such as `{normal}`" if normal else ""
        raise UsageError(
            f"`{name}` is not a name that the runtime keeps. Use letters, digits, - and _{suggestion}."
        )
    if normal in contract.BUILT_IN_SKILLS:
        raise UsageError(f"`{name}` is a built-in skill of {contract.LIBRARY}. Choose another name.")
