"""Completion, hover and definitions of the code's own names, in a language that has a jedi script."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from cskill.base.text import LineIndex, Span
from cskill.ide import markdown
from cskill.ide.half_typed import Typing
from cskill.ide.model import Completion, Cursor, Hover, ItemKind, Place
from cskill.languages.python import inference
from cskill.languages.python.language import PYTHON

T = TypeVar("T")

_KINDS: dict[str, ItemKind] = {
    "module": "module",
    "namespace": "module",
    "class": "class",
    "function": "function",
    "keyword": "keyword",
    "property": "field",
    "path": "file",
}


def complete_in_python(cursor: Cursor, typing: Typing) -> list[Completion]:
    lines = LineIndex(typing.text)

    def convert(item: Any) -> Completion:
        span = cursor.span_around(item.get_completion_prefix_length(), lines, r"\w*")
        return Completion(item.name, _KINDS.get(item.type, "variable"), span)

    return _ask("complete", cursor, typing, convert)


def hover_in_python(cursor: Cursor, typing: Typing) -> Hover | None:
    def describe(name: Any) -> str:
        if name.type == "keyword":
            return ""
        meant = (name.goto(follow_imports=True) or [name])[0]
        signatures = "\n".join(signature.to_string() for signature in meant.get_signatures())
        documentation = meant.docstring(raw=True)
        heading = markdown.block(signatures or meant.description, "python")
        return markdown.paragraphs(heading, documentation and markdown.block(documentation))

    text = next(filter(None, _ask("help", cursor, typing, describe)), None)
    return Hover(text, LineIndex(typing.text).span(typing.start, typing.end)) if text else None


def definitions_in_python(cursor: Cursor, typing: Typing) -> list[Place]:
    def place(name: Any) -> Place | None:
        if name.module_path is None or name.line is None:
            return None
        length = 0 if name.type == "module" else len(name.name)
        return Place(
            str(name.module_path), Span(name.line - 1, name.column, name.line - 1, name.column + length)
        )

    return list(filter(None, _ask("goto", cursor, typing, place, follow_imports=True)))


def _ask(
    question: str, cursor: Cursor, typing: Typing, convert: Callable[[Any], T], **options: object
) -> list[T]:
    if typing.language is not PYTHON:
        return []  # Editors know the names of JavaScript themselves.
    try:
        script = inference.script(typing.text, cursor.path)
        answers = getattr(script, question)(cursor.line + 1, cursor.column, **options)
        return list(map(convert, answers))
    except Exception as error:  # jedi raises all sorts on odd code, and then nothing is known.
        logging.getLogger(__name__).warning("jedi could not answer in %s: %r", cursor.path, error)
        return []
