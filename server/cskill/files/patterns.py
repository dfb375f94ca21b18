"""Patterns in `.gitignore` syntax."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Patterns:
    def __init__(self, lines: Iterable[str], *, ignores_case: bool = False) -> None:
        self._fold = str.lower if ignores_case else str
        kept = (self._fold(line) for line in lines if line.strip() and not line.startswith("#"))
        # `a/**` matches what is in `a`, but pathspec would match the folder `a/` too.
        self._lines = [re.sub(r"/\*\*(/?)\s*$", r"/**/*\1", line) for line in kept]

    def matches(self, relative: str) -> bool:
        """Whether the path, or a folder above it, is matched. A folder's path ends in `/`."""
        return bool(self._lines and self._spec.match_file(self._fold(relative)))

    def verdict(self, relative: str, *, is_folder: bool = True) -> bool | None:
        """For a walk that has accepted the folders above: ignored, brought back by `!`, or not named."""
        relative = self._fold(relative)
        if not self._lines or not self._possible_names.fullmatch(relative.rpartition("/")[2]):
            return None
        path = relative + "/" * is_folder
        return next((ignores for pattern, ignores in reversed(self._exact) if pattern.search(path)), None)

    @cached_property
    def _exact(self) -> list[tuple[re.Pattern[str], bool]]:
        """pathspec also matches all below a folder, so `!a/` would undo the lines for what is in it."""
        return [
            (re.compile(rf"(?:{it.regex.pattern})\Z"), it.include)
            for it in self._spec.patterns
            if it.regex and it.include is not None
        ]

    @cached_property
    def _possible_names(self) -> re.Pattern[str]:
        """A quick, generous test that spares most walks the import of pathspec and its slow matching."""
        choices = []
        for line in self._lines:
            name = line.removeprefix("!").rstrip().rstrip("/").rpartition("/")[2]
            plain, special = re.split(r"([\[\\]|$)", name, maxsplit=1)[:2]
            choices.append(re.sub(r"(?:\\[*?])+", ".*", re.escape(plain)) + (".*" if special else ""))
        return re.compile("|".join(choices), re.DOTALL)

    @cached_property
    def _spec(self) -> "GitIgnoreSpec":
        from pathspec import GitIgnoreSpec

        def is_valid(line: str) -> bool:
            try:
                GitIgnoreSpec.from_lines([line])
            except (ValueError, re.error):
                return False  # Git passes over a malformed pattern too.
            return True

        return GitIgnoreSpec.from_lines(filter(is_valid, self._lines))
