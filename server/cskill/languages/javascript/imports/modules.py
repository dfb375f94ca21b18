"""A file as Node would take it: its format, its verdict, and where its imports lead."""

import codecs
import json
import os
import re
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from cskill.base import paths
from cskill.base.diagnostics import Edit
from cskill.base.paths import is_in_package
from cskill.base.text import FILE_START, Locator, Span, utf16_codec
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import (
    SkillCode,
)
from cskill.languages.javascript.facts.summary import Definition, Request, Summary
from cskill.languages.javascript.imports.hosted import resolve_in_host
from cskill.languages.javascript.imports.packages import package_scope, parse_json
from cskill.languages.javascript.imports.resolution import Resolution
from cskill.languages.javascript.syntax.places import as_node_reads
from cskill.languages.loading import (
    Fault,
    Mention,
    unreadable_fault,
)
from cskill.languages.node_helper import NodeHelper, Question, QuestionKind
from cskill.settings.project import Limits
from cskill.skills.host import Host, host_of
from cskill.skills.library import find_library
from cskill.skills.model import start_folder

if TYPE_CHECKING:
    from cskill.languages.javascript.syntax.scopes import Scopes

Format = Literal["module", "commonjs", "json", "other", "unknown"]
"""`other` has an extension that `import` refuses; `unknown` may load, but cannot be seen into."""

_GOALS: dict[str, QuestionKind] = {".mjs": "module", ".cjs": "commonjs", ".js": "detect", "": "detect"}
_TYPESCRIPT = (".ts", ".mts", ".cts")


class Verdict(NamedTuple):
    format: Format
    fault: Fault | None = None


class Module:
    """Made without waiting for Node, so that Node compiles one file while Python parses the next."""

    def __init__(
        self, path: str, node_helper: NodeHelper, data: bytes = b"", verdict: Verdict | None = None
    ) -> None:
        self.path = path
        self.data = data
        self.locator = Locator(data)
        self.summary = Summary()
        self.question: Question | None = None
        self.package_path = ""
        """The package.json whose `type` decides the format, if one does."""
        self.has_bom = False
        self.in_package = is_in_package(path)
        """Also true of the library's own code, wherever that lies."""
        self._node_helper = node_helper
        if verdict is not None:
            self.verdict = verdict

    @cached_property
    def verdict(self) -> Verdict:
        question = self.question
        assert question is not None
        answer = self._node_helper.answer(question)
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

    @cached_property
    def commonjs_exports(self) -> tuple[list[str], list[str]] | None:
        """The names that Node sees in this file, and the specifiers whose names it adds."""
        return self._scan(self.data)

    @cached_property
    def commonjs_exports_after_bom(self) -> tuple[list[str], list[str]] | None:
        """The same where Node does not skip the byte order mark, which then hides the first word."""
        return self._scan(codecs.BOM_UTF8 + self.data)

    @cached_property
    def requests_by_span(self) -> dict[Span, Request]:
        return {self.locator.span(request.place): request for request in self.summary.requests}

    @property
    def mentions(self) -> list[Mention]:
        return [
            Mention(name, self.path, self.locator.span(at), "call") for name, at in self.summary.skill_names
        ]

    def replace_specifier(self, place: tuple[int, int], specifier: str) -> Edit | None:
        """`place` includes the quotes. None where the name would need escapes, in a string or in a URL."""
        if re.search(r"""['"`\\#?%$\x00-\x1f]""", specifier):
            return None
        return Edit(self.path, self.locator.span((place[0] + 1, place[1] - 1)), specifier)

    def scopes(self) -> "Scopes":
        """For a question that the summary does not answer. It may have to parse the file again."""
        from cskill.languages.javascript.syntax.recent_trees import scopes_of

        return scopes_of(self.data)

    def definition(self, name: str) -> Definition:
        if name in self.summary.definitions:
            return self.summary.definitions[name]
        from cskill.languages.javascript.facts.definitions import define
        from cskill.languages.javascript.facts.summarise import ModuleSyntax

        scopes = self.scopes()
        return define(scopes, name, ModuleSyntax(scopes.source).imports, self.path, self.locator)

    def _scan(self, data: bytes) -> tuple[list[str], list[str]] | None:
        answer = self._node_helper.answer(self._node_helper.ask("names", data))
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

    def __init__(
        self,
        snapshot: Snapshot,
        node_helper: NodeHelper,
        limits: Limits,
        host: Host,
        library: str | None = None,
    ) -> None:
        self.snapshot = snapshot
        self.node_helper = node_helper
        self.limits = limits
        self.host = host
        self._library = library
        self.key = node_helper, limits, host, library
        """For memos: skills with the same key can share what is known of a module's imports."""

    def get(self, path: str) -> Module:
        """`path` is real."""
        key = "module", path, self.node_helper, self.limits, self.is_foreign(path)
        return self.snapshot.memo(key, lambda: self._load(path))

    def is_foreign(self, path: str) -> bool:
        """Whether it is a package's or the library's, and so not for the authors to fix."""
        return is_in_package(path) or (self._library is not None and paths.is_within(path, self._library))

    def resolve(self, importer: str, specifier: str, *, require: bool) -> Resolution:
        return resolve_in_host(
            self.snapshot, self.host, os.path.dirname(importer), specifier, require=require
        )

    def targets(self, module: Module) -> list[Resolution]:
        """Where each of a module's requests leads."""
        if not module.summary.requests:
            return []
        return self.snapshot.memo(
            ("targets", module.path, self.key),
            lambda: [
                self.resolve(module.path, request.specifier, require=request.kind == "require")
                for request in self.get(module.path).summary.requests
            ],
        )

    def refuses_package(self, path: str) -> bool:
        """Whether this Node gives up on a package.json that is malformed."""

        def ask() -> bool:
            data = self.snapshot.read(path)
            return isinstance(data, bytes) and bool(
                self.node_helper.answer(self.node_helper.ask("package", data))
            )

        return self.snapshot.memo(("refuses package", path, self.node_helper), ask)

    def skips_bom(self, where: Literal["names", "shebang"]) -> bool:
        """In a CommonJS file that is imported. True if Node cannot say."""
        return bool((self.node_helper.fact("bom") or {}).get(where, True))

    def _load(self, path: str) -> Module:
        suffix = os.path.splitext(path)[1]
        if suffix not in _GOALS and suffix != ".json":
            return Module(path, self.node_helper, verdict=Verdict(self._foreign_format(path, suffix)))
        raw = self.snapshot.read(path)
        if fault := unreadable_fault(path, raw, self.limits.file_size):
            return Module(path, self.node_helper, verdict=Verdict("unknown", fault))
        assert isinstance(raw, bytes)
        data = as_node_reads(raw)
        if suffix == ".json":
            return Module(path, self.node_helper, data, Verdict("json", _json_fault(path, data)))
        if not suffix and data.startswith(b"\0asm"):
            return Module(path, self.node_helper, verdict=Verdict("unknown"))
        module = Module(path, self.node_helper, data)
        module.in_package = self.is_foreign(path)
        goal = self._goal(module, suffix)
        if goal is None:
            return module
        module.has_bom = raw.startswith(codecs.BOM_UTF8)
        if module.has_bom and goal != "module" and data.startswith(b"#!") and not self.skips_bom("shebang"):
            message = "This Node refuses a byte order mark before `#!`: save the file without one."
            module.verdict = Verdict("commonjs", Fault("syntax-error", message, path, FILE_START))
            return module
        module.question = self.node_helper.ask(goal, data)
        # Of a package's CommonJS only the names matter, and Node tells those.
        is_commonjs = goal == "commonjs" or (goal == "detect" and module.in_package and _is_commonjs(module))
        if not (module.in_package and is_commonjs):
            self._summarise(module)
        return module

    def _goal(self, module: Module, suffix: str) -> QuestionKind | None:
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
        from cskill.languages.javascript.facts.summarise import summarise

        if b"\0" in module.data[:8000] and module.verdict.fault:
            return  # Binary files are the parser's worst case.
        if summary := summarise(
            module.scopes(), module.path, self.limits.nesting, is_authored=not module.in_package
        ):
            module.summary = summary
        else:
            limit = f"(the limit `nesting` is {self.limits.nesting})"
            module.verdict = Verdict("unknown", _too_deep(module.path, limit))

    def _foreign_format(self, path: str, suffix: str) -> Format:
        if suffix not in (*_TYPESCRIPT, ".wasm"):
            return "other"
        about = self.node_helper.fact("about")
        if about is None:
            return "unknown"
        if suffix == ".wasm":
            return "other" if int(about["version"].partition(".")[0]) < 22 else "unknown"
        return "unknown" if about["typescript"] and not is_in_package(path) else "other"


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


def modules_of(code: SkillCode) -> Modules:
    snapshot, folder = code.snapshot, code.skill.folder
    node_helper = code.node_by_folder.for_agent_in(snapshot, start_folder(folder))
    library = find_library(snapshot, code.skill)
    # A skill in the library's own checkout is written by the library's authors.
    foreign = (
        library.folder if library and not paths.is_within(snapshot.real(folder), library.folder) else None
    )
    return Modules(snapshot, node_helper, code.limits, host_of(snapshot, folder), foreign)
