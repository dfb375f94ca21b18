"""One parsed file. Nodes are found by searching the text: walking a tree from Python is far slower."""

import re
from collections.abc import Iterator
from itertools import accumulate

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from cskill.javascript.places import Place

FUNCTION_VALUES = frozenset(("arrow_function", "function_expression", "generator_function"))
FUNCTION_DECLARATIONS = frozenset(("function_declaration", "generator_function_declaration"))
FUNCTIONS = FUNCTION_VALUES | FUNCTION_DECLARATIONS | {"method_definition"}

_LANGUAGE = Language(tree_sitter_javascript.language())
# The grammar lacks the older spelling of import attributes, which Node 20 accepts.
_IMPORT_ASSERTION = re.compile(rb"""(?<=['"])([ \t]*)assert(?=\s*\{\s*['"]?type)""")
_BRACKET_STEPS = bytes(1 if byte in b"([{" else 255 for byte in range(256))
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"([{}])")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}


class Source:
    def __init__(self, data: bytes) -> None:
        """`data` is valid UTF-8 with no BOM."""
        self.data = data
        parsed = _IMPORT_ASSERTION.sub(rb"\1with  ", data) if b"assert" in data else data
        self.root = Parser(_LANGUAGE).parse(parsed).root_node

    def text(self, node: Node) -> str:
        return self.data[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def tokens(self, word: str, within: Node | None = None) -> Iterator[Node]:
        """The leaves that spell exactly this word, so not its mentions inside comments."""
        scope = within or self.root
        needle, start, end = word.encode(), scope.start_byte, scope.end_byte
        while needle and (start := self.data.find(needle, start, end)) >= 0:
            stop = start + len(needle)
            if not (self.data[start - 1 : start].isalnum() or self.data[stop : stop + 1].isalnum()):
                node = scope.descendant_for_byte_range(start, stop)
                if node is not None and node.byte_range == (start, stop):
                    yield node
            start = stop

    def string(self, node: Node | None) -> str | None:
        """The value of a string literal, or of a template with nothing substituted."""
        if node is None or node.type not in ("string", "template_string"):
            return None
        if node.type == "template_string" and any(
            part.type == "template_substitution" for part in node.named_children
        ):
            return None
        raw = self.text(node)[1:-1]
        return _ESCAPE.sub(_unescape, raw) if "\\" in raw else raw

    def name(self, node: Node) -> str:
        """An identifier, or a name in quotes."""
        quoted = self.string(node)
        return self.text(node) if quoted is None else quoted

    def member_name(self, access: Node) -> tuple[str, Place] | None:
        """The constant name in `a.name` or `a['name']`."""
        if access.type == "member_expression" and (name := access.child_by_field_name("property")):
            return self.text(name), name.byte_range
        index = access.child_by_field_name("index")
        value = self.string(index)
        return (value, inside_quotes(index)) if index is not None and value is not None else None

    def is_deeper_than(self, limit: int) -> bool:
        steps = self.data.translate(_BRACKET_STEPS, _NOT_BRACKETS)
        if len(steps) <= limit or max(accumulate(memoryview(steps).cast("b"))) <= limit:
            return False
        # Those brackets may be inside strings, so ask the tree.
        cursor, depth = self.root.walk(), 0
        while depth <= limit:
            if cursor.goto_first_child():
                depth += 1
                continue
            while not cursor.goto_next_sibling():
                if not cursor.goto_parent():
                    return False
                depth -= 1
        return True


def parts(node: Node | None) -> list[Node]:
    """A node's named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node is not None else []


def unwrapped(node: Node | None) -> Node | None:
    while node is not None and node.type == "parenthesized_expression":
        node = next(iter(parts(node)), None)
    return node


def is_field(parent: Node, field: str, node: Node) -> bool:
    return parent.child_by_field_name(field) == node


def operator(node: Node) -> str:
    token = node.child_by_field_name("operator")
    return token.type if token is not None else ""


def has_token(node: Node, kind: str) -> bool:
    return any(child.type == kind for child in node.children)


def parameters(function: Node) -> list[Node]:
    single = function.child_by_field_name("parameter")
    return [single] if single is not None else parts(function.child_by_field_name("parameters"))


def arguments(call: Node) -> list[Node]:
    return parts(call.child_by_field_name("arguments"))


def inside_quotes(string: Node) -> Place:
    return string.start_byte + 1, max(string.start_byte + 1, string.end_byte - 1)


def _character(code: int) -> str:
    return chr(code) if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"


def _unescape(match: re.Match[str]) -> str:
    digits = match[1] or match[2] or match[3]
    return _character(int(digits, 16)) if digits else _ESCAPED.get(match[4], match[4])
