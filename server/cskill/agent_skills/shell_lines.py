"""Commands as authors write them: shell, but with prompts, placeholders and optional parts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cskill.agent_skills.pages import Passage
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, Span

_PLACEHOLDER = r"<(?![\s(<&])[^<>\n]{1,80}(?<![\s\d])>|<[^\s(<>&]{1,80}>"
_SUBSTITUTION = r"[$<]\((?:[^()]|\([^()]{0,500}+\)){0,2000}+\)"
_QUOTED = r""""(?:\\.|[^"\\])*+"|'[^']*+'"""
_TOKEN = lazy_pattern(
    rf"""(?P<gap>[ \t\r]++|(?:\\|(?<=\ )[`^])[ \t]*+(?:\#[^\n]*+)?\n|\#[^\n]*+)
    |(?P<end>\n)
    |<<-?\ ?['"]?(?P<heredoc>\w+)['"]?
    |(?!{_PLACEHOLDER}|<\()(?P<redirect>[\d&]?(?:>>?|<<<|<)&?)
    |(?P<word>(?:{_PLACEHOLDER}|{_SUBSTITUTION}|{_QUOTED}|\\[^\s]|\\\ (?![ \t]*+[\#\n])
        |\{{[^{{}}\n]{{0,200}}\}}|(?<=\S)\|(?=[^\s|])|[^\s|&;<>()'"\\])++)
    |(?P<separator>&&|\|\||[|&;)])
    |(?P<odd>.)""",
    re.VERBOSE | re.DOTALL,
)
_WORTH_READING = lazy_pattern(
    r"\.(?:py|[cm]?[jt]s|sh|bash|rb|pl|php|ps1|R)\b|(?:scripts?|bin|skills|references?)/|\./|CLAUDE_"
    r"|SKILL_|baseDir| -m |\b(?:cd|pushd) |<<|\\\s*$"
)
_VAGUE = lazy_pattern(r"[<>{}$*|`…]|\.\.\.")
_MOST_LEVELS = 3
OUTPUT_OPTION = lazy_pattern(r"-o|--(?:out|save|export|write|dest)[\w-]*=?")


class Word(NamedTuple):
    text: str
    """Without quotes, and without the brackets that make it optional."""
    span: Span
    is_optional: bool = False
    is_quoted: bool = False

    @property
    def is_vague(self) -> bool:
        """Whether it stands for something else."""
        return self.is_optional or _VAGUE.search(self.text) is not None


class ShellLine(NamedTuple):
    words: list[Word]
    written_to: list[str]
    """The files that it redirects to."""
    read_from: list[Word]
    is_whole: bool = True
    """False if it goes on in a way that could not be read."""


def shell_lines(passage: Passage, *, every_line: bool = False) -> Iterator[ShellLine]:
    """Each simple command. Only promising lines are read, so a stray quote in prose spoils nothing."""
    reader, text, at = _Reader(passage), passage.text, 0
    while at < len(text):
        end = text.find("\n", at) % (len(text) + 1)
        is_read = every_line or passage.role or _WORTH_READING.search(text[at:end])
        at = reader.read(at, len(text), 0) if is_read else end + 1
    return iter(reader.found)


def line_end(passage: Passage, start: int) -> int:
    """The offset after the line that starts here, with all that continues it."""
    end = _Reader(passage).read(start, len(passage.text), 0)
    goes_on = end < len(passage.text) and passage.text[start:end].rstrip().endswith(("|", "&&"))
    return line_end(passage, end) if goes_on else end


class _Reader:
    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self._lines = LineIndex(passage.text)
        self.found: list[ShellLine] = []

    def read(self, start: int, stop: int, level: int) -> int:
        """Reads one logical line, and returns where the next starts."""
        text, command = self._passage.text, ShellLine([], [], [])
        redirect, heredoc, depth, end = "", None, 0, stop
        for token in _TOKEN.finditer(text, start, stop):
            kind = token.lastgroup
            if kind == "word" and redirect:
                command.written_to.extend([token[0].strip("'\"")] if ">" in redirect else [])
                command.read_from.extend(self._word(token, 0)[:1] if redirect == "<" else [])
                redirect = ""
            elif kind == "word":
                word, depth = self._word(token, depth)
                command.words.extend([word] if word.text or word.is_quoted else [])
                for inner in re.finditer(_SUBSTITUTION, token[0]) if level < _MOST_LEVELS else ():
                    self.read(token.start() + inner.start() + 2, token.start() + inner.end() - 1, level + 1)
            elif kind == "redirect":
                redirect = token[0]
            elif kind == "heredoc":
                heredoc = token["heredoc"]
            elif kind == "end":
                end = token.end()
                break
            elif kind == "odd" or (kind == "separator" and not depth):
                self.found.append(command._replace(is_whole=kind != "odd"))
                command = ShellLine([], [], [])
        self.found.append(command)
        if heredoc:
            closing = re.compile(rf"(?m)^[ \t]*{heredoc}[ \t]*$").search(text, end)
            return closing.end() if closing else stop
        return end

    def _word(self, token: re.Match[str], depth: int) -> tuple[Word, int]:
        raw, (start, end) = token[0], token.span()
        bare = re.sub(_QUOTED, "", raw)
        is_optional = depth > 0 or raw.startswith("[")
        if is_optional:
            depth = max(0, depth + bare.count("[") - bare.count("]"))
            start += len(raw) - len(raw.lstrip("["))
            raw = raw.lstrip("[")
            raw = raw[: len(raw.rstrip("]."))] if raw.rstrip(".").endswith("]") else raw
            end = start + len(raw)
        if is_quoted := re.fullmatch(_QUOTED, raw) is not None:
            start, end = start + 1, end - 1
        unquoted = re.sub(rf"{_QUOTED}|\\ ", lambda part: part[0][1:-1] or " " * (part[0] == "\\ "), raw)
        line, column, end_line, end_column = self._lines.span(start, end)
        top, left = self._passage.line, self._passage.column
        span = Span(top + line, left + column, top + end_line, left + end_column)
        return Word(unquoted, span, is_optional, is_quoted), depth
