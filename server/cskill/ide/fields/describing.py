"""What the editor shows of a field."""

import json

from cskill.base.text import Span
from cskill.ide import markdown
from cskill.ide.model import Completion
from cskill.skills.input_format.model import Field, InputFormat


def dotted(field: Field) -> str:
    return ".".join(field.keys)


def as_completion(field: Field, span: Span, text: str) -> Completion:
    need = {True: ", required", False: ", optional", None: ""}[field.is_required]
    words = field.description and markdown.block(field.description)
    return Completion(field.name, "field", span, _type(field) + need, words, text)


def hover_text(input_format: InputFormat, field: Field) -> str:
    members = "".join(f"\n  {_declaration(it.name, it)};" for it in input_format.members(field.keys))
    heading = _declaration(dotted(field), field, members and f"{{{members}\n}}")
    words = f"Input Format:\n{markdown.block(field.description)}" if field.description else None
    return markdown.paragraphs(markdown.block(heading, "ts"), words)


def _declaration(name: str, field: Field, shape: str = "") -> str:
    return f"{name}{'?' * (field.is_required is False)}: {_type(field, shape)}"


def _type(field: Field, shape: str = "") -> str:
    values = " | ".join(json.dumps(value.text, ensure_ascii=False) for value in field.values)
    if values and field.is_list:
        return f"({values})[]"
    return (values or shape or field.type or "unknown") + "[]" * field.is_list
