"""Random command-line interfaces, in the many ways that people write them, and commands for them."""

import json
from dataclasses import dataclass, field

NAMES = (
    "out",
    "output",
    "format",
    "force",
    "level",
    "limit",
    "dry_run",
    "userId",
    "quiet",
    "v",
    "tag",
    "ratio",
)
COMMANDS = ("show", "send", "list_all", "sync_command", "Remove")
KINDS = (
    "text",
    "text",
    "flag",
    "flag",
    "switch",
    "count",
    "int",
    "float",
    "choice",
    "folded",
    "range",
    "pair",
    "many",
)
GOOD = {"int": ["7", "0", "-5", "02"], "float": ["0.5", "-1.5", "1e3"], "choice": ["csv", "json"]}
GOOD |= {"folded": ["csv", "Json"], "range": ["1", "3", "02"]}
ANY_WORD = (
    "a",
    "in.txt",
    "ten",
    "xml",
    "9",
    "-5",
    "-1e3",
    "1.0",
    "-",
    "--",
    "'a b'",
    "'-x y'",
    "''",
    "--bogus",
    "-z",
)
WITHOUT_VALUE = ("flag", "switch", "count")


@dataclass
class Item:
    name: str
    kind: str
    is_option: bool
    is_required: bool
    short: str = ""

    @property
    def names(self):
        return [*filter(None, [self.short]), "--" + self.name.replace("_", "-")]


@dataclass
class Command:
    name: str
    items: list
    commands: list = field(default_factory=list)


class Writer:
    def __init__(self, choose):
        self.choose = choose
        self.pick = lambda *ways: choose.choice(ways)
        self.maybe = lambda chance: choose.random() < chance
        self.top = []

    def interface(self, name="main", depth=0):
        names, letters = self.choose.sample(NAMES, self.pick(1, 2, 3, 4, 5)), set()
        command = Command(name, [])
        for it in names:
            short = f"-{it[0]}" if self.maybe(0.5) and it[0] not in letters else ""
            letters.add(it[0])
            command.items.append(Item(it, self.choose.choice(KINDS), True, self.maybe(0.15), short))
        if self.maybe((0.4, 0.15, 0)[depth]):
            chosen = self.choose.sample(COMMANDS, self.pick(1, 2, 3))
            command.commands = [self.interface(it, depth + 1) for it in chosen]
        for it in ("source", "target")[: self.maybe(0.1) if command.commands else self.pick(0, 1, 1, 2)]:
            kind = self.pick("text", "text", "int", "choice", "many")
            command.items.append(Item(it, kind, False, self.maybe(0.7)))
        return command

    def shared(self, text, chance=0.2):
        """The expression, or a constant that holds it."""
        if not self.maybe(chance):
            return text
        self.top.append(f"C{len(self.top)} = {text}")
        return f"C{len(self.top) - 1}"

    def choices(self):
        if self.maybe(0.1):
            name = self.shared('["csv"]', 1)
            ways = ('%s.append("json")', '%s += ["json"]', 'same = %s\nsame.append("json")')
            self.top.append(self.pick(*ways, 'def grow(it): it.append("json")\ngrow(%s)') % name)
            return name
        ways = ('["csv", "json"]', '("csv", "json")', 'sorted({"csv": 1, "json": 2})', '"csv json".split()')
        ways += ('["csv"] + ["json"]', '[*["csv"], "json"]')
        if self.maybe(0.1):
            self.top.append('import enum\nclass Form(enum.Enum):\n    a = "csv"\n    b = "json"')
            return "[it.value for it in Form]"
        return self.shared(self.pick(*ways, 'list({"csv": 1, "json": 2}.keys())'))

    def words(self, command):
        """A command that is meant to work. Each value has its own word, unless it is attached."""
        parts, values = [], []
        for item in command.items:
            if not (item.is_required or self.maybe(0.4)):
                continue
            size = 0 if item.kind in WITHOUT_VALUE else {"pair": 2, "many": self.pick(1, 2)}.get(item.kind, 1)
            given = self.choose.choices(GOOD.get(item.kind, ["a", "in.txt"]), k=size)
            name = self.choose.choice(item.names)
            if not item.is_option:
                values += given
            elif given and self.maybe(0.25):
                parts.append([name + self.pick("=", "=" * (len(name) > 2)) + given[0], *given[1:]])
            else:
                parts.append(
                    [f"--no-{name[2:]}" if item.kind == "switch" and self.maybe(0.3) else name, *given]
                )
        self.choose.shuffle(parts)
        for at, value in zip(
            sorted(self.choose.randint(0, len(parts)) for _ in values)[::-1], values[::-1], strict=True
        ):
            parts.insert(len(parts) if command.commands else at, [value])
        words = [word for part in parts for word in part]
        if command.commands and self.maybe(0.95):
            inner = self.choose.choice(command.commands)
            name = inner.name.lower().replace("_", "-")
            words += [self.pick(*[name] * 8, name.removesuffix("-command"), "rm"), *self.words(inner)]
        return words

    def command_line(self, command):
        words = self.words(command)
        for _ in range(self.pick(0, 0, 1, 1, 2)):
            at = self.choose.randint(0, len(words))
            word, following = [*words[at:], "a", "a"][:2]
            changes = [[], [self.choose.choice(ANY_WORD)], [word, self.choose.choice(ANY_WORD)], [word, word]]
            changes += [
                [word, *self.words(command)[:2]],
                [word, self.pick("-h", "--help", "--version", "-v")],
            ]
            if "'" not in word + following:
                changes += [
                    [word[:-1] or "a"],
                    [word[:4]],
                    [word.lower()],
                    [word + following.lstrip("-")[:1]],
                ]
                changes += [[f"{word}={following}"], [word[1:] or "a"]]
            words[at : at + 1] = self.choose.choice(changes)
        return " ".join(words)


class ArgparseWriter(Writer):
    def script(self, command):
        head, self.module, make = self.pick(
            ("import argparse", "argparse", "argparse.ArgumentParser"),
            ("import argparse as ap", "ap", "ap.ArgumentParser"),
            ("import argparse\nfrom argparse import ArgumentParser as Parser", "argparse", "Parser"),
        )
        self.make, self.count = make, 0
        body = self.parser(command, "parser", lambda settings: f"{make}({settings})")
        parse = self.pick(
            *["parse_args"] * 12, "parse_known_args", *["parse_intermixed_args"] * (not command.commands)
        )
        body += ["if len(sys.argv) == 1:", "    parser.print_help()", "    sys.exit()"] * self.maybe(0.1)
        words = self.pick("argv", "argv", "argv or sys.argv[1:]", "sys.argv[1:] if argv is None else argv")
        inside = ["    " + line for line in body]
        ending = self.pick(
            [*body, f"parser.{parse}()"],
            [
                "def main():",
                *inside,
                f"    args = parser.{parse}()",
                'if __name__ == "__main__":',
                "    main()",
            ],
            [
                *("def build():", *inside, "    return parser", "def main(argv=None):"),
                *['    if argv and argv[-1] == "--bogus":', "        return 0"] * self.maybe(0.2),
                f"    build().{parse}({words})",
                f"sys.exit(main({self.pick('', 'sys.argv[1:]')}))",
            ],
        )
        return "\n".join([head, "import os, sys", *self.top, *ending, ""])

    def fresh(self):
        self.count += 1
        return f"p{self.count}"

    def parser(self, command, name, make):
        lines, items = [], list(command.items)
        settings = [self.pick(*["epilog='a'"] * 8, "allow_abbrev=False", "add_help=False")]
        if self.maybe(0.2):
            lines += [
                f"{(parent := self.fresh())} = {self.make}(add_help=False)",
                *self.add(parent, items.pop(0)),
            ]
            settings.append(f"parents=[{parent}]")
        resolves = self.maybe(0.05)
        lines.append(
            f"{name} = {make(', '.join(settings + ['conflict_handler=' + repr('resolve')] * resolves))}"
        )
        if resolves and items and items[0].is_option:
            lines.append(f"{name}.add_argument({items[0].names[-1]!r}, required=True)")
        if self.maybe(0.35):
            required = self.pick("", "", "required=True")
            lines.append(f"{(group := self.fresh())} = {name}.add_mutually_exclusive_group({required})")
            members = [it for it in items if not it.is_required][:3] or [Item("all", "flag", True, False)]
            lines += [line for it in members for line in self.add(group, it)]
            items = [it for it in items if it not in members]
        for item in items:
            lines += self.add(self.pick(name, name, name, f"{name}.add_argument_group('more')"), item)
        lines += [f"{name}.add_argument('--version', action='version', version='1')"] * self.maybe(0.1)
        lines += [f"{name}.set_defaults(level=7, limit=0)"] * self.maybe(0.1)
        if command.commands:
            group = self.fresh()
            lines.append(f"{group} = {name}.add_subparsers(dest='{group}', {self.pick('', 'required=True')})")
            lines += [f"{group}.required = {self.maybe(0.7)}"] * self.maybe(0.2)
            names = [self.fresh() for _ in command.commands]
            for inner, variable in zip(command.commands, names, strict=True):
                aliases = "aliases=['rm'], " * (inner.name == "Remove")
                start = f"{group}.add_parser({inner.name.lower().replace('_', '-')!r}, {aliases}"
                lines += self.parser(inner, variable, lambda settings, start=start: f"{start}{settings})")
            if self.maybe(0.3):
                lines += [
                    f"for each in [{', '.join(names)}]:",
                    "    each.add_argument('--bogus', action='count')",
                ]
        return lines

    def add(self, owner, item):
        kinds = {
            "text": lambda: self.pick("", "type=str", "type=os.path.abspath", "default='a'", "nargs='?'"),
            "flag": lambda: self.pick("action='store_true'", "action='store_const', const=1"),
            "switch": lambda: f"action={self.module}.BooleanOptionalAction",
            "count": lambda: "action='count'",
            "int": lambda: self.pick("type=int", "type=int, default=7", "type=lambda text: len(text)"),
            "float": lambda: "type=float",
            "choice": lambda: f"choices={self.choices()}",
            "folded": lambda: (
                f"type={self.pick('str.lower', 'lambda it: it.lower()')}, choices={self.choices()}"
            ),
            "range": lambda: (
                "type=int, choices="
                + self.shared(self.pick("range(1, 4)", "[1, 2, 3]", "range(1, 3 + 1, 2)"))
            ),
            "pair": lambda: "nargs=2",
            "many": lambda: self.pick("nargs='+'", "nargs='*'", "action='append'", "nargs='+', type=str"),
        }
        settings = kinds[item.kind]()
        if item.is_option and item.is_required:
            settings += f", required={self.pick('True', 'True', 'True', 'not os.sep')}"
        elif not item.is_option and not item.is_required and "nargs" not in settings:
            settings += self.pick(
                *[", nargs='?'"] * 6, *[f", nargs={self.module}.REMAINDER"] * (not settings)
            )
        names = [*item.names, *["-" + item.name] * (len(item.name) > 1 and self.maybe(0.05))]
        *others, last = map(repr, names if item.is_option else [item.name])

        def call(owner, last):
            return f"{owner}.add_argument({', '.join([*others, last, settings.lstrip(', ')])})"

        helper, line = self.fresh(), call(owner, self.shared(last, 0.05))
        match self.choose.randrange(40):
            case 0 | 1 | 2:
                self.top.append(
                    f"def {helper}(to, name, wanted=True):\n    if wanted:\n        {call('to', 'name')}"
                )
                return [f"{helper}({owner}, {last}, {self.pick('', 'wanted=False', 'os.sep')})"]
            case 3:
                leave = f"if {self.pick('', 'not ')}os.sep: return"
                self.top.append(f"def {helper}(to):\n    {leave}\n    {call('to', last)}")
                return [f"{helper}({owner})"]
            case 4:
                return [f"if {self.pick('', 'not ')}os.sep:", f"    {line}"]
            case 5 | 6:
                return [f"for name, _ in [({last}, 1)]:", f"    {call(owner, 'name')}"]
            case 7 if item.is_option:
                return [f"{helper} = {line}", f"{helper}.required = False"]
        return [line]


class ClickWriter(Writer):
    def script(self, command):
        head, self.lib = self.pick(
            ("import click", "click."),
            ("import click as c", "c."),
            ("from click import command, group, option, argument, version_option, Choice, IntRange", ""),
        )
        self.count, self.last = 0, []
        body = self.command(command, None)
        start = self.pick("main()", "main()", "main(obj={})", "sys.exit(main())", "main.main()")
        callback = "def stop(context, _, value):\n    if value not in (None, False, (), 0): context.exit()"
        return "\n".join([head, "import os, sys", callback, *self.top, *body, *self.last, start, ""])

    def settings(self, command):
        contexts = (
            *["dict(help_option_names=['-h', '--help'])", "{'show_default': True}"] * 3,
            *(
                "{'ignore_unknown_options': True, 'allow_extra_args': True}",
                "{'token_normalize_func': str.lower}",
            ),
            "{'default_map': {'out': 'a', 'source': 'csv'}}",
        )
        settings = [f"context_settings={self.shared(self.pick(*contexts))}"] * self.maybe(0.15)
        settings += ["invoke_without_command=True"] * (bool(command.commands) and self.maybe(0.3))
        return settings + ["no_args_is_help=True"] * self.maybe(0.1)

    def command(self, command, parent):
        self.count += 1
        is_titled = parent and (parent != "main" or self.maybe(0.4))
        function = f"f{self.count}" if is_titled else command.name
        title = [self.pick("", "name=") + repr(command.name.lower().replace("_", "-"))] if is_titled else []
        is_added = parent and self.maybe(0.3)
        owner = f"{parent}." if parent and not is_added else self.lib
        kind = "group" if command.commands else "command"
        if is_added:
            self.last.append(f"{parent}.add_command({', '.join([function, *title])})")
        if command.name == "Remove":
            self.last.append(
                self.pick(
                    "", f"{parent}.commands['rm'] = {function}", f"{parent}.add_command({function}, 'rm')"
                )
            )
        lines = [f"@{owner}{kind}({', '.join(([] if is_added else title) + self.settings(command))})"]
        lines += [f"@{self.shared(self.declaration(item), 0.1)}" for item in command.items]
        lines += [f"@{self.lib}version_option('1')"] * self.maybe(0.1)
        lines.append(f"def {function}(**given): pass")
        return lines + [line for inner in command.commands for line in self.command(inner, function)]

    def declaration(self, item):
        lib, names = self.lib, item.names if item.is_option else [item.name]
        kinds = {
            "text": lambda: self.pick("", "", "type=str", "default='a'", "envvar='GIVEN'", *extras),
            "flag": lambda: self.pick(
                "is_flag=True", "is_flag=True", "flag_value='a'", "is_flag=True, callback=stop"
            ),
            "switch": lambda: "default=False",
            "count": lambda: "count=True",
            "int": lambda: self.pick("type=int", "default=7"),
            "float": lambda: self.pick("type=float", "default=0.5"),
            "choice": lambda: "type=" + self.shared(f"{lib}Choice({self.choices()})"),
            "folded": lambda: f"type={lib}Choice({self.choices()}, case_sensitive=False)",
            "range": lambda: f"type={lib}IntRange({self.pick('1, 3', 'min=1', '1, 3, clamp=True')})",
            "pair": lambda: self.pick("nargs=2", "type=" + self.shared("(str, str)")),
            "many": lambda: "multiple=True" if item.is_option else "nargs=-1",
        }
        extras = ("prompt=True", "is_flag=False, flag_value='a'") if item.is_option else ()
        if item.kind == "switch":
            names[-1] += f"{self.pick('/', ' / ')}--no-{names[-1][2:]}"
        names += [f"{item.name}_value"] * (item.is_option and self.maybe(0.2))
        required = [f"required={item.is_required}"] * (item.is_required == item.is_option)
        arguments = filter(None, [*map(repr, names), kinds[item.kind](), *required])
        return f"{lib}{'option' if item.is_option else 'argument'}({', '.join(arguments)})"


class TyperWriter(ClickWriter):
    def script(self, command):
        head, self.lib = self.pick(
            ("import typer", "typer."),
            ("import typer as t", "t."),
            ("from typer import Typer, Option, Argument, Context, run", ""),
        )
        self.count = 0
        body = self.command(command, None)
        start = [
            *["from __future__ import annotations"] * self.maybe(0.3),
            f"{head}\nimport enum, os, typer\nfrom pathlib import Path",
            "from typing import Annotated, List, Optional, Tuple, Union",
            f"class Kind({self.pick('str, enum.Enum', 'enum.Enum')}):\n    a = 'csv'\n    b = 'json'",
            "def stop(value):\n    if value: raise typer.Exit()",
        ]
        return "\n".join([*start, *self.top, *body, ""])

    def command(self, command, parent):
        self.count += 1
        app, title = f"app{self.count}", command.name.lower().replace("_", "-")
        function = command.name if parent in (None, "app1") else f"f{self.count}"
        parameters = [f"context: {self.lib}Context"] * self.maybe(0.1) + list(
            map(self.declaration, command.items)
        )
        definition = f"def {function}(*, {', '.join(parameters)}): pass"
        settings = ", ".join(self.settings(command))
        if command.commands:
            is_named = self.maybe(0.3)
            lines = [f"{app} = {self.lib}Typer({f'name={title!r}, ' * is_named}{settings})"]
            lines += [f"@{app}.callback()", definition] * self.maybe(0.8)
            lines += [line for inner in command.commands for line in self.command(inner, app)]
            return [
                *lines,
                f"{parent}.add_typer({app}, {f'name={title!r}' * (not is_named)})" if parent else f"{app}()",
            ]
        if parent is None:
            as_app = [f"app = {self.lib}Typer()", f"@app.command({settings})", definition, "app()"]
            return self.pick(as_app, [definition, f"{self.lib}run({function})"])
        head = f"{parent}.command({f'{title!r}, ' * (function != command.name or self.maybe(0.3))}{settings})"
        alias = [f"@{parent}.command('rm', hidden=True)"] * (command.name == "Remove" and self.maybe(0.5))
        return self.pick(*[[*alias, f"@{head}", definition]] * 4, [definition, f"{head}({function})"])

    def declaration(self, item):
        kind, default, settings = {
            "text": (self.pick("str", "str", "Path"), "'a'", self.pick("", "", "", "envvar='GIVEN'")),
            "flag": ("bool", "False", self.pick("", "", "", "callback=stop, is_eager=True", "callback=stop")),
            "switch": ("bool", "True", ""),
            "count": ("int", "0", "count=True"),
            "int": ("int", "7", ""),
            "float": ("float", "0.5", ""),
            "choice": ("Kind", "'csv'", ""),
            "folded": ("Kind", "'csv'", "case_sensitive=False"),
            "range": ("int", "1", self.pick("min=1, max=3", "min=1", "min=1, max=3, clamp=True")),
            "pair": ("Tuple[str, str]", "('a', 'a')", ""),
            "many": (self.pick("list[str]", "List[str]"), "None", ""),
        }[item.kind]
        settings = settings or "prompt=True" * (item.is_option and item.kind == "text" and self.maybe(0.1))
        if item.kind != "count" and self.maybe(0.3):
            kind, default = (
                self.pick("Optional[{}]", "{} | None", "None | {}", "Union[{}, None]").format(kind),
                "None",
            )
        kind = self.pick(kind, kind, kind, kind, repr(kind), self.shared(kind, 1))
        ending = "" if item.is_required else f" = {self.shared(default, 0.1)}"
        names = list(map(repr, item.names)) if item.is_option and item.short else []
        make = f"{self.lib}{'Option' if item.is_option else 'Argument'}"
        if item.is_option != item.is_required and not names and not settings and self.maybe(0.5):
            return f"{item.name}: {kind}{ending}"
        if self.maybe(0.5):
            annotation = (
                f"Annotated[{kind}, {self.shared(f'{make}({chr(44).join([*names, settings])})', 0.1)}]"
            )
            return f"{item.name}: {self.shared(annotation)}{ending}"
        first = "..." if item.is_required else default
        return f"{item.name}: {kind} = " + self.shared(f"{make}({', '.join([first, *names, settings])})")


class NodeWriter(Writer):
    def interface(self):
        return super().interface(depth=2)

    def script(self, command):
        head, call = self.pick(
            ("const { parseArgs } = require('node:util');", "parseArgs"),
            ("const util = require('util');", "util.parseArgs"),
            ("", "require('node:util').parseArgs"),
        )
        options = {
            it.names[-1][2:]: {"type": "boolean" if it.kind in WITHOUT_VALUE else "string"}
            | ({"short": it.short[1]} if it.short else {})
            | ({"multiple": True} if it.kind == "many" else {})
            for it in command.items
            if it.is_option
        }
        written = json.dumps(options)
        before, field = self.pick(
            *[("", f"options: {written}"), (f"const options = {written};", "options")] * 4,
            (f"const ALL = Object.freeze({written});", "options: ALL"),
            (f"const options = {written}; options.bogus = {{ type: 'boolean' }};", "options"),
            (f"const some = {written};", "options: { ...some, bogus: { type: 'boolean' } }"),
        )
        chances = {"allowPositionals: true": 0.6, "strict: false": 0.05, "allowNegative: true": 0.2}
        chances |= {"args: process.argv.slice(2)": 0.3, "tokens: true": 0.1}
        parse = f"{call}({{ {', '.join([field, *(it for it in chances if self.maybe(chances[it]))])} }});"
        ways = ("%s", "if (process.argv[1]) %s", "try { %s } catch (error) { throw error; }")
        return "\n".join([head, before, self.pick(*ways * 4, "try { %s } catch {}") % parse, ""])


WRITERS = {"argparse": ArgparseWriter, "click": ClickWriter, "typer": TyperWriter, "node": NodeWriter}
