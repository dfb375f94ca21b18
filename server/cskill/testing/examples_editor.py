"""Changes `examples.toml`, and keeps its comments, its line ends and its encoding."""

import codecs
import json
import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import tomlkit

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, decode_as_saved, line_ending, utf16_codec
from cskill.changes.model import FileChange
from cskill.files.snapshot import Snapshot
from cskill.settings.toml import toml_text
from cskill.settings.toml_layout import Layout, toml_comments
from cskill.skills.examples import Example, Examples, parse_examples

_BARE_KEY = lazy_pattern(r"[A-Za-z0-9_-]+")
_WIDTH = 100


class ExamplesEditor:
    """Its changes raise `ValueError` for what TOML cannot hold."""

    def __init__(self, path: str) -> None:
        self.path = path
        data = Snapshot().read(path)
        self._original = data if isinstance(data, bytes) else None
        self.original_text = toml_text(self._original or b"").replace("\r\n", "\n")
        self.parts = [self.original_text]
        """The text. A change cuts it before each example, so that no change has to parse all of them."""
        self._shared: set[int] = set()

    @property
    def text(self) -> str:
        return "".join(self.parts)

    @property
    def examples(self) -> Examples:
        return parse_examples(self.path, self._data())

    def example(self, number: int) -> Example | None:
        """As it reads now. None if it has a problem."""
        at, place = self._locate(number)
        chosen = sorted({at, *self._shared})
        place += sum(0 < other < at for other in chosen)
        excerpt = _encoded("".join(self.parts[it] for it in chosen), "utf-8")
        return next((it for it in parse_examples(self.path, excerpt).examples if it.number == place), None)

    def append(self, fields: Mapping[str, Any]) -> None:
        document, text = tomlkit.parse(self.text), self.text
        if isinstance(tables := document.get("example"), tomlkit.items.Array):
            tables.append(tomlkit.value(_toml(dict(fields))))
            self.parts = [document.as_string()]
            return
        lines = _table_lines("example", fields)
        gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
        self.parts = [text + gap + "\n".join(lines) + "\n"]

    def change(self, number: int, change: Callable[[Any], list[str] | None]) -> None:
        """`change` is given one example's table, and may return comments to put below it."""
        at, place = self._locate(number)
        self.parts[at] = _changed(self.parts[at], place, change)

    def _locate(self, number: int) -> tuple[int, int]:
        """The part that has an example, and its number there."""
        if len(self.parts) == 1:
            self.parts, self._shared = _cut_before_examples(self.text)
        return (number + 1, 0) if len(self.parts) > 1 else (0, number)

    @property
    def file_change(self) -> FileChange:
        return FileChange(os.path.realpath(self.path), self._original, self._data())

    def _data(self) -> bytes:
        """UTF-16 and a BOM are kept. Windows-1252 becomes UTF-8, unless only ASCII is added to it."""
        original = self._original or b""
        codec = utf16_codec(original) or ("utf-8-sig" if original.startswith(codecs.BOM_UTF8) else "utf-8")
        as_saved, added = decode_as_saved(original), self.text.removeprefix(self.original_text)
        # What is only added to keeps its bytes, even where its line ends are mixed.
        kept = as_saved if self.text.startswith(self.original_text) else ""
        text = kept + added.replace("\n", line_ending(as_saved))
        if kept and added.isascii() and codec == "utf-8":
            return original + text[len(kept) :].encode()
        return _encoded(text, codec)


def assign(table: Any, key: str, value: Any) -> None:
    """A table that has lines of its own keeps them, and is changed key by key."""
    present = table.get(key)
    if isinstance(present, dict) and not isinstance(present, tomlkit.items.InlineTable):
        if isinstance(value, dict) and value:
            for stale in [name for name in present if name not in value]:
                del present[stale]
            for name, item in value.items():
                assign(present, name, item)
            return
        del table[key]
    elif present is not None and _toml(plain(present)) == _toml(value):
        return
    table[key] = tomlkit.value(_laid_out(value))


def plain(item: Any) -> Any:
    return item.unwrap() if hasattr(item, "unwrap") else item


def as_comment(key: str, item: Any) -> list[str]:
    return [f"# {line}" for line in f"{key} = {_toml(plain(item))}".split("\n")]


def fits_toml(value: Any) -> bool:
    """TOML has no null and no lone surrogate."""
    if isinstance(value, dict):
        return all(map(fits_toml, [*value, *value.values()]))
    if isinstance(value, list):
        return all(map(fits_toml, value))
    if isinstance(value, str):
        return not any("\ud800" <= character <= "\udfff" for character in value)
    return value is not None


def json_text(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if fits_toml(text) else json.dumps(value)


def _encoded(text: str, codec: str) -> bytes:
    try:
        return text.encode(codec)
    except UnicodeEncodeError:
        raise ValueError("TOML cannot hold text that is not valid Unicode") from None


def _cut_before_examples(text: str) -> tuple[list[str], set[int]]:
    """The parts, and which of them have other keys, such as defaults. An inline array stays whole."""
    spans, lines = Layout(text).spans, LineIndex(text)
    starts = sorted(span.line for path, span in spans.items() if path[0] == "example" and len(path) == 2)
    if not all(lines.line(line).lstrip().startswith("[[") for line in starts):
        return [text], set()
    cuts = pairwise([0, *(lines.offset(line, 0) for line in starts), None])
    shared = {bisect_right(starts, span.line) for path, span in spans.items() if path[0] != "example"}
    return [text[start:end] for start, end in cuts], shared


def _changed(text: str, number: int, change: Callable[[Any], list[str] | None]) -> str:
    # To tomlkit, the comments above the next example belong to this one. So it gets none of them.
    comments, lines = _comments(text), text.split("\n")
    end = len(lines)
    while lines[end - 1].strip() in ("", comments.get(end - 1, "").strip()):
        end -= 1
    document: Any = tomlkit.parse("\n".join(lines[:end]) + "\n")
    added = change(document["example"][number]) or []
    edited = document.as_string().rstrip("\n")
    before = Counter(comment for line, comment in comments.items() if line < end)
    orphans = before - Counter(_comments(edited).values())
    return "\n".join([edited, *orphans.elements(), *added, *(lines[end:] or [""])])


def _comments(text: str) -> dict[int, str]:
    """By line."""
    lines = LineIndex(text)
    return {span.line: lines.line(span.line)[span.column :] for span in toml_comments(text)}


def _table_lines(name: str, fields: Mapping[str, Any]) -> list[str]:
    own = [key for key in fields if key not in ("files_after", "then")]
    lines = [f"[[{name}]]", *(f"{key} = {_laid_out(fields[key])}" for key in own)]
    if files := fields.get("files_after"):
        lines += [f"[{name}.files_after]", *(f"{_key(path)} = {_toml(files[path])}" for path in files)]
    for turn in fields.get("then", ()):
        lines += ["", *_table_lines(f"{name}.then", turn)]
    return lines


def _laid_out(value: Any) -> str:
    text = _toml(value)
    if isinstance(value, list) and len(value) > 1 and (len(text) > _WIDTH or "\n" in text):
        return "[\n" + "".join(f"  {_toml(item)},\n" for item in value) + "]"
    return text


def _toml(value: Any) -> str:
    """Values in TOML 1.0, which `tomllib` reads; tomlkit would write the escapes of 1.1."""
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{_key(key)} = {_toml(value[key])}" for key in value) + " }" if value else "{}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if hasattr(value, "isoformat"):
        return str(value.isoformat()).replace("+00:00", "Z")
    if not isinstance(value, str):
        return json.dumps(value)
    if value.replace("\n", "").isprintable():
        if "\n" in value and "'''" not in value and not value.endswith("'"):
            return f"'''\n{value}'''"
        if '"' in value and "'" not in value and "\n" not in value:
            return f"'{value}'"
    return _quoted(value)


def _key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else _quoted(key)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
