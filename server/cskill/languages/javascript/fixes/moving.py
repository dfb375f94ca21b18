"""The edits that keep paths true when a module or a folder moves."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from cskill import contract
from cskill.base import paths
from cskill.base.diagnostics import Edit
from cskill.base.lazy_pattern import lazy_pattern
from cskill.languages.interface import Obstacle, SkillCode
from cskill.languages.javascript.facts.effects import specifiers
from cskill.languages.javascript.fixes.corrections import specifier_for
from cskill.languages.javascript.fixes.project import Project
from cskill.languages.javascript.fixes.renaming import obstacle
from cskill.languages.javascript.imports.modules import Module
from cskill.languages.javascript.syntax.places import Place
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import Source, arguments, operator, parts

_OWN_URL = "import.meta.url"
_ABSOLUTE = lazy_pattern(
    r"(\w+\.)?(pathToFileURL|fileURLToPath|resolve)\(|(\w+\.)?join\((__dirname|process\.cwd)"
)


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


def edits_for_move(code: SkillCode, source: str, target: str) -> Iterator[Edit]:
    """In the module itself, and in the project's modules that name it."""
    project, snapshot, folder = Project(code), code.snapshot, code.skill.folder
    moved = project.modules.get(snapshot.real(source))
    if not moved.summary.is_exact:
        raise Obstacle("cannot be parsed", source)
    for link in project.shared("links", lambda: list(filter(snapshot.is_link, project.files))):
        if snapshot.real(link) == moved.path:
            raise Obstacle("is a symlink to the module", link)
    yield from _edits_in_moved(moved, source, target)
    # From outside the skill, a path has to name the skill's folder.
    inside = dict(project.spelling(within=folder))
    old, new = (paths.relative(path, os.path.dirname(folder)) for path in (source, target))
    for path, module in (inside | dict(project.spelling(os.path.basename(folder)))).items():
        if path != source and module.summary.is_exact:
            yield from _edits_in_importer(project, module, path, source, target)
            yield from _edits_in_other_paths(module, old, new)


def edits_for_folder(code: SkillCode, folder: str, name: str) -> Iterator[Edit]:
    """Where a path passes through a folder that gets a new name."""
    project = Project(code)
    yield from project.shared(
        ("folder", folder, name), lambda: list(_edits_for_folder(project, folder, name))
    )


def _edits_for_folder(project: Project, folder: str, name: str) -> Iterator[Edit]:
    old = os.path.basename(folder)
    step = f"{os.sep}{old}{os.sep}"
    is_the_only_one = all(paths.is_within(path, folder) for path in project.files if step in path)
    for path, module in project.spelling(old):
        source = module.scopes().source
        resolved = {it.node: it for it in _paths(source) if it.is_relative}
        for string, place in _steps_in_strings(source, old) if module.summary.is_exact else ():
            if string in resolved:
                way = source.data[string.start_byte + 1 : place[1]].decode()
                is_this_folder = os.path.normpath(os.path.join(os.path.dirname(path), way)) == folder
            else:
                is_this_folder = is_the_only_one or paths.is_within(path, folder)
            if is_this_folder and not _stands_beside(source, string, contract.SKILLS_FOLDER):
                yield Edit(path, module.locator.span(place), name)


def _steps_in_strings(source: Source, name: str) -> Iterator[tuple[Node, Place]]:
    """The strings that have this name as a step of a path, and not as a word of a sentence."""
    for found in re.finditer(rb"""(?<=[/\\'"`}])%b(?=[/\\'"`$])""" % re.escape(name.encode()), source.data):
        piece = source.root.descendant_for_byte_range(*found.span())
        if piece is not None and piece.type == "string_fragment" and piece.parent is not None:
            yield from [(piece.parent, found.span())] if " " not in source.text(piece) else ()


def _stands_beside(source: Source, string: Node, other: str) -> bool:
    """Code that lists both names of the folder is written for both."""
    siblings = parts(string.parent) if string.parent is not None and string.parent.type == "array" else []
    return other in map(source.string, siblings)


def _edits_in_moved(module: Module, source: str, target: str) -> Iterator[Edit]:
    code, old_folder, new_folder = module.scopes().source, os.path.dirname(source), os.path.dirname(target)
    if old_folder == new_folder:
        return
    yield from _own_place(module, code, specifier_for(source, new_folder))
    for found in _paths(code):
        if found.is_unknown and not _is_absolute(module.scopes(), found.node):
            raise obstacle(module, found.node, "has a computed path, which may be relative")
        if found.is_relative and found.is_whole:
            path = os.path.normpath(os.path.join(old_folder, found.start))
            specifier = specifier_for(target if path == source else path, new_folder)
            if path in (new_folder, os.path.dirname(new_folder)):
                specifier = "." if path == new_folder else ".."
            yield _replaced(module, found.node, specifier + "/" * found.start.endswith("/"))
        elif found.is_relative:
            begin = found.node.start_byte + 1
            span = module.locator.span((begin, begin + 2 * found.start.startswith("./")))
            yield Edit(module.path, span, paths.relative(old_folder, new_folder) + "/")


def _is_absolute(scopes: Scopes, start: Node) -> bool:
    """Whether a computed path means the same from any module."""
    if start.type == "template_string" and scopes.source.text(start).startswith("`${"):
        start = parts(parts(start)[0])[0]
    found = _path(scopes.source, scopes.follow(start) or start)
    if found.start:
        return bool(found.start.strip(".")) and not found.is_relative
    if found.node != start or found.node.type == "template_string":
        return found.node != start and _is_absolute(scopes, found.node)
    if start.type == "member_expression" and scopes.source.text(start).endswith(".href"):
        return True
    return bool(_ABSOLUTE.match(scopes.source.text(start)))


def _edits_in_importer(
    project: Project, module: Module, path: str, source: str, target: str
) -> Iterator[Edit]:
    folder, real = os.path.dirname(path), project.modules.snapshot.real(source)
    for found in _paths(module.scopes().source):
        if not found.is_relative:
            continue
        if not found.is_whole:
            if source.startswith(os.path.normpath(os.path.join(folder, f"{found.start}_"))[:-1]):
                raise obstacle(module, found.node, "has a computed path, which may name the module")
        elif project.target_of(module.path, f"./{found.start}") == real:
            yield _replaced(module, found.node, specifier_for(target, folder))


def _edits_in_other_paths(module: Module, old: str, new: str) -> Iterator[Edit]:
    """Such as `join(root, 'shout', 'index.mjs')`. `old` and `new` start with the skill's folder."""
    source, (*above, name) = module.scopes().source, old.split("/")
    resolved = {it.node for it in _paths(source) if it.is_relative}
    way = posixpath.relpath(new, "/".join(above))
    for string, place in _steps_in_strings(source, name):
        before = [it for it in parts(string.parent) if it.end_byte <= string.start_byte]
        steps = [*(source.string(it) or "*" for it in before), source.text(string)[1:-1]]
        if string not in resolved and f"/{'/'.join(steps)}".endswith(f"/{old}"):
            yield Edit(module.path, module.locator.span(place), way)


def _replaced(module: Module, string: Node, specifier: str) -> Edit:
    edit = module.replace_specifier(string.byte_range, specifier)
    if edit is None:
        raise obstacle(module, string, "would need a path with special characters")
    return edit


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


def _own_place(module: Module, code: Source, old_place: str) -> Iterator[Edit]:
    """A module that works out its own folder must still get the old one, where its data files stay."""
    if _uses_commonjs_place(code):
        raise Obstacle("builds a path from its own place", module.path)
    for token in code.tokens("meta"):
        if token.parent is None or token.parent.type != "meta_property" or _is_adjusted(code, token):
            continue
        _, access, _, call, *_ = (*code.ancestors(token), None, None)
        is_path = call is not None and code.text(call).endswith(f"fileURLToPath({_OWN_URL})")
        if access is None or call is None or not is_path or not _is_only_for_its_folder(module, call):
            raise obstacle(module, token, "uses the module's own place in a way that cannot be kept")
        yield Edit(module.path, module.locator.span(access.byte_range), f"new URL('{old_place}', {_OWN_URL})")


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
