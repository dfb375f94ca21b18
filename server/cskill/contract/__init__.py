"""The contract between a skill and AchillesAgentLib. It is data only.

This module has the names that every version of the library shares. What differs is in `profiles/`.
"""

from typing import Literal

from cskill.base.lazy_pattern import lazy_pattern

Engine = Literal["library", "builtin"]
ENGINES: tuple[Engine, ...] = ("library", "builtin")

LIBRARY = "achillesAgentLib"
LIBRARY_SOURCE = "github:AssistOS-AI/AchillesAgentLib"
"""It is not on npm."""
LIBRARY_NAMES = (LIBRARY, "ploinky-agent-lib")
MINIMUM_NODE = (20, 19)
MODEL_CLIENT = "utils/LLM"
"""How the paths begin of the library's modules that call models."""

SKILLS_FOLDER = "skills"
DESCRIPTOR = "cskill.md"
EXAMPLES = "examples.toml"
RECORD = "cskill.generated.json"
SPECS_FOLDER = "specs"
BACKUP_FOLDER = ".backup"
ACTION = "action"
INPUT_FORMAT = "input-format"

JAVASCRIPT_ENTRIES = ("src/index.mjs", "src/index.js")
PYTHON_ENTRY = "src/index.py"
ENTRIES = (*JAVASCRIPT_ENTRIES, PYTHON_ENTRY)
"""The first of these that is a regular file is the entry."""
CODE_SUFFIXES = (".mjs", ".js", ".cjs", ".py")

GENERATOR = "mirror-code-generator"
BUILT_IN_SKILLS = (GENERATOR, "bash", "edit", "glob", "grep", "read", "webfetch", "write")

FORMER_DESCRIPTORS = ("cgskill.md", "iskill.md")
FORMER_SKILLS_FOLDER = ".AchillesSkills"

_NOT_IN_NAMES = lazy_pattern(r"[^a-z0-9_-]+")


def normalise_name(name: str) -> str:
    """A skill's name as the library compares it."""
    return _NOT_IN_NAMES.sub("-", name.lower()).strip("-")
