"""The prompt that another skill's code sends in a call, if it is written out there."""

from collections.abc import Iterator
from typing import NamedTuple

from cskill.analysis.context import Context
from cskill.base.json_keys import Keys
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, Span
from cskill.check.live import LiveCheck
from cskill.ide.fields.prompts import Prompt, prompt_in_string
from cskill.ide.half_typed import read_typing, tokens_of
from cskill.ide.skill_names import mentions_of
from cskill.languages.interface import Language
from cskill.languages.known import language_of
from cskill.languages.loading import Mention

_CALL = lazy_pattern(r"\b(?:(?P<by_name>executeSkill)|executePrompt|executeWithReviewMode)(?:\?\.)?\s*\Z")
_AFTER_NAME = lazy_pattern(r"""['"`]+\s*,""")
_STRING = lazy_pattern(
    r"""(?s)\s*(?P<prefix>[fFrR]{0,2})(?P<quote>'{3}|"{3}|['"`])"""
    r"(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)\s*[,)]"
)
_SERIALISED = lazy_pattern(r"\s*(?:JSON\.stringify|(?P<python>json\.dumps))\(\s*(?=\{)")
_COMPUTED_KEYS = lazy_pattern(r"[{,]\s*(?:\.\.\.|\*\*|\[|\$\{)")


class Call(NamedTuple):
    mention: Mention
    prompt: Prompt | None
    """None if it is computed."""
    has_bare_keys: bool = False

    def spans_of(self, keys: Keys) -> list[Span]:
        return [span for span, _ in self.keys(keys)]

    def keys(self, keys: Keys) -> Iterator[tuple[Span, bool]]:
        """Each with whether it stands for its variable too, as in `{ limit }`."""
        prompt = self.prompt
        for word in prompt.words() if prompt else ():
            if prompt and word.is_key and (*word.within, word.text) == keys:
                end = word.offset + len(word.text) + word.is_quoted
                # In `a ? limit : b`, it only looks like a key.
                is_key = prompt.text[: word.offset - word.is_quoted].rstrip().endswith(("{", ","))
                if is_key and (word.is_quoted or self.has_bare_keys):
                    yield prompt.span(word.offset, len(word.text)), prompt.text[end:].lstrip()[:1] != ":"

    def shows_all_of(self, keys: Keys) -> bool:
        """Whether the field can be sent only by a key that is written in the call."""
        if self.prompt is None or _COMPUTED_KEYS.search(self.prompt.text):
            return False
        return bool(self.spans_of(keys)) or not self.spans_of(keys[:1])


def calls_of(live: LiveCheck, context: Context) -> Iterator[Call]:
    for mention in mentions_of(live, context.skill):
        if mention.origin == "call":
            yield _call(live.snapshot.lines(mention.path), mention, language_of(mention.path))


def _call(lines: LineIndex, mention: Mention, language: Language) -> Call:
    text = lines.text
    name_start, name_end = lines.offset(*mention.span[:2]), lines.offset(*mention.span[2:])
    brackets = [at for closer, at in read_typing(text, name_start, language).unclosed if closer == ")"]
    before = text[max(0, brackets[-1] - 40) : brackets[-1]] if brackets else ""
    callee = _CALL.search(language.completion.as_library_spells(before))
    after_name = _AFTER_NAME.match(text, name_end)
    if callee is None or (callee["by_name"] and after_name is None):
        return Call(mention, None)
    start = after_name.end() if callee["by_name"] and after_name else brackets[-1] + 1
    if string := _STRING.match(text, start):
        has_escapes = "r" not in string["prefix"].lower()
        prompt = prompt_in_string(lines, *string.span("text"), string["quote"], has_escapes=has_escapes)
        is_computed = not prompt.is_json and "{" in prompt.text
        return Call(mention, None if is_computed else prompt)
    if (serialised := _SERIALISED.match(text, start)) and (made := _object(text, serialised.end(), language)):
        offsets = range(serialised.end(), serialised.end() + len(made) + 1)
        return Call(mention, Prompt(made, lines, offsets), has_bare_keys=not serialised["python"])
    return Call(mention, None)


def _object(text: str, start: int, language: Language) -> str | None:
    """The object that starts here, with blanks for what is not like JSON: comments, templates, arguments."""
    made, at = "", start
    opened: list[str] = []
    for token in tokens_of(language).finditer(text, start):
        written, is_hidden = token[0], "(" in opened or "`" in opened
        gap, at = text[at : token.start()], token.end()
        is_shown = not is_hidden and (written in ("{", "}", "[", "]") or token["quote"])
        made += (" " * len(gap) if is_hidden else gap) + (written if is_shown else " " * len(written))
        if written in ("}", "]", ")") or [written] == opened[-1:] == ["`"]:
            opened.pop()
        elif written in ("{", "[", "(", "`"):
            opened.append(written)
        if not opened:
            return made if text[at:].lstrip().startswith((",", ")")) else None
    return None
