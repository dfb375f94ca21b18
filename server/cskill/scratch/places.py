"""Translates between the paths of a scratch copy and those that they stand for."""

import os
import re
from collections.abc import Collection, Mapping
from urllib.parse import quote, unquote

from cskill.base import paths

_IS_WINDOWS = os.name == "nt"
_SEPARATOR = r"(?:\\\\|[\\/])" if _IS_WINDOWS else "/"
"""A pattern. JSON doubles a backslash."""
_SHARES = "UNC"
"""On Windows, the folder of the copy that holds network paths."""


class Places:
    def __init__(self, base: str, copied: Collection[str], aliases: Mapping[str, str] | None = None) -> None:
        """`base` stands for the root of the disk. On Windows, each drive is a folder in it.

        A path in one of the `aliases` leads to the copy of its real path.
        """
        self.base = base
        self.copied = copied
        self._aliases = aliases or {}
        flags = re.IGNORECASE if _IS_WINDOWS else re.NOFLAG
        spellings = {spelt for top in copied for spelt in (top, _as_in_url(top))}
        tops = "|".join(map(_any_spelling, sorted(spellings, key=len, reverse=True)))
        self._in_urls = {os.path.normcase(spelt) for spelt in spellings - set(copied)}
        self._originals = re.compile(rf"(?<![\w.-])(?:{tops or '(?!)'})(?![\w-]|\.\w)", flags)
        root = rf"([\\/]+)(?:([A-Z])\b|{_SHARES}[\\/]+)" if _IS_WINDOWS else "/?"
        self._copies = re.compile(
            rf"(?:{_any_spelling(base)}|{_any_spelling(_as_in_url(base))}){root}", flags
        )

    def inside(self, path: str) -> str:
        for way, real in self._aliases.items():
            if paths.is_within(os.path.normcase(path), os.path.normcase(way)):
                path = real + path[len(way) :]
                break
        drive, rest = os.path.splitdrive(path)
        folder = drive[0].upper() if drive[1:] == ":" else drive and _SHARES + drive[1:]
        return os.path.normpath(os.path.join(self.base, folder, rest.lstrip(os.sep)))

    def text_in(self, text: str) -> str:
        return self._originals.sub(self._spelt_inside, text)

    def value_in(self, value: str) -> str:
        """Like `text_in`. A value that is one whole path may also reach the project through a link."""
        if (moved := self.text_in(value)) != value or not os.path.isabs(value) or "\0" in value:
            return moved
        real = os.path.realpath(value) + os.sep * value.endswith(("/", os.sep))
        return self.text_in(real) if self._originals.match(real) else value

    def text_out(self, text: str) -> str:
        if not _IS_WINDOWS:
            return self._copies.sub("/", text)
        return self._copies.sub(lambda found: f"{found[2]}:" if found[2] else found[1] * 2, text)

    def _spelt_inside(self, found: re.Match[str]) -> str:
        """With the separator that the text uses, or JSON and URLs would no longer be valid."""
        separator = re.findall(_SEPARATOR, found[0])[-1]
        path = found[0].replace(separator, os.sep)
        is_in_url = os.path.normcase(path) in self._in_urls
        inside = _as_in_url(self.inside(unquote(path))) if is_in_url else self.inside(path)
        return inside.replace(os.sep, separator)


def _any_spelling(path: str) -> str:
    return _SEPARATOR.join(map(re.escape, path.split(os.sep)))


def _as_in_url(path: str) -> str:
    return quote(os.fsencode(path), safe=":" + os.sep)
