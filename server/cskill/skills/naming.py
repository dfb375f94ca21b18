"""Which names a new or renamed skill can take."""

import re

from cskill import contract
from cskill.base.errors import UsageError
from cskill.contract.runtime import ANY
from cskill.skills.ignores import NEVER_SEARCHED

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def require_usable_name(name: str) -> None:
    normal = contract.normalise_name(name)
    if not normal or normal != name.lower():
        suggestion = f", such as `{normal}`" if normal else ""
        raise UsageError(
            f"`{name}` is not a name that the runtime keeps. Use letters, digits, - and _{suggestion}."
        )
    if ANY.first_with(lambda profile: normal in profile.built_in_skills):
        raise UsageError(f"`{name}` is a built-in skill of {contract.LIBRARY}. Choose another name.")
    if normal in NEVER_SEARCHED:
        raise UsageError(f"Skills are never looked for in a folder called `{name}`. Choose another name.")
    if _WINDOWS_DEVICE.fullmatch(normal):
        raise UsageError(f"Windows allows no folder called `{name}`. Choose another name.")
