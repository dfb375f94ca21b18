"""The edits that keep relative paths true when a module moves."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from cskill.base import paths
from cskill.base.diagnostics import Edit
from cskill.languages.interface import (
    Edits,
    SkillCode,
)
from cskill.languages.javascript.facts.effects import specifiers
from cskill.languages.javascript.fixes.corrections import specifier_for
from cskill.languages.javascript.imports.modules import Module, Modules, modules_of
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import Source, arguments, operator, parts
from cskill.skills.discovery import outermost_root
from cskill.skills.trees import files_below

_OWN_URL = "import.meta.url"
_SUFFIXES = (".mjs", ".js", ".cjs")
_MOST_FOLDERS_SEARCHED = 500
"""For importers. A fix that would break a skill beyond them is still refused when it is tried."""


class _Path(NamedTuple):
    """A path that the code resolves from its own file."""

    node: Node
    """The string or template with which it starts."""
    start: str
    """Its constant part."""
    is_whole: bool
    is_url: bool = False

    @property
    def is_relative(self) -> bool:
        if self.is_url and self.start:
            return not self.start.startswith("/") and ":" not in self.start
        return self.start.startswith(("./", "../")) or (self.is_whole and self.start in (".", ".."))

    @property
    def is_unknown(self) -> bool:
        return not self.is_whole and not self.start.strip(".")


def edits_for_move(code: SkillCode, source: str, target: str) -> Edits:
    """In the module itself, and in the project's modules that import it."""
    modules, snapshot, skill_folder = modules_of(code), code.snapshot, code.skill.folder
    moved = modules.get(snapshot.real(source))
    if not moved.summary.is_exact:
        return None
    edits = list(_edits_in_moved(moved, source, target))
    # From outside the skill, a path has to name the skill's folder.
    outside = _modules_that_spell(code, os.path.basename(skill_folder))
    for path in dict.fromkeys((*files_below(snapshot, skill_folder), *outside)):
        if path != source and path.endswith(_SUFFIXES):
            edits += _edits_in_importer(modules, modules.get(snapshot.real(path)), path, source, target)
    return None if None in edits else tuple(filter(None, edits))


def edits_for_folder(code: SkillCode, folder: str, name: str) -> Iterator[Edit]:
    """Where a path passes through a folder that gets a new name."""
    modules, old = modules_of(code), os.path.basename(folder)
    for path in _modules_that_spell(code, old):
        module = modules.get(modules.snapshot.real(path))
        for found in _paths(module.scopes().source) if module.summary.is_exact else ():
            steps = found.start.split("/")
            for at in (at for at, step in enumerate(steps) if step == old and found.is_relative):
                if os.path.normpath(os.path.join(os.path.dirname(path), *steps[: at + 1])) == folder:
                    start = found.node.start_byte + 1 + len("/".join([*steps[:at], ""]).encode())
                    yield Edit(path, module.locator.span((start, start + len(old))), name)


def _modules_that_spell(code: SkillCode, word: str) -> Iterator[str]:
    modules, project = modules_of(code), outermost_root(code.snapshot, code.skill)
    for path in files_below(modules.snapshot, project, _MOST_FOLDERS_SEARCHED):
        data = (
            modules.snapshot.read(path) if path.endswith(_SUFFIXES) and not modules.is_foreign(path) else None
        )
        if isinstance(data, bytes) and os.fsencode(word) in data:
            yield path


def _edits_in_moved(module: Module, source: str, target: str) -> Iterator[Edit | None]:
    """None stands for a path that cannot be kept true."""
    code, old_folder, new_folder = module.scopes().source, os.path.dirname(source), os.path.dirname(target)
    if old_folder == new_folder:
        return
    yield from _own_place(module, code, specifier_for(source, new_folder))
    for found in _paths(code):
        if found.is_unknown:
            yield None
        elif found.is_relative and found.is_whole:
            path = os.path.normpath(os.path.join(old_folder, found.start))
            specifier = specifier_for(target if path == source else path, new_folder)
            if path in (new_folder, os.path.dirname(new_folder)):
                specifier = "." if path == new_folder else ".."
            yield module.replace_specifier(found.node.byte_range, specifier + "/" * found.start.endswith("/"))
        elif found.is_relative:
            begin = found.node.start_byte + 1
            span = module.locator.span((begin, begin + 2 * found.start.startswith("./")))
            yield Edit(module.path, span, paths.relative(old_folder, new_folder) + "/")


def _edits_in_importer(
    modules: Modules, module: Module, path: str, source: str, target: str
) -> Iterator[Edit | None]:
    folder, real = os.path.dirname(path), modules.snapshot.real(source)
    for found in _paths(module.scopes().source) if module.summary.is_exact else ():
        if not found.is_relative:
            continue
        if not found.is_whole:
            if source.startswith(os.path.normpath(os.path.join(folder, f"{found.start}_"))[:-1]):
                yield None  # The computed rest may name the file that moves.
        elif modules.resolve(module.path, f"./{found.start}", require=True).target == real:
            yield module.replace_specifier(found.node.byte_range, specifier_for(target, folder))


def _paths(code: Source) -> Iterator[_Path]:
    """Those of imports, `import()`, `require()` and `new URL(…, import.meta.url)`."""
    for specifier in specifiers(code):
        yield _path(code, specifier.node)
    for token in code.tokens("URL"):
        given = arguments(token.parent) if token.parent is not None else []
        if len(given) == 2 and code.text(given[1]) == _OWN_URL:
            yield _path(code, given[0])._replace(is_url=True)


def _path(code: Source, node: Node) -> _Path:
    if (text := code.string(node)) is not None:
        return _Path(node, text, True)
    while operator(node) == "+" and node.type == "binary_expression":
        node = parts(node)[0]
    start = code.text(node)[1:].partition("${")[0] if node.type == "template_string" else ""
    return _Path(node, code.string(node) or start, False)


def _own_place(module: Module, code: Source, old_place: str) -> Iterator[Edit | None]:
    """A module that works out its own folder must still get the old one, where its data files stay."""
    if _uses_commonjs_place(code):
        yield None
    for token in code.tokens("meta"):
        if token.parent is None or token.parent.type != "meta_property" or _is_adjusted(code, token):
            continue
        _, access, _, call, *_ = (*code.ancestors(token), None, None)
        is_path = call is not None and code.text(call).endswith(f"fileURLToPath({_OWN_URL})")
        if access is None or call is None or not is_path or not _is_only_for_its_folder(module, call):
            yield None
        else:
            yield Edit(
                module.path, module.locator.span(access.byte_range), f"new URL('{old_place}', {_OWN_URL})"
            )


def _is_only_for_its_folder(module: Module, path: Node) -> bool:
    scopes, holder = module.scopes(), path.parent
    if holder is not None and holder.type == "variable_declarator" and parts(holder)[0].type == "identifier":
        users = [use.parent for use in scopes.references(parts(holder)[0])]
    else:
        users = [holder]
    return all(
        user
        and user.parent
        and user.type == "arguments"
        and scopes.source.text(parts(user.parent)[0]).endswith("dirname")
        for user in users
    )


def _uses_commonjs_place(code: Source) -> bool:
    scopes = Scopes(code)
    if any(
        scopes.scope_of(it) is None for word in ("__dirname", "__filename") for it in scopes.identifiers(word)
    ):
        return True
    for token in (*code.tokens("require"), *code.tokens("module")):
        member = code.member_name(token.parent) if token.type == "identifier" and token.parent else None
        if member and member[0] in ("resolve", "filename", "path", "paths"):
            return True
    return False


def _is_adjusted(code: Source, meta: Node) -> bool:
    """Whether `import.meta` is only the base of a `URL`, or of a function that is called `require`."""
    _, access, _, call, holder, *_ = (*code.ancestors(meta), None, None, None)
    if access is None or call is None or code.text(access) != _OWN_URL:
        return False
    callee = call.child_by_field_name("constructor") or call.child_by_field_name("function")
    if callee is not None and code.text(callee) == "URL":
        return arguments(call)[1:] == [access]
    name = holder.child_by_field_name("name") if holder is not None else None
    is_require = name is not None and code.text(name) == "require"
    return is_require and callee is not None and code.text(callee).endswith("createRequire")
