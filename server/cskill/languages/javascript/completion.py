"""Reads half-typed JavaScript."""

from collections.abc import Iterable

from cskill.base.text import Locator
from cskill.languages.flow import solve
from cskill.languages.interface import DRAFT_STRING
from cskill.languages.javascript.checks.following import function_called
from cskill.languages.javascript.facts.definitions import COMMONJS_ACTION
from cskill.languages.javascript.facts.summarise import ModuleSyntax
from cskill.languages.javascript.facts.value_uses import JavaScriptReader
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import Source
from cskill.languages.loading import Entered, Position, Use, Value
from cskill.settings.project import Limits

DRAFT_TOKENS = rf"""(?P<comment>//[^\r\n]*|/\*(?:(?!\*/).)*+(?P<ended>\*/)?)|{DRAFT_STRING}|[()\[\]{{}}`]
    |(?:(?<=[(,=:\[!&|?;])|(?<=return))\s*/(?![/*])(?:\\.|\[[^\]\r\n]*\]|[^/\r\n])++/"""
DRAFT_ENDINGS: tuple[str, ...] = ("", " {}", " => {}")


def uses_in_draft(
    text: str, path: str, actions: list[str], entered: Iterable[Entered], limits: Limits
) -> tuple[list[Use], bool]:
    data = text.encode("utf-8", "replace")
    scopes = Scopes(Source(data))
    if scopes.source.is_deeper_than(limits.nesting):
        return [], True
    reader, exports = JavaScriptReader(scopes, path, Locator(data)), ModuleSyntax(scopes.source).exports
    named: list[tuple[str, Position, Value]] = [
        (name, 0, Value("args")) for name in (*actions, COMMONJS_ACTION)
    ]
    named += [(exports[it.export].name if it.export in exports else it.export, *it[2:]) for it in entered]
    entries = [(function_called(scopes, name), position, value) for name, position, value in named]
    flow = solve(reader, [entry for entry in entries if entry[0] is not None])
    return list(flow.judged_uses), not scopes.source.root.has_error


def as_library_spells(code: str) -> str:
    return code


def other_member_shape(before: str) -> None:
    """A member is only ever written as a name."""
