"""The files that a shell script certainly reads with `source`, where it finds them from its own place."""

import os
import re
from collections import Counter
from collections.abc import Iterator

from cskill.base.lazy_pattern import lazy_pattern

_HERE = "\0"
"""Stands for the script's folder, whose real name may hold anything."""
_ITSELF = r"\$(?:0|BASH_SOURCE|\{0\}|\{BASH_SOURCE(?:\[0\])?(?::-\$0)?\})"
_REWRITES = (
    (lazy_pattern(r"\$\{(?:0|BASH_SOURCE(?:\[0\])?)%/\*\}"), _HERE),
    (lazy_pattern(_ITSELF), f"{_HERE}/script"),
    (lazy_pattern(r"\$\((?:realpath|readlink -f) (?:-- )?([^\s$()]+)\)"), r"\1"),
    (lazy_pattern(r"\$\(dirname (?:-- )?([^\s$()]+)\)"), r"\1/.."),
    (
        lazy_pattern(r"\$\((?:CDPATH= )?cd (?:-[P-] )*([^\s$()]+)(?: [\d&]?> ?\S+)* ?(?:&&|;) pwd(?: -P)?\)"),
        r"\1",
    ),
)
_HEREDOC = lazy_pattern(r"<<-? ?['\"]?(\w+)")
_ASSIGNMENT = lazy_pattern(r"(?:readonly |export |declare -r )?(\w+)=(.{1,400})")
_SOURCE = lazy_pattern(r"(?:source|\.) +(.{1,400}?)(?: +\|\| +exit.*| +#.*)?")
_MOST_LEVELS = 4


def sourced_files(text: str, folder: str) -> Iterator[tuple[int, str]]:
    """Each with its line. An indented line may depend on a condition, and is passed over."""
    variables: dict[str, str] = {}
    assignments, closing = Counter(re.findall(r"\b(\w+)=", text)), None
    for number, line in enumerate(text.split("\n")):
        if closing:
            closing = None if line.strip() == closing else closing
        elif heredoc := _HEREDOC.search(line):
            closing = heredoc[1]
        elif (given := _ASSIGNMENT.fullmatch(line.rstrip())) and assignments[given[1]] == 1:
            variables[given[1]] = _expanded(given[2], variables)
        elif sourced := _SOURCE.fullmatch(line.rstrip()):
            path = _expanded(sourced[1], variables)
            if re.fullmatch(rf"{_HERE}/[\w./-]+", path):
                yield number, os.path.normpath(folder + path[1:])


def _expanded(word: str, variables: dict[str, str]) -> str:
    word = re.sub(
        r"\$(?:(\w+)|\{(\w+)\})", lambda it: variables.get(it[1] or it[2], it[0]), word.replace('"', "")
    )
    for pattern, replacement in _REWRITES * _MOST_LEVELS:
        word = pattern.sub(replacement, word)
    return word if len(word) < 1000 else "$"
