"""What there is to run in a skill: its scripts, and the command lines that its text shows for them."""

import os
import re
from typing import NamedTuple

from cskill.agent_skills.commands import Commands
from cskill.agent_skills.filling import Filler
from cskill.agent_skills.locating import Bundle
from cskill.agent_skills.manual import SAMPLE_FOLDERS, Reference
from cskill.agent_skills.pages import Passage
from cskill.agent_skills.runners import SCRIPT_SUFFIXES, launch_of
from cskill.agent_skills.shell_lines import Word, line_end, shell_lines
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, Span
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import SkillCode
from cskill.skills.discovery import at_real_path
from cskill.skills.model import Skill

_PROMPT = lazy_pattern(r"\s*(?:[$%>❯!]\s+)?")  # noqa: RUF001
_HAS_PROMPT = lazy_pattern(r"\s*\$ ")
_PLACEHOLDER = lazy_pattern(
    r"<[^<>]*>|\$[\w{(]|`|\{\{?[\w -]*\}|\.\.\.|…|(?i:path[/_-]to\b|\b(?:your|xxx+)(?:\b|_))"
    r"|^(?:[A-Z]+(?:_[A-Z]+)+|N|URL|ID|FILE|PATH|DIR|NAME|QUERY|TOKEN|INPUT|OUTPUT|TEXT|VALUE|OPTIONS)(?:\.\w+)?$"
    r"|^[\w-]+(?:\|[\w-]+)+$|^\{[\w,|-]+\}$|^\[[A-Za-z][\w -]*\]$"
)
_OTHER_SHELLS = ("powershell", "pwsh", "cmd")
_HARMLESS = (
    *("cd", "echo", "printf", "cat", "mkdir", "export", "ls"),
    *("jq", "grep", "head", "tail", "sort", "uniq", "wc", "cut", "tr", "tee", "true"),
)
"""What may stand on one line with a bundled script, and still be run unasked."""


class DocumentedCommand(NamedTuple):
    text: str
    """A whole line, with those that continue it."""
    page: str
    span: Span
    is_whole: bool
    """It is all that the agent is to type. In a sentence, arguments are often left out."""
    has_placeholder: bool
    does_more: bool
    """It starts a program that is neither the skill's nor known to be harmless."""


def scripts_of(snapshot: Snapshot, skill: Skill) -> list[str]:
    """Real paths. Samples, which are mostly for the user's project, and tests are left out."""
    skill = at_real_path(snapshot, skill)
    return [
        snapshot.real(skill.path(file))
        for file in Bundle(snapshot, skill).files
        if file.endswith(SCRIPT_SUFFIXES) or re.fullmatch(r"(scripts|bin)/[\w-]+", file)
        if set(file.split("/")[:-1]).isdisjoint(SAMPLE_FOLDERS)
        and not re.search(r"(^|/)test_|\.test\.", file)
    ]


def documented_commands(code: SkillCode) -> list[DocumentedCommand]:
    """Each line that runs a bundled script, in the order of the text."""
    snapshot = code.snapshot
    code = code._replace(skill=at_real_path(snapshot, code.skill))
    # No word of this machine's paths may pass for a placeholder.
    filler = Filler(snapshot, code.skill, os.devnull, placed=lambda path: f"/bin/{os.path.basename(path)}")
    found = (_command_at(reference, filler) for reference in Commands(code).launches())
    return list({(it.page, it.span): it for it in found if it}.values())


def _command_at(reference: Reference, filler: Filler) -> DocumentedCommand | None:
    passage, lines = reference.passage, reference.passage.text.split("\n")
    first = last = reference.span.line - passage.line
    if not 0 <= first < len(lines) or passage.language in _OTHER_SHELLS:
        return None
    while first and re.search(r"(\\|\||&&)\s*$", lines[first - 1]):
        first -= 1
    # Where commands have a prompt, the other lines are what they print.
    if any(map(_HAS_PROMPT.match, lines)) and not _HAS_PROMPT.match(lines[first]):
        return None
    index = LineIndex(passage.text)
    start = index.offset(first, 0)
    end = line_end(passage, start)
    margin = re.match(r" *", lines[first])
    prompt = _PROMPT.match(passage.text, start)
    assert margin and prompt
    text = passage.text[prompt.end() : end].rstrip().replace(f"\n{margin[0]}", "\n")
    text = re.sub(r"""\s+(?:#|→|←|=> |-> )[^\n'"]*$""", "", text)
    if _HAS_PROMPT.match(lines[first]):
        text = text.replace("\\\n> ", "\\\n")
    last = first + text.count("\n")
    column = passage.column + prompt.end() - start
    span = Span(passage.line + first, column, passage.line + last, passage.column + len(lines[last]))
    parts = list(shell_lines(Passage("block", filler.fill(text).command, 0), every_line=True))
    words = [word for part in parts for word in (*part.words, *part.read_from)]
    is_vague = any(map(_is_placeholder, words)) or not all(part.is_whole for part in parts)
    is_vague = is_vague or any(_PLACEHOLDER.search(path) for part in parts for path in part.written_to)
    is_vague = is_vague or (passage.form == "code" and "\\|" in text)
    does_more = "||" in text or not all(_is_harmless(part.words) for part in parts if part.words)
    return DocumentedCommand(text, reference.page, span, reference.is_whole, is_vague, does_more)


def _is_placeholder(word: Word) -> bool:
    return word.is_optional or bool(_PLACEHOLDER.search(re.sub(r"^--?[\w-]+=", "", word.text)))


def _is_harmless(words: list[Word]) -> bool:
    texts = [word.text for word in words]
    return {"sudo", "pip"}.isdisjoint(texts) and (texts[0] in _HARMLESS or launch_of(words) is not None)
