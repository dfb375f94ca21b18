"""Saves a finished run as an example, keeping all that the file already holds."""

import codecs
import json
import os
import re
from collections import Counter
from typing import Any, cast

from cskill import paths
from cskill.errors import UsageError
from cskill.runtime.expectations import find_mismatch
from cskill.runtime.outcome import RunOutcome
from cskill.runtime.request import RunRequest
from cskill.settings.toml import toml_text
from cskill.skill.examples import Example, Examples, parse_examples, read_examples
from cskill.skill.examples_layout import Layout
from cskill.skill.model import Skill
from cskill.text import decode_as_saved, line_ending, utf16_codec
from cskill.workspace.atomic_file import write_atomically
from cskill.workspace.snapshot import Snapshot

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def require_savable(skill: Skill, name: str, *, replace: bool = False) -> Examples:
    """Raises what `save_example` would, where that can be known before the run."""
    found = read_examples(Snapshot(), skill)
    shown = paths.relative(found.path, os.getcwd())
    if not name.strip():
        raise UsageError("An example needs a name.")
    if found.problems:
        message, span = found.problems[0]
        raise UsageError(f"Cannot add to {shown} until it is mended. Line {span.line + 1}: {message}")
    if not replace and any(example.name == name for example in found.examples):
        raise UsageError(
            f"{shown} already has an example called `{name}`. Choose another name, or use `--force`."
        )
    if os.path.exists(found.path) and not os.access(found.path, os.W_OK):
        raise UsageError(f"Cannot add to {shown}: it is read-only.")
    return found


def save_example(
    request: RunRequest, outcome: RunOutcome, name: str, *, replace: bool = False
) -> tuple[str, Example]:
    """Returns the file's path, and the example as it now stands there."""
    found = require_savable(request.skill, name, replace=replace)
    data = Snapshot().read(found.path)
    data = data if isinstance(data, bytes) else b""
    fields = _fields(request, outcome, name)
    try:
        text = _with_example(toml_text(data).replace("\r\n", "\n"), fields)
        updated = _encoded_like(data, text.replace("\n", line_ending(decode_as_saved(data))))
    except UnicodeEncodeError:
        raise UsageError(
            "The run cannot be saved: TOML cannot hold text that is not valid Unicode."
        ) from None
    except ValueError as error:
        raise UsageError(f"The run cannot be saved in {found.path}: {error}.") from None
    reread = parse_examples(found.path, updated)
    saved = next((example for example in reread.examples if example.name == name), None)
    if saved is None or reread.problems or find_mismatch(saved, outcome):
        reason = reread.problems[0].message if reread.problems else "It would not read back the same."
        raise UsageError(f"The run cannot be saved as an example. {reason}")
    try:
        write_atomically(found.path, updated)
    except OSError as error:
        raise UsageError(f"Cannot write {found.path}: {error.strerror}.") from None
    return found.path, saved


def _fields(request: RunRequest, outcome: RunOutcome, name: str) -> dict[str, Any]:
    error = outcome.error
    if error and error.phase != "action":
        raise UsageError(f"The run was not saved: a failure in the phase `{error.phase}` makes no example.")
    if None in outcome.replies:
        raise UsageError("The run was not saved: a model call got no reply, which an example cannot repeat.")
    fields: dict[str, Any] = {"name": name, "prompt": request.prompt}
    if request.context:
        context = dict(request.context)
        fields["context"] = context if _fits_toml(context) else json.dumps(context)
    if request.attachments:
        fields["attachments"] = [paths.relative(path, request.skill.folder) for path in request.attachments]
    if outcome.replies:
        fields["replies"] = list(outcome.replies)
    if error:
        fields["error"] = error.message or True
    elif isinstance(outcome.result, str) and _fits_toml(outcome.result):
        fields["result"] = outcome.result
    else:
        text = json.dumps(outcome.result, ensure_ascii=False)
        fields["result_json"] = text if _fits_toml(text) else json.dumps(outcome.result)
    return fields


def _fits_toml(value: Any) -> bool:
    """TOML has no null and no lone surrogate."""
    if isinstance(value, dict):
        return all(map(_fits_toml, [*value, *value.values()]))
    if isinstance(value, list):
        return all(map(_fits_toml, value))
    if isinstance(value, str):
        return not any("\ud800" <= character <= "\udfff" for character in value)
    return value is not None


def _with_example(text: str, fields: dict[str, Any]) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    tables = document.get("example", [])
    for number, table in enumerate(tables):
        if table["name"] == fields["name"]:
            return _with_replaced(text, number, fields)
    if isinstance(tables, tomlkit.items.Array):
        tables.append(tomlkit.value(_toml(fields)))
        return document.as_string()
    lines = ["[[example]]", *(f"{key} = {_toml(value)}" for key, value in fields.items())]
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    return text + gap + "\n".join(lines) + "\n"


def _with_replaced(text: str, number: int, fields: dict[str, Any]) -> str:
    import tomlkit

    # To tomlkit, the comments above the next example belong to this one. So it gets none of them.
    layout, lines = Layout(text), text.split("\n")
    end = layout.line_after(number) or len(lines)
    while lines[end - 1].strip() in ("", layout.comments.get(end - 1, "").strip()):
        end -= 1
    document = tomlkit.parse("\n".join(lines[:end]) + "\n")
    table = cast(Any, document["example"])[number]
    for key in list(table):
        if key != "timeout" and (key not in fields or isinstance(table[key], dict)):
            del table[key]
    table.update({key: tomlkit.value(_toml(value)) for key, value in fields.items()})
    edited = document.as_string().rstrip("\n")
    comments = Counter(comment for line, comment in layout.comments.items() if line < end)
    orphans = comments - Counter(Layout(edited).comments.values())
    return "\n".join([edited, *orphans.elements(), *(lines[end:] or [""])])


def _toml(value: Any) -> str:
    """Values in TOML 1.0, which `tomllib` reads; tomlkit would write the escapes of 1.1."""
    if isinstance(value, dict):
        pairs = (
            f"{key if _BARE_KEY.fullmatch(key) else _quoted(key)} = {_toml(value[key])}" for key in value
        )
        return "{ " + ", ".join(pairs) + " }" if value else "{}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if value.replace("\n", "").isprintable():
        if "\n" in value and "'''" not in value and not value.endswith("'"):
            return f"'''\n{value}'''"
        if '"' in value and "'" not in value and "\n" not in value:
            return f"'{value}'"
    return _quoted(value)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _encoded_like(original: bytes, text: str) -> bytes:
    """UTF-16 and a BOM are kept. Windows-1252 becomes UTF-8, as it cannot hold every result."""
    return text.encode(
        utf16_codec(original) or ("utf-8-sig" if original.startswith(codecs.BOM_UTF8) else "utf-8")
    )
