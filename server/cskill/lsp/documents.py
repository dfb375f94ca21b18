"""The files that the client has open."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from lsprotocol import types

from cskill.base.text import LineIndex, decode_as_saved, utf16_codec
from cskill.files import disk
from cskill.lsp.positions import Encoding, from_units

BOM = "\ufeff"


class _OnDisk(NamedTuple):
    text: str | None = None
    has_hidden_encoding: bool = False
    stamp: disk.Stamp = None


class Document(NamedTuple):
    """One version of an open file. It never changes, so threads can share it."""

    uri: str
    path: str
    real: str
    version: int
    lines: LineIndex
    saved: _OnDisk
    """The file as it was when the editor last read or wrote it."""

    def edited(
        self, version: int, changes: Sequence[types.TextDocumentContentChangeEvent], encoding: Encoding
    ) -> "Document":
        lines = self.lines
        for change in changes:
            text = change.text
            if isinstance(change, types.TextDocumentContentChangePartial):
                ends = (change.range.start, change.range.end)
                start, end = sorted(_offset(lines, position, encoding) for position in ends)
                text = lines.text[:start] + text + lines.text[end:]
            lines = LineIndex(text)
        stamp = disk.stamp(self.path)
        now = self.saved if stamp and stamp == self.saved.stamp else _read(self.path)
        # An editor tells of a reload as of any edit. Typing in a deleted file begins a new one.
        is_in_step = now is not self.saved and now.text in (None, _comparable(lines.text))
        return self._replace(version=version, lines=lines, saved=now if is_in_step else self.saved)

    def after_saving(self) -> "Document":
        return self._replace(saved=_read(self.path))

    def is_unsaved(self) -> bool:
        """Whether it holds work that is not on disk, rather than a version that the disk has moved past."""
        return _comparable(self.lines.text) != self.saved.text and self.differs_from_disk()

    def differs_from_disk(self) -> bool:
        return _comparable(self.lines.text) != _read(self.path).text

    def overlay(self) -> str | None:
        """The text to check, or None where the disk knows better than the buffer does.

        An editor keeps showing a file that was deleted, and hides an encoding that the runtime misreads.
        """
        was_deleted = self.saved.text is not None and not os.path.exists(self.path)
        hides_encoding = self.saved.has_hidden_encoding and _comparable(self.lines.text) == self.saved.text
        return None if was_deleted or hides_encoding else self.lines.text


def open_document(uri: str, path: str, version: int, text: str, *, was_saved: bool = False) -> Document:
    """Only the client knows whether a missing file is a new one, or was saved and then deleted."""
    saved = _read(path)
    if was_saved and not os.path.exists(path):
        saved = _OnDisk(_comparable(text))
    return Document(uri, path, os.path.realpath(path), version, LineIndex(text), saved)


def _read(path: str) -> _OnDisk:
    data, stamp = disk.read(path)
    if not isinstance(data, bytes):
        return _OnDisk(stamp=stamp)
    is_hidden = data.startswith(BOM.encode()) or utf16_codec(data) is not None
    return _OnDisk(_comparable(decode_as_saved(data)), is_hidden, stamp)


def _offset(lines: LineIndex, position: types.Position, encoding: Encoding) -> int:
    return lines.offset(position.line, from_units(lines.line(position.line), position.character, encoding))


def _comparable(text: str) -> str:
    """Editors even out line ends when they open a file."""
    return text.removeprefix(BOM).replace("\r\n", "\n").removesuffix("\n")
