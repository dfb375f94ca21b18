"""`responseShape`: how `llmAgent.executePrompt` reads a reply. Written once, for skills in both languages."""

import json
import re
from collections.abc import Iterator
from typing import Any

from cskill.base.strict_json import parse_json
from cskill.execution.processes.channel import Refusal
from cskill.skills.descriptor import JS_SPACE


def shaped(text: str, shape: object) -> Any:
    """Only the JSON shapes change a reply: `code` keeps its fences, and an unknown shape means text."""
    if shape not in ("json", "json-code"):
        return text
    value = next(json_values(text.strip(JS_SPACE)), None)
    if value is None:
        raise Refusal(f"The model's reply holds no JSON, which responseShape '{shape}' needs: {text[:200]!r}")
    if shape == "json":
        return value
    if not isinstance(value, dict) or not isinstance(value.get("code"), str):
        raise Refusal(f"responseShape 'json-code' needs an object with a string `code`, not {text[:200]!r}")
    return value | {"code": value["code"].strip(JS_SPACE)}


def json_values(text: str) -> Iterator[Any]:
    """The whole text, the first fenced block, then each bracketed part: those of them that parse."""
    fenced = text.split("```", 2)
    for candidate in [text, fenced[1].removeprefix("json").strip(JS_SPACE)] if len(fenced) == 3 else [text]:
        try:
            yield parse_json(candidate)
        except ValueError:
            continue
    decoder = json.JSONDecoder(parse_constant=parse_json)
    for opening in re.finditer(r"[{\[]", text):
        try:
            yield decoder.raw_decode(text, opening.start())[0]
        except (ValueError, RecursionError):
            continue
