"""The options that a script gives to Node's `util.parseArgs`."""

from tree_sitter import Node

from cskill.agent_skills.signature import Parameter, Signature
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Locator, Span
from cskill.languages.javascript.syntax.source import Source, arguments, inside_quotes, parts

_FROM_NODE = lazy_pattern(rb"""['"](node:)?util['"]""")
_GIVES_UP = lazy_pattern(r"\b(exit|exitCode|throw|die|fail|usage)\b|return [12]")


def read_parse_args(data: bytes) -> Signature | None:
    """`data` is valid UTF-8 with no BOM."""
    if b"parseArgs" not in data or not _FROM_NODE.search(data):
        return None
    reader = _Reader(data)
    owners = [reader.source.ancestors(token)[:2] for token in reader.source.tokens("parseArgs")]
    if any(above[0].type in ("function_declaration", "variable_declarator") for above in owners):
        return None
    calls = {node for above in owners for node in above if node.type == "call_expression"}
    return reader.signature(call) if len(calls) == 1 and reader.is_nodes(call := calls.pop()) else None


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.source = Source(data)
        self._locator = Locator(data)

    def is_nodes(self, call: Node) -> bool:
        """Whether what it calls comes from `node:util`."""
        callee = self.source.text(parts(call)[0])
        tokens = self.source.tokens(callee.partition(".")[0])
        homes = [
            above
            for token in tokens
            for above in self.source.ancestors(token)[:4]
            if above.type in ("import_statement", "variable_declarator") and above.end_byte < call.start_byte
        ]
        return any(_FROM_NODE.search(self.source.text(it).encode()) for it in (parts(call)[0], *homes))

    def signature(self, call: Node) -> Signature | None:
        config = self._fields(next(iter(arguments(call)), None))
        options = (
            None if config is None else self._fields(config["options"][1]) if "options" in config else {}
        )
        if config is None or options is None:
            return None
        settings = {key: self.source.text(value) for key, (_, value) in config.items() if key != "options"}
        signature = Signature(dialect="node", span=self._locator.span(call.byte_range))
        # `argv[1]` is the script's own path.
        uses = (
            it for it in self.source.tokens("argv") if not self.source.data.startswith(b"[1]", it.end_byte)
        )
        reads_argv = len(list(uses)) > ("args" in settings)
        is_whole = settings.get("args", "process.argv.slice(2)") == "process.argv.slice(2)"
        signature.is_known = settings.get("strict", "true") == "true" and is_whole and not reads_argv
        handlers = filter(None, (it.child_by_field_name("handler") for it in self.source.ancestors(call)))
        signature.is_known &= all(_GIVES_UP.search(self.source.text(it)) for it in handlers)
        if settings.get("allowPositionals", "false") != "false":
            signature.parameters.append(Parameter(label="argument", least=0, most=None))
        for name, (key, value) in options.items():
            fields = {
                field: self.source.string(node) for field, (_, node) in (self._fields(value) or {}).items()
            }
            signature.is_known &= bool(fields.get("type")) and fields.get("short", "") is not None
            place = self._locator.span(inside_quotes(key) if key.type == "string" else key.byte_range)
            values = int(fields.get("type") != "boolean")
            parameter = Parameter(
                {f"--{name}": place}, name, place, values, values, help=fields.get("description") or ""
            )
            # A name of one letter is its own short form.
            parameter.names |= {f"-{it}": None for it in (fields.get("short"), name) if it and len(it) == 1}
            parameter.names |= {f"--no-{name}": None} if "allowNegative" in settings and not values else {}
            parameter.uses = self._uses(name, key) if len(name) > 1 else None
            signature.add(parameter)
        return signature

    def _fields(self, node: Node | None) -> dict[str, tuple[Node, Node]] | None:
        """Each field's key and value, in an object literal or in a constant that is used only here."""
        if node is not None and node.type in ("identifier", "shorthand_property_identifier"):
            others = [
                token
                for token in self.source.tokens(self.source.text(node))
                if token.type in ("identifier", "shorthand_property_identifier") and token != node
            ]
            above = self.source.ancestors(others[0])[0] if len(others) == 1 else None
            node = (
                above.child_by_field_name("value") if above and above.type == "variable_declarator" else None
            )
        if (
            node is not None
            and node.type == "call_expression"
            and self.source.text(parts(node)[0]) == "Object.freeze"
        ):
            node = next(iter(arguments(node)), None)
        if node is None or node.type != "object":
            return None
        fields = {}
        for field in parts(node):
            is_shorthand = field.type == "shorthand_property_identifier"
            key, value = (field if is_shorthand else field.child_by_field_name(it) for it in ("key", "value"))
            if key is None or value is None or key.type == "computed_property_name":
                return None
            fields[self.source.name(key)] = key, value
        return fields

    def _uses(self, name: str, key: Node) -> list[Span] | None:
        uses = []
        for token in self.source.tokens(name):
            access = self.source.ancestors(token)[0]
            holder = access.child_by_field_name("object") if access.type == "member_expression" else None
            if holder is not None and self.source.text(holder).rpartition(".")[2] == "values":
                uses.append(self._locator.span(token.byte_range))
            elif token.type != "identifier" and not key.start_byte <= token.start_byte < key.end_byte:
                return None
        return uses
