"""The language of a file that is generated. Besides code, a spec can make JSON."""

import json
import re

from cskill.files.snapshot import Snapshot
from cskill.languages.interface import ReplySyntax, Style
from cskill.languages.known import language_of
from cskill.skills.specs import DATA_SUFFIXES


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


JSON = ReplySyntax(
    "JSON", ("json", "jsonc"), re.compile(r"[\[{]"), re.compile(r"//"), re.compile(""), _is_json
)


def is_data(target: str) -> bool:
    return target.endswith(DATA_SUFFIXES)


def syntax_of(target: str) -> ReplySyntax:
    return JSON if is_data(target) else language_of(target).prompts.REPLY_SYNTAX


def style_of_file(snapshot: Snapshot, path: str) -> Style | None:
    """None for data."""
    return None if is_data(path) else language_of(path).prompts.style_of(snapshot, path)
