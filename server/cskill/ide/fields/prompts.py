"""A JSON prompt, whole or half typed, by itself or in a string of another language."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cskill.analysis.context import Context
from cskill.base.json_keys import JsonWord, Keys, json_words
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, Span
from cskill.ide.fields.describing import as_completion
from cskill.ide.model import Completion
from cskill.languages.loading import PLACEHOLDER

_CHARACTER = lazy_pattern(
    r"(?s)(?P<joint>\\[ \t]*\r?\n\s*)"
    r"|\\(?P<code>x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})|\\(?P<escaped>.)|."
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_REST_OF_WORD = lazy_pattern(r"[\w$-]*")


class Prompt(NamedTuple):
    text: str
    lines: LineIndex
    """Of the file that holds it."""
    offsets: Sequence[int]
    """Where each character is written there, and then the end."""
    quote: str = ""

    @property
    def is_json(self) -> bool:
        return self.text.lstrip().startswith("{")

    def index_at(self, offset: int) -> int | None:
        """None for a place in the file that is outside the prompt."""
        return bisect_left(self.offsets, offset) if self.offsets[0] <= offset <= self.offsets[-1] else None

    def span(self, start: int, length: int) -> Span:
        return self.lines.span(self.offsets[start], self.offsets[start + length])

    def words(self) -> Iterator[JsonWord]:
        return json_words(self.text if self.is_json else "")

    def spans_of(self, keys: Keys) -> list[Span]:
        found = (it for it in self.words() if it.is_key and (*it.within, it.text) == keys)
        return [self.span(word.offset, len(word.text)) for word in found]


def plain_prompt(text: str) -> Prompt:
    return Prompt(text, LineIndex(text), range(len(text) + 1))


def prompt_in_string(lines: LineIndex, start: int, end: int, quote: str, *, has_escapes: bool) -> Prompt:
    if not has_escapes:
        return Prompt(lines.text[start:end], lines, range(start, end + 1), quote)
    written = [it for it in _CHARACTER.finditer(lines.text, start, end) if not it["joint"]]
    text = "".join(
        chr(int(it["code"][1:], 16)) if it["code"] else _ESCAPES.get(it["escaped"], it[0][-1])
        for it in written
    )
    return Prompt(text, lines, [*(it.start() for it in written), end], quote)


def takes_json(context: Context) -> bool:
    """By what Input Format says, or else by what the code does."""
    facts = context.loading.facts
    return context.input_format.is_json or bool(facts and facts.prompt.is_always_parsed)


def complete_in_prompt(context: Context, prompt: Prompt, offset: int) -> list[Completion]:
    at, text = prompt.index_at(offset), prompt.text
    if at is None or not text[:at].lstrip().startswith("{") or not takes_json(context):
        return []
    words = list(json_words(text[:at] + PLACEHOLDER + text[at:]))
    word = next((it for it in words if it.offset <= at < it.offset + len(it.text)), None)
    sign = text[: word.offset - word.is_quoted].rstrip()[-1:] if word else ""
    if word is None or sign not in (("{", ",") if word.is_key else (":", "[", ",")):
        return []
    # A string that is still open runs on over what follows it, and that must stay.
    rest = _REST_OF_WORD.match(text, at)
    end = rest.end() if rest else at
    whole = word.offset + len(word.text) - len(PLACEHOLDER)
    if word.is_quoted and text[whole : whole + 1] == '"' and not re.search(r"[,:}\]]", text[at:whole]):
        end = whole
    opening, closing = '"' * (not word.is_quoted), '"' * (not word.is_quoted or text[end : end + 1] != '"')
    span, input_format = prompt.span(word.offset, end - word.offset), context.input_format
    found: list[Completion] = []
    if word.is_key:
        colon = ": " if closing and not text[end:].lstrip().startswith(":") else ""
        # The items of a list each have keys of their own.
        is_in_list = any(it.is_list and it.keys == word.within[: len(it.keys)] for it in input_format.fields)
        present = {it.text for it in words if it.is_key and it.within == word.within and not is_in_list}
        members = (it for it in input_format.members(word.within) if it.name not in present)
        found = [as_completion(it, span, opening + it.name + closing + colon) for it in members]
    elif field := input_format.field(word.within):
        for value, _ in field.values:
            written = opening + json.dumps(value, ensure_ascii=False)[1:-1] + closing
            found.append(Completion(value, "value", span, text=written))
        if field.type == "boolean" and not word.is_quoted:
            found += (Completion(value, "value", span, text=value) for value in ("true", "false"))
    return [item._replace(text=made) for item in found if (made := _in_toml(item.text or "", prompt.quote))]


def _in_toml(text: str, quote: str) -> str | None:
    """None if a string with this quote cannot hold the text."""
    if quote.startswith('"'):
        text = text.replace("\\", "\\\\")
        return text.replace('"', '\\"') if quote == '"' else text
    return None if quote and quote in text else text
