"""Patterns in `.gitignore` syntax."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Patterns:
    def __init__(self, lines: Iterable[str]) -> None:
        kept = (line for line in lines if line.strip() and not line.startswith("#"))
        # `a/**` matches what is in `a`, but pathspec would match the folder `a/` too.
        self._lines = [line.rstrip() + "/*" if line.rstrip().endswith("/**") else line for line in kept]

    def matches(self, relative: str) -> bool:
        """Whether the path, or a folder above it, is matched. A folder's path ends in `/`."""
        return bool(self._lines and self._spec.match_file(relative))

    def verdict(self, relative: str, *, is_folder: bool = True) -> bool | None:
        """For a walk that has accepted the folders above: ignored, brought back by `!`, or not named."""
        if not self._lines or not self._possible_names.fullmatch(relative.rpartition("/")[2]):
            return None
        return self._spec.check_file(relative + "/" * is_folder).include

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
