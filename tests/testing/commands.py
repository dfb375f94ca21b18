"""A `SKILL.md` skill whose commands are run by the real command."""

import json
import textwrap
import tomllib

import pytest

from cskill.execution.confinement import system_guard

COUNT = "import sys\nprint(len(open(sys.argv[1]).readlines()))\n"
DATA = '{ "data.csv" = "a\\nb\\n" }'

needs_guard = pytest.mark.skipif(
    "seccomp" not in system_guard.describe(), reason="needs a guard that reports"
)


def skill(project, files=None, *examples, folder="skills/rows", text=""):
    """`files` lie in the skill, beside `scripts/count.py`."""
    name = folder.rpartition("/")[2]
    own = {
        "SKILL.md": f"---\nname: {name}\ndescription: Counts rows.\n---\n{textwrap.dedent(text)}",
        "scripts/count.py": COUNT,
        **({"examples.toml": "\n".join(examples)} if examples else {}),
        **(files or {}),
    }
    project.write({".git/HEAD": "", **{f"{folder}/{it}": own[it] for it in own if own[it] is not None}})


def example(command, name=None, **keys):
    """The values are TOML."""
    lines = [f"name = {json.dumps(name or command)}", f"command = {json.dumps(command)}"]
    return "\n".join(["[[example]]", *lines, *(f"{key} = {value}" for key, value in keys.items()), ""])


def saved(project, folder="skills/rows"):
    return tomllib.loads((project.root / folder / "examples.toml").read_text("utf-8"))["example"]
