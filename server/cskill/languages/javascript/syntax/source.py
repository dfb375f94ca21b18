"""One parsed file. Nodes are found by searching the text: walking a tree from Python is far slower."""

import re
import threading

from tree_sitter import Node, Parser

from cskill.base.lazy_pattern import lazy_pattern
from cskill.languages.javascript.syntax.grammar import LANGUAGE
from cskill.languages.javascript.syntax.places import Place, find_word

FUNCTION_VALUES = frozenset(("arrow_function", "function_expression", "generator_function"))
FUNCTION_DECLARATIONS = frozenset(("function_declaration", "generator_function_declaration"))
FUNCTIONS = FUNCTION_VALUES | FUNCTION_DECLARATIONS | {"method_definition"}
ACCESSES = ("member_expression", "subscript_expression")

# The grammar lacks attributes on re-exports and their older spelling, so they are blanked out for it.
_IMPORT_ATTRIBUTES = lazy_pattern(
    rb"""['"]\s*(?:with|assert)\s*\{\s*(['"]?)type\1\s*:\s*(['"])\w+\2[\s,]*\}"""
)
# Nor does it always take a reserved word for the name of an export.
_EXPORT_NAME = lazy_pattern(rb"(?<=\sas\s)[a-z]++(?=\s*(?:[,}]|from\b))|\b[a-z]++(?=\s+as\s+[\w$]+\s*[,}])")
_ESCAPE = lazy_pattern(r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}


class _PerThread(threading.local):
    """A parser keeps its working memory for the next file, and serves one thread at a time."""

    def __init__(self) -> None:
        self.parser = Parser(LANGUAGE)


_own = _PerThread()


class Source:
    def __init__(self, data: bytes) -> None:
        """`data` is valid UTF-8 with no BOM."""
        self.data = data
        parsed = _IMPORT_ATTRIBUTES.sub(_blank, data) if b"json" in data else data
        parser = _own.parser
        self.root = parser.parse(parsed).root_node
        if self.root.has_error and (masked := _EXPORT_NAME.sub(_mask, parsed)) != parsed:
            self.root = parser.parse(masked).root_node

    def text(self, node: Node) -> str:
        return self.data[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def tokens(self, word: str, within: Node | None = None) -> list[Node]:
        """The leaves that spell exactly this word, so not its mentions inside comments."""
        scope, needle, found = within or self.root, word.encode(), []
        for place in find_word(self.data, needle, *scope.byte_range) if needle in self.data else ():
            node = scope.descendant_for_byte_range(*place)
            if node is not None and node.byte_range == place:
                found.append(node)
        return found

    def has_in_a_string(self, text: str) -> bool:
        places = (match.span() for match in re.finditer(re.escape(text.encode()), self.data))
        tokens = (self.root.descendant_for_byte_range(*place) for place in places)
        return any(token is not None and token.type == "string_fragment" for token in tokens)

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
        """A subtree is no deeper than it has nodes, so few need a visit."""
        pending = [(self.root, limit)]
        while pending:
            node, room = pending.pop()
            if room <= 0:
                return True
            pending += ((child, room - 1) for child in node.named_children if child.descendant_count >= room)
        return False

    def ancestors(self, node: Node) -> list[Node]:
        """Innermost first. Found from the root, because each `.parent` starts there anew."""
        chain = []
        step: Node | None = self.root
        while step is not None and step != node:
            chain.append(step)
            step = step.child_with_descendant(node)
        return chain[::-1]


def parts(node: Node | None) -> list[Node]:
    """A node's named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node is not None else []


def unwrapped(node: Node | None) -> Node | None:
    while node is not None and node.type == "parenthesized_expression":
        node = next(iter(parts(node)), None)
    return node


def is_field(parent: Node, field: str, node: Node) -> bool:
    return parent.child_by_field_name(field) == node


def call_of(callee: Node | None) -> Node | None:
    """The call whose function this node is."""
    call = callee.parent if callee is not None else None
    return call if callee is not None and call is not None and is_field(call, "function", callee) else None


def operator(node: Node) -> str:
    token = node.child_by_field_name("operator")
    return token.type if token is not None else ""


def operator_on(operand: Node) -> str:
    """The operator that is applied to it, through any brackets."""
    parent = operand.parent
    while parent is not None and parent.type == "parenthesized_expression":
        parent = parent.parent
    return operator(parent) if parent is not None else ""


def has_token(node: Node, kind: str) -> bool:
    return any(child.type == kind for child in node.children)


def parameters(function: Node) -> list[Node]:
    single = function.child_by_field_name("parameter")
    return [single] if single is not None else parts(function.child_by_field_name("parameters"))


def arguments(call: Node) -> list[Node]:
    return parts(call.child_by_field_name("arguments"))


def inside_quotes(string: Node) -> Place:
    return string.start_byte + 1, max(string.start_byte + 1, string.end_byte - 1)


def _blank(match: re.Match[bytes]) -> bytes:
    return match[0][:1] + re.sub(rb"\S", b" ", match[0][1:])


def _mask(match: re.Match[bytes]) -> bytes:
    return b"_" * len(match[0])


def _character(code: int) -> str:
    return chr(code) if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"


def _unescape(match: re.Match[str]) -> str:
    digits = match[1] or match[2] or match[3]
    return _character(int(digits, 16)) if digits else _ESCAPED.get(match[4], match[4])
