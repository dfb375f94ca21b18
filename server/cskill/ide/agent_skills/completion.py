"""Completes the path of a bundled file, and a script's options, choices and sub-commands."""

import os

from cskill.agent_skills.locating import OWN_FOLDER, PLUGIN_FOLDER
from cskill.agent_skills.matching import Fit
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, Span
from cskill.ide.agent_skills.hover import describe
from cskill.ide.agent_skills.subjects import SkillText
from cskill.ide.model import Completion, Cursor

_WORD_SO_FAR = lazy_pattern(r"""[^\s`'"(\[=*|]{0,400}$""")
_REST_OF_WORD = r"[\w./-]*"
_BETWEEN_WORDS = lazy_pattern(r"""["'\]]*+(?:[ \t\[=]|\\\r?\n)++["']?""")
_WANTS_A_PATH = lazy_pattern(r"(?:\]\(|`|\b(?:python[\d.]*|node|bash|sh|uv run) +)$")


def complete(context: Context, cursor: Cursor) -> list[Completion]:
    text = SkillText(context)
    if (page := text.page(cursor.path)) is None:
        return []
    lines = text.snapshot.lines(page)
    before = lines.line(cursor.line)[: cursor.column][-500:]
    typed = next(_WORD_SO_FAR.finditer(before))[0]
    span = cursor.span_around(len(typed), lines, _REST_OF_WORD)
    found = _command_so_far(text, page, lines, span)
    if found and (words := _words_of_command(found, typed, span, lines)):
        return words
    lead = before.removesuffix(typed)
    plugin = PLUGIN_FOLDER.match(typed)
    own = plugin or OWN_FOLDER.match(typed)
    prefix = own[0] if own and "/" in own[0] else "./" * typed.startswith("./")
    base = os.path.dirname(page) if lead.endswith("](") and not own else text.skill.folder
    base = text.manual.bundle.installation.top if plugin else base
    files = [text.skill.path(file) for file in text.manual.bundle.files]
    labels = [paths.relative(file, base) for file in files if file != page]
    rest, span = typed.removeprefix(prefix), span._replace(column=span.column + len(prefix))
    if not prefix and not _WANTS_A_PATH.search(lead):
        # In prose, only what has begun as a path is one.
        labels = [
            label for label in labels if "/" in rest and label.startswith(rest.rpartition("/")[0] + "/")
        ]
    return [Completion(label, "file", span) for label in labels]


def _command_so_far(text: SkillText, page: str, lines: LineIndex, word: Span) -> Fit | None:
    """The command that goes on at `word`, without that word and what follows it."""
    earlier = [it for it in text.manual.references if it.page == page and it.launch and it.span < word]
    launch = earlier[-1].launch if earlier else None
    if launch is None:
        return None
    words = [it for it in launch.arguments if it.span[:2] < word[:2]]
    end, start = lines.offset(*[launch.script, *words][-1].span[2:]), lines.offset(*word[:2])
    # In `--format=js`, the cursor is still inside the last word.
    if end < start and not _BETWEEN_WORDS.fullmatch(lines.text, end, start):
        return None
    return text.commands.fit_of(earlier[-1]._replace(launch=launch._replace(arguments=words)))


def _words_of_command(found: Fit, typed: str, span: Span, lines: LineIndex) -> list[Completion]:
    signature = found.signature
    options = [
        Completion(name, "keyword", span, parameter.help, describe(parameter))
        for name, parameter in signature.options.items()
    ]
    if typed.startswith("-"):
        return options
    for option_span, _, parameter in found.options[-1:]:
        gap = _BETWEEN_WORDS.fullmatch(lines.text, lines.offset(*option_span[2:]), lines.offset(*span[:2]))
        if gap and parameter.most != 0:
            return [Completion(choice, "value", span) for choice in parameter.choices or ()]
    commands = [Completion(name, "function", span, it.help) for name, it in signature.commands.items()]
    choices = [Completion(name, "value", span) for it in signature.positionals for name in it.choices or ()]
    return [] if "/" in typed else commands + choices + ([] if typed else options)
