"""What a new skill of each kind holds. In each, `{folder}` stands for the skill's name."""

from collections.abc import Sequence
from typing import NamedTuple

from cskill import contract
from cskill.languages.interface import Language
from cskill.skills.kind import Kind


class NewFiles(NamedTuple):
    descriptor: str
    example: str
    others: dict[str, str]
    main: str | None
    """The file to edit first, if that is not the descriptor."""
    trial: str
    """A prompt or a command to try it with."""


_SPEC = """\
# {folder}

The skill's entry module.

## Main Functions
- action (args): Trims `promptText`, which is a person's name, and returns the string `Hello, NAME!`.
  For an empty prompt, the name is `world`.
"""
_CODE_SKILL = """\
# {folder}

## Description
Greets a person by name.

## Input Format
The person's name, as plain text.

## Output Format
One line of greeting.
"""
_ORCHESTRATOR = """\
# {folder}

## Description
Answers a request with the help of other skills.

## Instructions
Use the skills that fit the request. Then answer in one sentence.

## Allowed Skills
"""
_COMMAND = "python3 scripts/greet.py Ada"
_SKILL_MD = f"""\
---
name: "{{folder}}"
description: Greets a person by name. Use when asked for a greeting.
---

# {{folder}}

Run this with the person's name, and pass on what it prints. The path starts in this skill's folder.

```sh
{_COMMAND}
```
"""
_SCRIPT = '''\
"""Greets a person by name."""

import argparse

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("name", help="the person to greet")
print(f"Hello, {parser.parse_args().name}!")
'''


def files_of(kind: Kind, language: Language, *, spec: bool, neighbours: Sequence[str]) -> NewFiles:
    """`neighbours` are the names of the skills that an orchestrator could call."""
    if kind.is_skill_md:
        example = f'name = "greets by name"\ncommand = "{_COMMAND}"\nresult = "Hello, Ada!"\n'
        return NewFiles(_SKILL_MD, example, {"scripts/greet.py": _SCRIPT}, None, _COMMAND)
    if kind.plans:
        example = (
            'name = "answers"\nprompt = "Hello"\nreplies = [{ answer = "Hello!" }]\ncontains = "Hello!"\n'
        )
        return NewFiles(_ORCHESTRATOR + "".join(f"- {it}\n" for it in neighbours), example, {}, None, "Hello")
    main = f"{contract.SPECS_FOLDER}/{language.entry.removeprefix('src/')}.md" if spec else language.entry
    example = 'name = "greets by name"\nprompt = "Ada"\nresult = "Hello, Ada!"\n'
    return NewFiles(_CODE_SKILL, example, {main: _SPEC if spec else language.sample_entry}, main, "Ada")
