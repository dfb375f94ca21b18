"""A prompt that is worth trying, and the ways to write its fields."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from cskill.base.json_keys import Keys
from cskill.base.strict_json import parse_json
from cskill.skills.input_format.model import Field, InputFormat, Sample
from cskill.skills.scripted_replies import ScriptedReply

Form = Literal["JSON", "one line", "lines", "named lines"]
PLACEHOLDER = "A placeholder for the model's reply."
_LONGEST_NAME = 50


class Prompt(NamedTuple):
    name: str
    text: str
    values: Mapping[Keys, Any] = {}
    is_proper: bool = True
    """It tries to do as Input Format says. Otherwise it is meant to be refused."""
    sample: Sample | None = None
    """The documented sample that it is, word for word."""
    field: Field | None = None
    """The one that it is about."""
    reply: ScriptedReply = PLACEHOLDER
    after: "Prompt | None" = None
    """A turn that comes first."""
    has_real_clock: bool = False

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.after.text, self.text) if self.after else (self.text,)


def forms_of(promised: InputFormat, is_parsed: bool) -> list[Form]:
    """The likeliest first. `is_parsed` tells that the code reads the prompt as JSON."""
    has_text = any(it.is_keyed for it in promised.fields) or not all(it.is_json for it in promised.samples)
    if (promised.is_json or is_parsed) and not has_text:
        return ["JSON"]
    by_position = any(not it.is_keyed for it in promised.members())
    text: list[Form] = ["one line", "lines", "named lines"] if by_position else ["lines", "one line"]
    return ["JSON", *text] if any(it.is_json for it in promised.samples) else [*text, "JSON"]


def written(nested: dict[str, Any], form: Form, promised: InputFormat) -> str:
    if form == "JSON":
        return json.dumps(nested, ensure_ascii=False)
    placed, named = [], []
    for name, value in nested.items():
        field, text = promised.field((name,)), _as_text(value)
        members, pairs = promised.members((name,)), value[0] if isinstance(value, list) and value else value
        are_keyed = members and all(it.is_keyed for it in members)
        if are_keyed and field and "JSON" not in field.description and isinstance(pairs, dict):
            text = " ".join(f"{key}: {_as_text(it)}" for key, it in pairs.items())
        if field and not field.is_keyed and form != "named lines":
            placed.append(text)
        else:
            named.append(f"{name}: {text}")
    return (" " if form == "one line" else "\n").join(filter(None, (" ".join(placed), *named)))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def sample_prompts(promised: InputFormat) -> Iterator[Prompt]:
    for sample in promised.samples:
        if sample.is_json and sample.is_complete:
            given = parse_json(sample.text)
            chosen = (
                f"{it.name} {given[it.name]}" for it in promised.members() if it.values and it.name in given
            )
            title = next(chosen, None) or f"with {', '.join(given) or 'no fields'}"
            yield Prompt(
                short(f"sample {title}"), sample.text, {(key,): given[key] for key in given}, sample=sample
            )
        elif not sample.is_json:
            # A sample on one line spells out the line break between two fields.
            text = re.sub(r"\\n(?=\s*[\w-]+:)", "\n", sample.text)
            text = re.sub(r"<[\w -]+>|\.\.\.|…", "sample", text)
            yield Prompt(short(f"sample: {text}"), text, sample=sample if sample.is_complete else None)


def short(text: str, longest: int = _LONGEST_NAME) -> str:
    line = " ".join(text.split())
    return line if len(line) <= longest else f"{line[: longest - 1].rstrip()}…"
