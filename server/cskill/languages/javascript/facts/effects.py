"""What a module's code might do to the modules that load after it. Any use counts, whether or not it runs."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from cskill.base.lazy_pattern import lazy_pattern
from cskill.languages.javascript.syntax.scopes import is_assigned
from cskill.languages.javascript.syntax.source import Source, arguments, call_of, is_field, parts

_WRITERS = lazy_pattern(
    rb"(?:writeFile|appendFile|outputFile|copyFile|mkdir)\w*|(?:cp|symlink|rename|exec|execFile|spawn)Sync|chdir"
)
_GLOBAL_OBJECTS = ("globalThis", "global")
_DEFINERS = ("assign", "defineProperty", "defineProperties", "set")


class Specifier(NamedTuple):
    node: Node
    text: str | None
    """None if it is computed."""
    is_require: bool


class GlobalEffects(NamedTuple):
    """What a module does that could give the global object a property of one name."""

    sets_it: bool = False
    passes_global_on: bool = False
    sets_it_on_something: bool = False
    sets_a_computed_name: bool = False
    spells_it: bool = False


def specifiers(source: Source) -> Iterator[Specifier]:
    """Of every import, re-export, `import()` and `require()`, under any condition."""
    for statement in source.root.named_children:
        if (node := statement.child_by_field_name("source")) is not None:
            yield Specifier(node, source.string(node), False)
    for word in ("import", "require"):
        for token in source.tokens(word):
            callee = token.parent if token.parent is not None and token.parent.type == "import" else token
            if callee.type == "property_identifier" and callee.parent is not None:
                callee = callee.parent
            if call := call_of(callee):
                yield from (Specifier(at, source.string(at), word == "require") for at in arguments(call)[:1])


def seems_to_write_files(source: Source) -> bool:
    """So that a file which is missing now may be there when the module needs it."""
    words = {word.decode() for word in _WRITERS.findall(source.data)}
    return any("identifier" in token.type for word in words for token in source.tokens(word))


def global_effects(source: Source, name: str) -> GlobalEffects:
    found = GlobalEffects()
    for token in (token for word in _GLOBAL_OBJECTS for token in source.tokens(word)):
        parent = token.parent
        if token.type not in ("identifier", "shorthand_property_identifier") or parent is None:
            continue
        if is_field(parent, "object", token):
            member = source.member_name(parent)
            if is_assigned(parent) and member is None:
                found = found._replace(sets_a_computed_name=True)
            elif is_assigned(parent) and member and member[0] == name:
                found = found._replace(sets_it=True)
        elif parent.type != "unary_expression":
            found = found._replace(passes_global_on=True)
            if _is_definer(source, parent) and parts(parent)[0] == token:
                defined = parts(parent)[1:]
                if any(_spelled(source, name, within) for within in defined):
                    found = found._replace(sets_it=True)
                elif defined and source.string(defined[0]) is None:
                    found = found._replace(sets_a_computed_name=True)
    spelled = _spelled(source, name, source.root)
    return found._replace(
        spells_it=bool(spelled), sets_it_on_something=any(_is_set(source, token) for token in spelled)
    )


def _spelled(source: Source, name: str, within: Node) -> list[Node]:
    """Where the name is a key, a member or a whole string, and so not a variable that is merely used."""
    return [token for token in source.tokens(name, within) if token.type not in ("identifier", "comment")]


def _is_set(source: Source, token: Node) -> bool:
    around = source.ancestors(token)[:4]
    access = next((node for node in around[:2] if node.child_by_field_name("object") is not None), None)
    return (access is not None and is_assigned(access)) or any(_is_definer(source, node) for node in around)


def _is_definer(source: Source, argument_list: Node) -> bool:
    call = argument_list.parent if argument_list.type == "arguments" else None
    callee = call.child_by_field_name("function") if call is not None else None
    return callee is not None and source.text(callee).rpartition(".")[2] in _DEFINERS
