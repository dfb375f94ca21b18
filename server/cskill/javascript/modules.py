"""A file as Node would take it: its format, its verdict, and where its imports lead."""

import codecs
import json
import os
from typing import TYPE_CHECKING, Literal, NamedTuple

from cskill import paths
from cskill.javascript.judge import Judge, Kind, Question
from cskill.javascript.packages import package_scope, parse_json
from cskill.javascript.places import Locator, as_node_reads
from cskill.javascript.resolution import Resolution, resolve
from cskill.javascript.summary import Definition, Request, Summary
from cskill.lazy import lazy
from cskill.settings.project import Limits
from cskill.skill.loading import Fault, unreadable_fault
from cskill.text import FILE_START, utf16_codec
from cskill.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from cskill.javascript.scopes import Scopes

Format = Literal["module", "commonjs", "json", "other", "unknown"]
"""`other` has an extension that `import` refuses; `unknown` may load, but cannot be seen into."""

_GOALS: dict[str, Kind] = {".mjs": "module", ".cjs": "commonjs", ".js": "detect", "": "detect"}
_TYPESCRIPT = (".ts", ".mts", ".cts")


class Verdict(NamedTuple):
    format: Format
    fault: Fault | None = None


class Module:
    """Made without waiting for Node, so that Node compiles one file while Python parses the next."""

    def __init__(self, path: str, judge: Judge, data: bytes = b"", verdict: Verdict | None = None) -> None:
        self.path = path
        self.data = data
        self.locator = Locator(data)
        self.summary = Summary()
        self.question: Question | None = None
        self.package_path = ""
        """The package.json whose `type` decides the format, if one does."""
        self.has_bom = False
        self._judge = judge
        if verdict is not None:
            self.verdict = verdict

    @property
    def in_package(self) -> bool:
        return is_in_package(self.path)

    @lazy
    def verdict(self) -> Verdict:
        question = self.question
        assert question is not None
        answer = self._judge.answer(question)
        self.question = None  # A server holds every module, and the verdict is smaller.
        if answer is None:
            goal = question.kind
            is_module = goal == "module" or (goal == "detect" and self.summary.has_module_syntax)
            if goal == "commonjs" and self.summary.has_module_syntax and self.summary.is_exact:
                return Verdict("commonjs", self._wrong_format(0, 0))
            return Verdict("module" if is_module else "commonjs")
        failure = answer.get("failure")
        if not failure:
            return Verdict(answer["format"])
        if failure["tooDeep"]:
            return Verdict("unknown", _too_deep(self.path, "for Node to compile"))
        if answer.get("isModule"):
            return Verdict("commonjs", self._wrong_format(failure["start"], failure["end"]))
        message = f"Node cannot compile this file: {failure['message']}.{_syntax_hint(self.data)}"
        span = self.locator.span_of_characters(failure["start"], failure["end"])
        return Verdict(answer["format"], Fault("syntax-error", message, self.path, span))

    @lazy
    def commonjs_exports(self) -> tuple[list[str], list[str]] | None:
        """The names that Node sees in this file, and the specifiers whose names it adds."""
        return self._scan(self.data)

    @lazy
    def commonjs_exports_after_bom(self) -> tuple[list[str], list[str]] | None:
        """The same where Node does not skip the byte order mark, which then hides the first word."""
        return self._scan(codecs.BOM_UTF8 + self.data)

    def scopes(self) -> "Scopes":
        """Parses the file again, for a rare question that the summary does not answer."""
        from cskill.javascript.scopes import Scopes
        from cskill.javascript.source import Source

        return Scopes(Source(self.data))

    def definition(self, name: str) -> Definition:
        if name in self.summary.definitions:
            return self.summary.definitions[name]
        from cskill.javascript.definitions import define
        from cskill.javascript.summarise import ModuleSyntax

        scopes = self.scopes()
        return define(scopes, name, ModuleSyntax(scopes.source).imports, self.path, self.locator)

    def _scan(self, data: bytes) -> tuple[list[str], list[str]] | None:
        answer = self._judge.answer(self._judge.ask("names", data))
        return (answer["names"], answer["reexports"]) if answer else None

    def _wrong_format(self, start: int, end: int) -> Fault:
        cause = "its name ends in `.cjs`"
        if self.package_path:
            shown = paths.relative(self.package_path, os.path.dirname(self.path))
            cause = f'`{shown}` says `"type": "commonjs"`'
        message = (
            f"This is an ES module, but Node loads it as CommonJS because {cause}. "
            "Give it the extension `.mjs`, or write it with `require` and `exports`."
        )
        return Fault("module-format", message, self.path, self.locator.span_of_characters(start, end))


class Modules:
    """Loads modules through a snapshot, which keeps each until something that it depends on changes."""

    def __init__(self, snapshot: Snapshot, judge: Judge, limits: Limits) -> None:
        self.snapshot = snapshot
        self.judge = judge
        self.limits = limits

    def get(self, path: str) -> Module:
        """`path` is real."""
        return self.snapshot.memo(("module", path, self.limits), lambda: self._load(path))

    def resolve(self, module: Module, request: Request) -> Resolution:
        folder, is_require = os.path.dirname(module.path), request.kind == "require"
        return resolve(self.snapshot, folder, request.specifier, require=is_require)

    def targets(self, module: Module) -> list[Resolution]:
        """Where each of a module's requests leads."""
        if not module.summary.requests:
            return []
        return self.snapshot.memo(
            ("targets", module.path, self.limits),
            lambda: [self.resolve(module, request) for request in self.get(module.path).summary.requests],
        )

    def refuses_package(self, path: str) -> bool:
        """Whether this Node gives up on a package.json that is malformed."""

        def ask() -> bool:
            data = self.snapshot.read(path)
            return isinstance(data, bytes) and bool(self.judge.answer(self.judge.ask("package", data)))

        return self.snapshot.memo(("refuses package", path), ask)

    def skips_bom(self, where: Literal["names", "shebang"]) -> bool:
        """In a CommonJS file that is imported. True if Node cannot say."""
        return bool((self.judge.fact("bom") or {}).get(where, True))

    def _load(self, path: str) -> Module:
        suffix = os.path.splitext(path)[1]
        if suffix not in _GOALS and suffix != ".json":
            return Module(path, self.judge, verdict=Verdict(self._foreign_format(path, suffix)))
        raw = self.snapshot.read(path)
        if fault := unreadable_fault(path, raw, self.limits.file_size):
            return Module(path, self.judge, verdict=Verdict("unknown", fault))
        assert isinstance(raw, bytes)
        data = as_node_reads(raw)
        if suffix == ".json":
            return Module(path, self.judge, data, Verdict("json", _json_fault(path, data)))
        if not suffix and data.startswith(b"\0asm"):
            return Module(path, self.judge, verdict=Verdict("unknown"))
        module = Module(path, self.judge, data)
        goal = self._goal(module, suffix)
        if goal is None:
            return module
        module.has_bom = raw.startswith(codecs.BOM_UTF8)
        if module.has_bom and goal != "module" and data.startswith(b"#!") and not self.skips_bom("shebang"):
            message = "This Node refuses a byte order mark before `#!`: save the file without one."
            module.verdict = Verdict("commonjs", Fault("syntax-error", message, path, FILE_START))
            return module
        module.question = self.judge.ask(goal, data)
        # Of a package's CommonJS only the names matter, and Node tells those.
        is_commonjs = goal == "commonjs" or (goal == "detect" and module.in_package and _is_commonjs(module))
        if not (module.in_package and is_commonjs):
            self._summarise(module)
        return module

    def _goal(self, module: Module, suffix: str) -> Kind | None:
        goal = _GOALS[suffix]
        package = package_scope(self.snapshot, os.path.dirname(module.path)) if goal == "detect" else None
        if package is None:
            return goal
        if package.problem:
            shown = paths.relative(package.path, os.path.dirname(module.path))
            message = f"Node cannot tell this file's format: `{shown}` is malformed ({package.problem})."
            fault = Fault("module-format", message, module.path, FILE_START)
            module.verdict = Verdict("unknown", fault if self.refuses_package(package.path) else None)
            return None
        declared = package.fields.get("type")
        if declared not in ("module", "commonjs"):
            return goal
        module.package_path = package.path
        return "module" if declared == "module" else "commonjs"

    def _summarise(self, module: Module) -> None:
        from cskill.javascript.summarise import summarise

        if b"\0" in module.data[:8000] and module.verdict.fault:
            return  # Binary files are the parser's worst case.
        if summary := summarise(module.data, module.path, self.limits.nesting):
            module.summary = summary
        else:
            limit = f"(the limit `nesting` is {self.limits.nesting})"
            module.verdict = Verdict("unknown", _too_deep(module.path, limit))

    def _foreign_format(self, path: str, suffix: str) -> Format:
        if suffix not in (*_TYPESCRIPT, ".wasm"):
            return "other"
        about = self.judge.fact("about")
        if about is None:
            return "unknown"
        if suffix == ".wasm":
            return "other" if int(about["version"].partition(".")[0]) < 22 else "unknown"
        return "unknown" if about["typescript"] and not is_in_package(path) else "other"


def is_in_package(path: str) -> bool:
    return f"{os.sep}node_modules{os.sep}" in path


def _is_commonjs(module: Module) -> bool:
    return module.verdict.format == "commonjs" and b"exports" in module.data


def _too_deep(path: str, detail: str) -> Fault:
    return Fault(
        "limit-exceeded", f"This file was not checked: it is nested too deeply {detail}.", path, FILE_START
    )


def _json_fault(path: str, data: bytes) -> Fault | None:
    try:
        parse_json(data.decode())
    except json.JSONDecodeError as error:
        span = Locator(data).span_of_characters(error.pos, error.pos + 1)
        return Fault("syntax-error", f"This is not valid JSON: {error.msg}.{_syntax_hint(data)}", path, span)
    except RecursionError:
        return _too_deep(path, "to be read")
    return None


def _syntax_hint(data: bytes) -> str:
    if utf16_codec(data.removeprefix("\ufffd\ufffd".encode())):
        return " It is saved as UTF-16, and Node reads only UTF-8: save it as UTF-8."
    if b"\0" in data[:8000]:
        return " It looks like a binary file."
    if data.lstrip().startswith(b"```"):
        return " It starts with a Markdown fence: remove the ``` lines."
    return ""
