"""Changes `examples.toml`, and keeps its comments, its line ends and its encoding."""

import codecs
import json
import os
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import tomlkit

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, decode_as_saved, line_ending, utf16_codec
from cskill.changes.model import FileChange
from cskill.files.snapshot import Snapshot
from cskill.settings.toml import toml_text
from cskill.settings.toml_layout import Layout, toml_comments
from cskill.skills.examples import Examples, parse_examples

_BARE_KEY = lazy_pattern(r"[A-Za-z0-9_-]+")
_WIDTH = 100


class ExamplesEditor:
    """Its changes raise `ValueError` for what TOML cannot hold."""

    def __init__(self, path: str) -> None:
        self.path = path
        data = Snapshot().read(path)
        self._original = data if isinstance(data, bytes) else None
        self.original_text = self.text = toml_text(self._original or b"").replace("\r\n", "\n")
        self._parsed: tuple[str, Examples] | None = None

    @property
    def examples(self) -> Examples:
        if self._parsed is None or self._parsed[0] is not self.text:
            self._parsed = self.text, parse_examples(self.path, self._data())
        return self._parsed[1]

    def append(self, fields: Mapping[str, Any]) -> None:
        document, text = tomlkit.parse(self.text), self.text
        if isinstance(tables := document.get("example"), tomlkit.items.Array):
            tables.append(tomlkit.value(_toml(dict(fields))))
            self.text = document.as_string()
            return
        lines = _table_lines("example", fields)
        gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
        self.text = text + gap + "\n".join(lines) + "\n"

    def change(self, number: int, change: Callable[[Any], list[str] | None]) -> None:
        """`change` is given one example's table, and may return comments to put below it."""
        # To tomlkit, the comments above the next example belong to this one. So it gets none of them.
        comments, lines = _comments(self.text), self.text.split("\n")
        following = Layout(self.text).spans.get(("example", number + 1))
        end = following.line if following and lines[following.line].lstrip().startswith("[[") else len(lines)
        while lines[end - 1].strip() in ("", comments.get(end - 1, "").strip()):
            end -= 1
        document: Any = tomlkit.parse("\n".join(lines[:end]) + "\n")
        added = change(document["example"][number]) or []
        edited = document.as_string().rstrip("\n")
        before = Counter(comment for line, comment in comments.items() if line < end)
        orphans = before - Counter(_comments(edited).values())
        self.text = "\n".join([edited, *orphans.elements(), *added, *(lines[end:] or [""])])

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
        try:
            if kept and added.isascii() and codec == "utf-8":
                return original + text[len(kept) :].encode()
            return text.encode(codec)
        except UnicodeEncodeError:
            raise ValueError("TOML cannot hold text that is not valid Unicode") from None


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
