"""The commands that a host itself takes from a `SKILL.md`: to run as it loads, as hooks, or to allow."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from cskill.agent_skills.front_matter import FrontMatter, find_front_matter
from cskill.agent_skills.pages import Passage, Role
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, Span

_MOST_COMMANDS = 200
_MARKED_FENCE = lazy_pattern(r"```!((?:[^`]|`(?!``))*+)```")
_CODE_SPAN = lazy_pattern(r"`[^`\n]++`")
_MARKED_SPAN = lazy_pattern(r"(?<!\S)!`([^`]++)`")
_HOOK = lazy_pattern(
    r"""(?mx)(?:^(?P<indent>[ -]*+)|[{,]\s*+)"?command"?:[ \t]*+
    (?:"(?P<double>(?:\\.|[^"\\])*+)"|'(?P<single>(?:''|[^'])*+)'
    |[|>][-+]?[ \t\r]*+\n(?P<block>(?:(?P=indent)?[ ].*+\n?)*+)
    |(?P<plain>(?(indent)[^\r\n]|(?:\$\{\w+\}|[^\r\n,}]))++))"""
)
_GRANT = lazy_pattern(r"\b(?:Bash|Read)\(([^()\n]{1,500}?)(?::\*)?\)")
_SHOWS_SYNTAX = lazy_pattern(
    r"(?i)\b(?:examples?|syntax|e\.g\b|patterns?|such as|instance|like this|not (?:to )?(?:be )?run)\b"
)
_LEADS_TO_AN_EXAMPLE = lazy_pattern(r"(?i)\b(?:for example|such as|e\.g\.|syntax(?: is)?)\W*$")
_STANDS_FOR_A_COMMAND = lazy_pattern(
    r"\s*(?:<[^>]*>|\.\.\.|…|(?:shell[ -])?(?:command|cmd)\w?|(?:\./)?(?:your|my)[-_].*)\s*"
)


def with_host_commands(lines: LineIndex, passages: list[Passage], *, is_for_claude: bool) -> list[Passage]:
    """In the order of the text. A code span that Claude Code runs becomes a block."""
    front = find_front_matter(lines)
    commands = list(_grants(lines, front)) if front else []
    if is_for_claude:
        commands += _loading_commands(lines, front.body_start if front else 0, passages)
        commands += _hooks(lines, front) if front else ()
    starts = {(it.line, len(it.text) - len(it.text.lstrip(" "))) for it in commands}
    kept = [it for it in passages if it.form != "code" or (it.line, it.column) not in starts]
    return sorted(kept + commands, key=lambda it: it.line)


def _loading_commands(lines: LineIndex, first_line: int, passages: list[Passage]) -> Iterator[Passage]:
    """Claude Code finds them in the raw text, so a code block or a comment around one changes nothing."""
    text, start = lines.text, lines.offset(first_line, 0)
    if text.find("!`", start) < 0 and text.find("```!", start) < 0:
        return
    # An ordinary code span hides what is in it, but one with two backticks does not.
    shown = _CODE_SPAN.sub(
        lambda it: it[0] if text[it.start() - 1] in "!`" else f"`{' ' * len(it[0][2:])}`", text
    )
    blocks = {
        it.line + offset: it
        for it in passages
        if it.form in ("block", "source") and not it.language.startswith("!")
        for offset in range(it.text.count("\n") + 1)
    }
    marked = chain(_MARKED_FENCE.finditer(text, start), _MARKED_SPAN.finditer(shown, start))
    for match in islice(marked, _MOST_COMMANDS):
        command = text[match.start(1) : match.end(1)]
        line, column = lines.position(match.start())
        before = lines.line(line)[max(column - 300, 0) : column]
        is_example = (
            _STANDS_FOR_A_COMMAND.fullmatch(command)
            or before.count("``") % 2
            or _LEADS_TO_AN_EXAMPLE.search(before)
            or before.count("<!--") > before.count("-->")
            or (line in blocks and _shows_syntax(lines, blocks[line]))
        )
        if command.strip():
            yield _passage(lines, match.start(1), command, "example" if is_example else "loading")


def _shows_syntax(lines: LineIndex, block: Passage) -> bool:
    """Authors also put a fence around a command on purpose, to mark its output."""
    above = " ".join(lines.line(at)[-300:] for at in range(max(block.line - 5, 0), block.line))
    is_a_page = block.language in ("markdown", "md") or block.text.lstrip().startswith("---")
    return is_a_page or _SHOWS_SYNTAX.search(above) is not None


def _grants(lines: LineIndex, front: FrontMatter) -> Iterator[Passage]:
    for entry in front.named("allowed-tools"):
        for match in _GRANT.finditer(lines.text, *_offsets(lines, entry.value_span)):
            yield _passage(lines, match.start(1), _unescaped(match[1]), "grant")


def _hooks(lines: LineIndex, front: FrontMatter) -> Iterator[Passage]:
    for entry in front.named("hooks"):
        for match in _HOOK.finditer(lines.text, *_offsets(lines, entry.value_span)):
            style = match.lastgroup or ""
            command = _unescaped(match[style]) if style == "double" else match[style]
            if style == "block":
                command = _within_indent(command, len(match["indent"] or ""))
            yield _passage(lines, match.start(style), command, "hook")


def _within_indent(block: str, indent: int) -> str:
    return re.split(rf"(?m)^ {{0,{indent}}}\S", block, maxsplit=1)[0]


def _unescaped(text: str) -> str:
    """Turns YAML's escaped quotes into the shell's, and keeps each character's column."""
    return re.sub(r'\\"([^"]*)\\"', lambda it: f' "{it[1]}" ' if " " in it[1] else f'""{it[1]}""', text)


def _offsets(lines: LineIndex, span: Span) -> tuple[int, int]:
    return lines.offset(*span[:2]), lines.offset(*span[2:])


def _passage(lines: LineIndex, start: int, command: str, role: Role) -> Passage:
    line, column = lines.position(start)
    return Passage("block", " " * column + command, line, 0, "bash", role)
