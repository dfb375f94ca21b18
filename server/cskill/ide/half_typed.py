"""Code as it stands while someone types: where the cursor is, and how the text might go on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cskill.base.lazy_pattern import lazy_pattern
from cskill.languages.interface import Language

_CLOSERS = {"(": ")", "[": "]", "{": "}", "${": "}", "`": "`"}
_TEMPLATE = lazy_pattern(r"\\.|`|\$\{", re.DOTALL)
_NAME_SO_FAR = lazy_pattern(r"[\w -]*")
_KEY = lazy_pattern(r"""[{,]\s*["']?([\w$]+)["']?\s*(?=[,:=}]|\Z)""")
_WORD_START = lazy_pattern(r"[\w$]*$")
_WORD_END = lazy_pattern(r"[\w$]*")
_LINE_END = lazy_pattern(r"[\r\n]|\Z")


class Typing(NamedTuple):
    text: str
    start: int
    end: int
    """The word at the cursor, which may be empty."""
    language: Language
    in_prose: bool
    """In a comment, or in a string that may span lines."""
    quote: str
    """What opened the string that the cursor is in, if it is in one."""
    string_start: int
    unclosed: tuple[tuple[str, int], ...]
    """For each bracket still open, outermost first: what closes it, and where it is."""

    @property
    def before(self) -> str:
        """The code that leads up to the word or the string, as far as a pattern need look."""
        end = self.string_start - 1 if self.quote else self.start
        return self.text[max(0, end - 200) : end]


def tokens_of(language: Language) -> re.Pattern[str]:
    return re.compile(language.completion.DRAFT_TOKENS, re.DOTALL | re.VERBOSE)


def read_typing(text: str, offset: int, language: Language) -> Typing:
    unclosed: list[tuple[str, int]] = []
    code, at, last = tokens_of(language), 0, None
    while match := (_TEMPLATE if unclosed and unclosed[-1][0] == "`" else code).search(text, at, offset):
        token, at, last = match[0], match.end(), match
        if unclosed and token == unclosed[-1][0]:
            unclosed.pop()
        elif token in _CLOSERS:
            unclosed.append((_CLOSERS[token], match.start()))
    groups = last.groupdict() if last and at == offset else {}
    in_template = bool(unclosed) and unclosed[-1][0] == "`"
    quote = "" if groups.get("closed") else groups.get("quote") or ""
    # Until it holds more than a name, a template is a string like any other.
    if in_template and _NAME_SO_FAR.fullmatch(text, unclosed[-1][1] + 1, offset):
        in_template, quote = False, unclosed.pop()[0]
    word_start = _WORD_START.search(text, max(0, offset - 100), offset)
    word_end = _WORD_END.match(text, offset)
    return Typing(
        text=text,
        start=word_start.start() if word_start else offset,
        end=word_end.end() if word_end else offset,
        language=language,
        in_prose=in_template or bool(groups.get("comment") and not groups["ended"]),
        quote=quote,
        string_start=last.start() + 1 if last else 0,
        unclosed=tuple(unclosed),
    )


def keys_beside(typing: Typing) -> set[str]:
    """Where the word is a key of an object or a pattern: the other keys there."""
    if (
        not typing.unclosed
        or typing.unclosed[-1][0] != "}"
        or not typing.before.rstrip().endswith(("{", ","))
    ):
        return set()
    rest = typing.text[typing.unclosed[-1][1] + 1 : typing.start] + typing.text[typing.end :]
    level, depth, at = ["{"], 0, 0
    for match in tokens_of(typing.language).finditer(rest):
        if depth == 0:
            is_quoted_name = match["quote"] and _NAME_SO_FAR.fullmatch(match[0][1:-1])
            level += [rest[at : match.start()], match[0] if is_quoted_name else " "]
        depth += (match[0] in ("(", "[", "{")) - (match[0] in (")", "]", "}"))
        at = match.end()
        if depth < 0:
            break
    else:
        level.append(rest[at:] if depth == 0 else "")
    return set(_KEY.findall("".join(level)))


def continuations(typing: Typing, word: str) -> Iterator[str]:
    """The text with this word at the cursor: as it is, then fixed ever more roughly."""
    text = typing.text
    head = text[: typing.start] + word
    yield head + text[typing.end :]
    line_start = max(text.rfind("\n", 0, typing.start), text.rfind("\r", 0, typing.start))
    line_end = _LINE_END.search(text, typing.end)
    later = text[line_end.start() :] if line_end else ""
    on_line = [closer for closer, at in typing.unclosed if at > line_start]
    everything = [closer for closer, _ in typing.unclosed]
    for closers, rest in ((on_line, later), (everything, later), (everything, "")):
        for ending in typing.language.completion.DRAFT_ENDINGS:
            yield head + typing.quote + "".join(reversed(closers)) + ending + rest
