"""What the word at the cursor is a member of: `args`, an agent, or the options of a call.

A placeholder takes the word's place, the text is mended until it parses, and the analysis that the rules
use says where the placeholder turned up.
"""

import ast
import re
from collections.abc import Iterator

from cskill.ide.half_typed import Typing, continuations
from cskill.rules.context import Context
from cskill.skill.contract import ACTION
from cskill.skill.loading import MEMBER_OWNERS, Use
from cskill.text import FILE_START

_PLACEHOLDER = "cskillCursor"
_RECEIVER = re.compile(r"""(?<![\w$])(\w+)(?:["'][\])])?\s*\??\.\s*$""")
_ALIAS = re.compile(rf"([\w$]+)\s+as\s+{ACTION}\b|\b{ACTION}\s*[=:]\s*([\w$]+)")


def use_at(context: Context, path: str, typing: Typing, shape: str = "{}") -> Use | None:
    """`shape` is the code to try at the cursor, with `{}` for the word."""
    names = _action_names(context, path)
    find = _python_uses if typing.is_python else _javascript_uses
    for mends, text in enumerate(dict.fromkeys(continuations(typing, shape.format(_PLACEHOLDER)))):
        try:
            uses, is_sound = find(text, path, names, context)
        except RecursionError:
            break
        if found := next((use for use in uses if use.name == _PLACEHOLDER), None):
            return found
        if is_sound and not mends:
            break
    # A helper that the action hands the agent to, from another file, usually keeps its name.
    receiver = _RECEIVER.search(typing.before) if not typing.quote else None
    if receiver and (owner := MEMBER_OWNERS.get(("args", receiver[1]))):
        return Use(owner, _PLACEHOLDER, path, FILE_START, via=receiver[1])
    return None


def _action_names(context: Context, path: str) -> list[str]:
    """What the action may be called in this file. Half-typed code can hide it from the checks."""
    snapshot, facts = context.snapshot, context.loading.facts
    names = [ACTION]
    if facts and snapshot.real(facts.path) == snapshot.real(path):
        names.append(snapshot.lines(path).line(facts.span.line)[facts.span.column : facts.span.end_column])
    entry = snapshot.text(context.entry_path) if context.entry else None
    return list(dict.fromkeys(names + [first or second for first, second in _ALIAS.findall(entry or "")]))


def _javascript_uses(text: str, path: str, names: list[str], context: Context) -> tuple[list[Use], bool]:
    """Also whether the text parsed."""
    from cskill.javascript.definitions import COMMONJS_ACTION, define
    from cskill.javascript.places import Locator
    from cskill.javascript.scopes import Scopes
    from cskill.javascript.source import Source

    data = text.encode("utf-8", "replace")
    scopes = Scopes(Source(data))
    if scopes.source.is_deeper_than(context.settings.limits.nesting):
        return [], True
    definitions = (define(scopes, name, {}, path, Locator(data)) for name in (*names, COMMONJS_ACTION))
    uses = [use for definition in definitions if definition.facts for use in definition.facts.uses]
    return uses, not scopes.source.root.has_error


def _python_uses(text: str, path: str, names: list[str], _: Context) -> tuple[list[Use], bool]:
    from cskill.python.modules import parse
    from cskill.python.usage import action_facts

    for part in _python_parts(text):
        module = parse(path, part.encode("utf-8", "replace"))
        if module.tree:
            functions = (n for n in module.tree.body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
            return [use for f in functions if f.name in names for use in action_facts(module, f).uses], True
    return [], False


def _python_parts(text: str) -> Iterator[str]:
    """The text, then just the function being typed in: an error elsewhere would hide everything."""
    yield text
    at = text.find(_PLACEHOLDER)
    starts = [match.start() for match in re.finditer(r"(?m)^(?:async\s+)?def\s", text)]
    start = max((start for start in starts if start < at), default=0)
    yield text[start : min((start for start in starts if start > at), default=len(text))]
