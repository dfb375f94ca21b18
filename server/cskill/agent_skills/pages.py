"""The parts of a Markdown page that can hold a command or name a file."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cskill.agent_skills.blocks import blocks
from cskill.agent_skills.front_matter import find_front_matter
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, Span
from cskill.files.snapshot import Snapshot

_SHELL = lazy_pattern(r"|(?:ba|z|pw)?sh|(?:power)?shell|shell-session|console|terminal|text|cmd")
_INLINE = lazy_pattern(
    r"(?P<comment><!--.{0,2000}?-->)"
    r"|(?<!`)(?P<ticks>`{1,3}+)(?P<code>[^\n]{1,1000}?)(?<!`)(?P=ticks)(?!`)"
    r"|\]\([ \t]*+(?:<(?P<angled>[^<>\n]{1,500})>|(?P<link>(?:[^\s()]|\([^\s()]{0,50}\)){1,500}+)(?=[ )]))"
    r"|^[ ]{0,3}\[(?!\^)[^\]\n]{1,200}\]:[ \t]++(?P<defined>\S{1,500})[ \t]*+$"
    r"|(?<![^\s(*\"'@])(?P<bare>(?:[\w.${}~-]{1,80}+/){1,12}[\w-][\w.-]{0,100}(?<!\.))(?![\w/<{\[]|\*(?!\*(?![\w/.]\w)))",
    re.DOTALL | re.MULTILINE,
)


Role = Literal["", "loading", "example", "hook", "grant"]
"""What Claude Code does with a command: it runs it as it loads the skill, or does so though it is only an
example, or runs it as a hook, or lets the agent run it unasked."""


class Passage(NamedTuple):
    form: Literal["block", "source", "code", "link", "bare"]
    """A `block` may hold commands, and `source` is a block in another language."""
    text: str
    """In a block, each line keeps its columns."""
    line: int
    column: int = 0
    language: str = ""
    role: Role = ""

    @property
    def span(self) -> Span:
        return Span(self.line, self.column, self.line, self.column + len(self.text))

    @property
    def is_shell(self) -> bool:
        """It is marked as commands, so it is no listing."""
        return self.form == "block" and self.language not in ("", "text")

    def span_of(self, start: int, end: int) -> Span:
        first, last = (
            (self.line + self.text.count("\n", 0, at), self.column + at - self.text.rfind("\n", 0, at) - 1)
            for at in (start, end)
        )
        return Span(*first, *last)


def passages_of(snapshot: Snapshot, page: str) -> list[Passage]:
    def read() -> list[Passage]:
        lines = snapshot.lines(page)
        front = find_front_matter(lines) if page.lower().endswith("skill.md") else None
        found: list[Passage] = []
        for key, _, (first, _, last, _), *_ in front.entries if front else ():
            if key not in ("hooks", "allowed-tools"):
                found += _in_prose("\n".join(map(lines.line, range(first, last + 1))), first)
        return [*found, *passages(lines, front.body_start if front else 0)]

    return snapshot.memo(("passages", page), read)


def passages(lines: LineIndex, first_line: int = 0) -> Iterator[Passage]:
    body = lines.text[lines.offset(first_line, 0) :].replace("\r\n", "\n").replace("\r", "\n")
    is_in_a_sample = False
    for block in blocks(body):
        if is_in_a_sample:
            is_in_a_sample = not block.fence or bool(block.info)
        elif not block.is_code:
            yield from _in_prose(block.text, first_line + block.line)
        else:
            language = "".join(block.info.lower().split()[:1])
            form: Literal["block", "source"] = "block" if _SHELL.fullmatch(language) else "source"
            yield Passage(form, block.text, first_line + block.line, 0, language)
            # Markdown ends a sample page at the end of its first inner block. Its author meant it to go on.
            is_in_a_sample = language in ("markdown", "md") and bool(
                re.search(rf"(?m)^{block.fence}\w", block.text)
            )


def _in_prose(text: str, first_line: int) -> Iterator[Passage]:
    if "/" not in text and "`" not in text and "]" not in text:
        return
    lines = LineIndex(text)
    for match in _INLINE.finditer(text):
        if (group := match.lastgroup) and group != "comment":
            line, column = lines.position(match.start(group))
            form: Literal["code", "link", "bare"] = (
                "code" if group == "code" else "bare" if group == "bare" else "link"
            )
            yield Passage(form, match[group], first_line + line, column)
