"""Text that Claude Code changes as it loads a skill, though the author meant it as it stands."""

import re
from collections.abc import Iterator

from cskill.agent_skills.manual import Manual
from cskill.agent_skills.pages import Passage
from cskill.agent_skills.repeats import Occurrence
from cskill.base.diagnostics import Edit, Fix
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, one_line
from cskill.languages.loading import Fault

_ARGUMENT = lazy_pattern(
    r"awk(?: -F\S+)? '\{ ?print \$\d(?:, ?\$\d)* ?\}'|(?<!\\)\\\$|\$(?P<digit>[0-4])(?!\w|[.,]\d)"
)
"""Claude Code spares the simplest awk, an escaped sign and an amount. Few calls have more than five words."""
_TAKES_ARGUMENTS = lazy_pattern(r"(?m)^(?:argument-hint|arguments):|\$ARGUMENTS\b")
_SHELL_CODE = lazy_pattern(
    r"(?m)(?:^|;|&&)[ \t]*+(?:#!/|(?P<function>(?:function [\w-]++(?: ?\(\))?|[\w-]++ ?\(\))\s*+\{))"
    r"|\b(?:ba)?sh -c '|\bset -- |\.(?:ba)?sh <<"
)
_AWK = lazy_pattern(r"awk\b(?: +-\w ?(?:'[^'\n]*'|[^\s']+))* +'[^']*\Z")
_SUBSTITUTES = lazy_pattern(r"\b(?:perl|sed|sd|rg|psql)\b[^|;]*'[^']*\Z")
_PROSE_LANGUAGES = ("markdown", "md", "text", "txt", "yaml", "yml", "json", "xml", "")


def rewritten_text(manual: Manual, lines: LineIndex, page: str) -> Iterator[Occurrence]:
    fault = Fault("host-rewrites", "", page, lines.line_span(0))
    passages = manual.main_passages
    for passage in (it for it in passages if it.role == "example"):
        span = passage.span_of(len(passage.text) - len(passage.text.lstrip()), len(passage.text.rstrip()))
        message = (
            f"Claude Code runs `{one_line(passage.text.strip())[:80]}` as it loads the skill, even in an "
            "example, and a failure stops the skill. Move such examples to another page."
        )
        yield Occurrence(fault._replace(message=message, span=span), "!")
    # Without a sign that the skill takes arguments, it seldom gets any.
    takes_arguments = _TAKES_ARGUMENTS.search(lines.text)
    fault = fault._replace(severity=None if takes_arguments else "hint")
    forms = ("block", "source", "code") if takes_arguments else ("block",)
    for passage in passages:
        is_code = passage.form in forms and passage.role in ("", "loading")
        for match in _ARGUMENT.finditer(passage.text) if is_code and "$" in passage.text else ():
            if match["digit"] and (kept := _spelling_that_is_kept(passage, match)):
                span = passage.span_of(*match.span())
                message = (
                    f"Claude Code replaces `{match[0]}` with a word of the skill's arguments, which changes "
                    f"this code. Write `{kept}`."
                )
                fix = Fix(f"Change to `{kept}`", False, (Edit(page, span, kept),))
                yield Occurrence(fault._replace(message=message, span=span, fixes=(fix,)), "$")


def _spelling_that_is_kept(passage: Passage, match: re.Match[str]) -> str | None:
    """None where it may well be meant as the skill's argument."""
    before, digit = passage.text[max(match.start() - 2000, 0) : match.start()], match["digit"]
    if passage.form == "source":
        is_a_value = re.search(r"""[=(:] ?["']$""", before[-3:])
        is_prose = passage.language in _PROSE_LANGUAGES or passage.language.startswith("!")
        return None if is_a_value or is_prose else f"\\${digit}"
    if _AWK.search(before):
        return f"$({digit})"
    if _SUBSTITUTES.search(before.rpartition("\n")[2]):
        return f"\\${digit}"
    for code in _SHELL_CODE.finditer(before):
        rest = before[code.end() :]
        if not code["function"] or rest.count("{") >= rest.count("}"):
            return f"${{{digit}}}"
    return None
