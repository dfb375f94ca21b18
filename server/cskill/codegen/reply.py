"""Finds one file's code in a model's reply: fenced or bare, amid prose, reasoning and other snippets."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from cskill import contract
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import has_word
from cskill.codegen.languages import JSON, syntax_of
from cskill.languages.interface import ReplySyntax
from cskill.languages.known import LANGUAGES

_REASONING_TAGS = "think|thinking|thought|reasoning|analysis"
_REASONING_START = lazy_pattern(rf"\s*<({_REASONING_TAGS})>")
# Some chat templates write the opening tag themselves.
_REASONING_END = lazy_pattern(rf"(?m)^</(?:{_REASONING_TAGS})>$")
_FENCE = lazy_pattern(r"`{3,}|~{3,}")
_FILE_NAME = lazy_pattern(r"\w\.(?:[cm]?js|py|json)\b")
NOT_TEXT = lazy_pattern(r"[\x00\ud800-\udfff]")
MARKDOWN_TAGS = ("markdown", "md")
_KNOWN_TAGS = {
    *(tag for language in LANGUAGES.values() for tag in language.prompts.REPLY_SYNTAX.tags),
    *JSON.tags,
    *("bash", "sh", "shell", "console", "diff", "toml", "yaml", "html", "output"),
}
_MAX_GUESSES = 24
"""Of where one piece of code starts or ends. Each costs a parse."""
_MAX_BLOCKS = 64


class Unusable(NamedTuple):
    reason: str


CUT_OFF = Unusable("The reply was cut off before the file was complete.")


class _Block(NamedTuple):
    tag: str
    label: str
    """The lines in which a model would name the file."""
    code: str
    is_closed: bool


def extract_code(reply: str, target: str) -> str | Unusable:
    """The text for `target`, such as `src/index.mjs`. No path in the reply decides where it goes."""
    if NOT_TEXT.search(reply):
        return Unusable("The reply holds characters that cannot be in a source file.")
    language = syntax_of(target)
    answer = without_reasoning(reply)
    if answer is None:
        return CUT_OFF
    lines = answer.split("\n")
    bare = _bare_code(lines, language)
    # Some models wrap their whole answer in a Markdown block, so the code may be inside one.
    blocks = _candidates(lines, language, opens_markdown=False) or _candidates(
        lines, language, opens_markdown=True
    )
    if bare and (not blocks or (language.export.search(bare) and language.parses(bare))):
        return _tidy(bare)
    if not blocks:
        return Unusable(f"The reply holds no {language.name} code.")
    best = _best(blocks, target, language)
    return _tidy(best.code) if best.is_closed else CUT_OFF


def without_reasoning(reply: str) -> str | None:
    """None if the reply ends before its reasoning does."""
    reply = reply.removeprefix("\ufeff").replace("\r\n", "\n")
    if start := _REASONING_START.match(reply):
        _, closed, answer = reply.partition(f"</{start.group(1)}>")
        return answer if closed else None
    end = _REASONING_END.search(reply)
    if end and end.group().replace("/", "") not in reply[: end.start()]:
        return reply[end.end() :]
    return reply


def _candidates(lines: list[str], language: ReplySyntax, *, opens_markdown: bool) -> list[_Block]:
    blocks = islice(_blocks(lines, language, opens_markdown), _MAX_BLOCKS)
    return [block for block in blocks if _may_be(block, language)]


def _markdown_end(lines: list[str], fence: str) -> int | None:
    """The line that closes a Markdown block. Models nest labelled blocks in it with the same fence."""
    inner = None
    for at, line in enumerate(lines):
        if found := _FENCE.match(line.strip()):
            is_bare = found.group() == line.strip()
            if inner:
                inner = None if is_bare and found.group().startswith(inner) else inner
            elif is_bare and found.group().startswith(fence):
                return at
            elif "`" not in line.strip()[found.end() :]:
                inner = found.group()
    return None


def _blocks(lines: list[str], language: ReplySyntax, opens_markdown: bool) -> Iterator[_Block]:
    index = 0
    while index < len(lines):
        opening, index = lines[index], index + 1
        fence = _FENCE.search(opening)
        if not fence:
            continue
        before, info = opening[: fence.start()], opening[fence.end() :].strip()
        tag = re.split(r"[\s:{]", info.lower(), maxsplit=1)[0]
        if "`" in info or (before.strip() and tag not in language.tags):
            continue
        if tag in MARKDOWN_TAGS:
            if not opens_markdown:
                end = _markdown_end(lines[index:], fence.group())
                index = len(lines) if end is None else index + end + 1
            continue
        indent = "" if before.strip() else before
        body, is_closed = _body(
            lines[index:], fence.group(), indent, language, not tag or tag in language.tags
        )
        heading = next((line for line in reversed(lines[max(index - 3, 0) : index - 1]) if line.strip()), "")
        comment = body[0] if body and language.comment.match(body[0]) else ""
        yield _Block(tag, f"{heading}\n{opening}\n{comment}", "\n".join(body), is_closed)
        index += len(body) + 1


def _body(
    rest: list[str], fence: str, indent: str, language: ReplySyntax, is_code: bool
) -> tuple[list[str], bool]:
    """A fence inside a comment or a string does not end the block: the code before it would not parse."""
    rest = [line.removeprefix(indent) for line in rest]
    ends = [at for at, line in enumerate(rest) if fence in line and not line.strip().strip(fence[0])]
    if ends and not is_code:
        return rest[: ends[0]], True
    if ends:
        parsing = (end for end in ends[:_MAX_GUESSES] if language.parses("\n".join(rest[:end])))
        return rest[: next(parsing, ends[0])], True
    for at in reversed(range(len(rest))):
        if rest[at].rstrip().endswith(fence):
            return [*rest[:at], rest[at].rstrip().removesuffix(fence)], True
    return rest, False


def _may_be(block: _Block, language: ReplySyntax) -> bool:
    is_other_language = block.tag in _KNOWN_TAGS and block.tag not in language.tags
    lines = block.code.split("\n")
    return not is_other_language and any(language.statement.match(line.lstrip()) for line in lines)


def _best(blocks: list[_Block], target: str, language: ReplySyntax) -> _Block:
    name = posixpath.basename(target)

    def rank(block: _Block) -> tuple[bool, bool, int, bool]:
        exports = bool(language.export.search(block.code))
        has_action = exports and target in contract.ENTRIES and has_word(block.code, contract.ACTION)
        named = 1 if has_word(block.label, name) else -1 if _FILE_NAME.search(block.label) else 0
        return exports, has_action, named, language.parses(block.code)

    top = max(map(rank, blocks))
    equals = [block for block in blocks if rank(block) == top]
    # A later version corrects an earlier one, unless it is only an excerpt.
    longest = max(len(block.code) for block in equals)
    return [block for block in equals if 2 * len(block.code) > longest][-1]


def _bare_code(lines: list[str], language: ReplySyntax) -> str | None:
    """Code that starts before any fence, less the prose around it."""
    statement = next((at for at, line in enumerate(lines) if language.statement.match(line.lstrip())), None)
    if statement is None:
        return None
    fence = next((at for at in range(statement) if _FENCE.search(lines[at])), None)
    lead = range(statement if fence is None else fence + 1)
    starts = [at for at in lead if language.comment.match(lines[at].lstrip())][:2]
    if fence is None:
        starts.append(statement)
    prose = (at for at in range(statement, len(lines)) if _is_prose(lines[at], language))
    ends = [len(lines), *islice(prose, _MAX_GUESSES)]
    for start in starts:
        for end in ends:
            code = "\n".join(lines[start:end]).lstrip()
            if language.parses(code) and not _drops_code(lines[end:], language):
                return code
    # Broken code still goes to the checker, whose message helps the repair.
    code = "\n".join(lines[statement:])
    return code if statement in starts and language.export.search(code) else None


def _is_prose(line: str, language: ReplySyntax) -> bool:
    is_continuation = line[:1] in ("", " ", "\t", "}", ")", "]")
    return not (is_continuation or language.statement.match(line) or language.comment.match(line))


def _drops_code(rest: list[str], language: ReplySyntax) -> bool:
    """Whether what would be left out as prose goes on to define something."""
    return language is not JSON and bool(language.export.search("\n".join(rest)))


def _tidy(code: str) -> str:
    return code.lstrip("\n").rstrip() + "\n"
