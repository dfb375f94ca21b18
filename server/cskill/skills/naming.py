"""Which names a new or renamed skill can take."""

import re

from cskill import contract
from cskill.base.errors import UsageError
from cskill.base.lazy_pattern import lazy_pattern
from cskill.contract.coding_agents import CODING_AGENTS
from cskill.contract.runtime import ANY
from cskill.skills.ignores import NEVER_SEARCHED

_WINDOWS_DEVICE = lazy_pattern(r"con|prn|aux|nul|(com|lpt)\d")
_LONGEST_STANDARD_NAME = 64


def require_usable_name(name: str) -> None:
    normal = contract.normalise_name(name)
    if not normal or normal != name.lower():
        suggestion = f", such as `{normal}`" if normal else ""
        raise UsageError(
            f"`{name}` is not a name that the runtime keeps. Use letters, digits, - and _{suggestion}."
        )
    if ANY.first_with(lambda profile: normal in profile.built_in_skills):
        raise UsageError(f"`{name}` is a built-in skill of {contract.LIBRARY}. Choose another name.")
    _require_usable_folder(name)


def require_standard_name(name: str) -> None:
    """For a `SKILL.md`: one that every coding agent takes."""
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) or len(name) > _LONGEST_STANDARD_NAME:
        normal = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:_LONGEST_STANDARD_NAME].strip("-")
        raise UsageError(
            f"`{name}` is not a name that every coding agent takes. Use up to {_LONGEST_STANDARD_NAME} small "
            f"letters, digits and single hyphens{f', such as `{normal}`' if normal else ''}."
        )
    for host in (it for it in CODING_AGENTS.values() if it.reserved_folder == name):
        raise UsageError(f"{host.title} keeps the folder `{name}` for itself. Choose another name.")
    _require_usable_folder(name)


def _require_usable_folder(name: str) -> None:
    normal = name.lower()
    if normal in NEVER_SEARCHED:
        raise UsageError(f"Skills are never looked for in a folder called `{name}`. Choose another name.")
    if _WINDOWS_DEVICE.fullmatch(normal):
        raise UsageError(f"Windows allows no folder called `{name}`. Choose another name.")
