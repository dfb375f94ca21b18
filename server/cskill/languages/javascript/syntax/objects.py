"""The keys and values of objects that are written out."""

from collections.abc import Iterator

from tree_sitter import Node

from cskill.languages.javascript.syntax.source import Source, is_field, parts


def object_of(source: Source, key: Node) -> Node:
    return next(it for it in source.ancestors(key) if it.type == "object")


def value_of(key: Node) -> Node:
    return parts(key.parent)[-1] if key.parent is not None and key.parent.type == "pair" else key


def key_of(source: Source, holder: Node | None, name: str) -> Node | None:
    keys = (part.child_by_field_name("key") or part for part in parts(holder))
    return next((key for key in keys if source.name(key) == name), None)


def keys_named(source: Source, name: str) -> Iterator[Node]:
    """Where any object of the file has this key."""
    for token in source.tokens(name):
        key = token.parent if token.type == "string_fragment" else token
        pair = key.parent if key is not None else None
        if key is not None and pair is not None and (pair.type == "object" or is_field(pair, "key", key)):
            yield from [key] if pair.type != "pair_pattern" else ()
