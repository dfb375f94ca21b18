"""Where tables, keys and comments stand in a TOML file, which `tomllib` does not tell."""

from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_toml
from tree_sitter import Language, Node, Parser

from cskill.base.text import FILE_START, Locator, Span

_LANGUAGE = Language(tree_sitter_toml.language())
_TABLES = ("table", "table_array_element")


KeyPath = tuple[str | int, ...]
"""From the top of the document. A number picks one table of an array."""


class Key(NamedTuple):
    path: KeyPath
    span: Span
    """The key's last name, or the whole header of a table."""


class Layout:
    def __init__(self, text: str) -> None:
        self.spans = dict(reversed(toml_keys(text)))
        """Where each key first stands."""

    def span_of(self, path: KeyPath) -> Span:
        """Of the key, or else of the nearest table around it."""
        prefixes = (path[:length] for length in range(len(path), 0, -1))
        return next((self.spans[prefix] for prefix in prefixes if prefix in self.spans), FILE_START)


def toml_keys(text: str) -> list[Key]:
    """Each key and table, in the order of the file."""
    data = text.encode("utf-8", "replace")
    locator, keys = Locator(data), []
    counts: dict[KeyPath, int] = {}
    for node in _parse(data).named_children:
        path: KeyPath = ()
        if node.type in _TABLES and node.named_children:
            names = _names(node.named_children[0])
            end = next((part.end_byte for part in node.children if part.type in ("]", "]]")), node.end_byte)
            for position, (name, _) in enumerate(names, 1):
                path = (*path, name)
                keys.append(Key(path, locator.span((node.start_byte, end))))
                if node.type == "table_array_element" and position == len(names):
                    counts[path] = counts.get(path, -1) + 1
                    keys.append(Key((*path, counts[path]), keys[-1].span))
                path = (*path, counts[path]) if path in counts else path
        pairs = node.named_children if node.type in _TABLES else [node]
        keys += (Key(at, locator.span(place)) for at, place in _keys_below(path, pairs))
    return keys


def toml_comments(text: str) -> list[Span]:
    data = text.encode("utf-8", "replace")
    locator, nodes = Locator(data), [_parse(data)]
    for node in nodes:
        nodes += node.named_children
    return sorted(locator.span(node.byte_range) for node in nodes if node.type == "comment")


def _parse(data: bytes) -> Node:
    return Parser(_LANGUAGE).parse(data).root_node


def _keys_below(path: KeyPath, nodes: list[Node]) -> Iterator[tuple[KeyPath, tuple[int, int]]]:
    pending = [(path, node) for node in reversed(nodes)]
    while pending:
        path, node = pending.pop()
        inner = [part for part in node.named_children if part.type != "comment"]
        if node.type == "pair" and inner:
            for name, token in _names(inner[0]):
                path = (*path, name)
                yield path, token.byte_range
            pending += ((path, value) for value in inner[1:])
        elif node.type == "inline_table":
            if isinstance(path[-1], int):
                yield path, (node.start_byte, node.start_byte + 1)
            pending += ((path, pair) for pair in reversed(inner))
        elif node.type == "array":
            pending += reversed([((*path, number), item) for number, item in enumerate(inner)])


def _names(key: Node) -> list[tuple[str, Node]]:
    """The parts of a key, which may be dotted."""
    names = []
    while key.type == "dotted_key" and len(key.named_children) == 2:
        key, last = key.named_children
        names.append(last)
    return [
        ((node.text or b"").decode("utf-8", "replace").strip("\"'"), node) for node in (key, *names[::-1])
    ]
