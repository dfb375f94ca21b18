"""Reads half-typed JavaScript."""

from collections.abc import Iterable
from functools import partial

from cskill.base.text import Locator
from cskill.languages.flow import MAX_IMPORTS_FOLLOWED, FollowImport, OpenModule, solve
from cskill.languages.interface import DRAFT_STRING, SkillCode
from cskill.languages.javascript.checks.following import follow_import, function_called
from cskill.languages.javascript.facts.definitions import COMMONJS_ACTION
from cskill.languages.javascript.facts.summarise import ModuleSyntax
from cskill.languages.javascript.facts.value_uses import JavaScriptReader
from cskill.languages.javascript.imports.modules import modules_of
from cskill.languages.javascript.syntax.objects import keys_named, object_of
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import Source
from cskill.languages.loading import Entered, Position, Use, Value
from cskill.languages.steps import Handle

DRAFT_TOKENS = rf"""(?P<comment>//[^\r\n]*|/\*(?:(?!\*/).)*+(?P<ended>\*/)?)|{DRAFT_STRING}|[()\[\]{{}}`]
    |(?:(?<=[(,=:\[!&|?;])|(?<=return))\s*/(?![/*])(?:\\.|\[[^\]\r\n]*\]|[^/\r\n])++/"""
DRAFT_ENDINGS: tuple[str, ...] = ("", " {}", " => {}")


def uses_in_draft(
    text: str, path: str, actions: list[str], entered: Iterable[Entered], code: SkillCode
) -> tuple[list[Use], bool]:
    data = text.encode("utf-8", "replace")
    scopes = Scopes(Source(data))
    if scopes.source.is_deeper_than(code.limits.nesting):
        return [], True
    reader = JavaScriptReader(scopes, path, Locator(data))
    flow = solve(reader, _entries(scopes, actions, entered), _follower(code, path))
    return [use for use in flow.judged_uses if use.path == path], not scopes.source.root.has_error


def open_module(code: SkillCode, path: str, actions: list[str], entered: Iterable[Entered]) -> OpenModule:
    module = modules_of(code).get(path)
    scopes = module.scopes()
    source, nodes = scopes.source, [scopes.source.root]
    for node in nodes:
        nodes += node.named_children
    strings = [it for it in nodes if it.type in ("string", "template_string")]
    return OpenModule(
        JavaScriptReader(scopes, path, module.locator),
        code.snapshot.lines(path),
        _entries(scopes, actions, entered),
        _follower(code, path),
        [it for it in nodes if it.type in ("call_expression", "new_expression")],
        [given for it in nodes if it.type == "arguments" for given in it.named_children],
        lambda name: [object_of(source, key) for key in keys_named(source, name)],
        [(it, it.parent if it.parent and it.parent.type == "array" else it) for it in strings],
    )


def _entries(
    scopes: Scopes, actions: list[str], entered: Iterable[Entered]
) -> list[tuple[Handle, Position, Value]]:
    exports = ModuleSyntax(scopes.source).exports
    named: list[tuple[str, Position, Value]] = [
        (name, 0, Value("args")) for name in (*actions, COMMONJS_ACTION)
    ]
    named += [(exports[it.export].name if it.export in exports else it.export, *it[2:]) for it in entered]
    entries = [(function_called(scopes, name), position, value) for name, position, value in named]
    return [entry for entry in entries if entry[0] is not None]


def _follower(code: SkillCode, path: str) -> FollowImport:
    modules = modules_of(code)
    return partial(follow_import, modules, modules.get(code.snapshot.real(path)), MAX_IMPORTS_FOLLOWED)


def as_library_spells(code: str) -> str:
    return code


def other_member_shape(before: str) -> None:
    """A member is only ever written as a name."""
