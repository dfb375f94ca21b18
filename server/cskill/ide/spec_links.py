"""Specs: their dependencies on each other, and the way between a spec and its code."""

import re

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, Span
from cskill.files.snapshot import Snapshot
from cskill.ide import markdown
from cskill.ide.model import Completion, Cursor, Hover, Place
from cskill.skills.model import Skill
from cskill.skills.specs import Dependency, Spec, find_specs, read_spec, resolve_dependency

_HEADING = lazy_pattern(r"#{1,6}\s+(\S.*?)\s*$")
_HALF_HEADING = lazy_pattern(r"#{1,6}(\s*)([\w ]*)$")
_HALF_DEPENDENCY = lazy_pattern(r"\s*(?:[-*+](\s*))?(?:(\S+) - \s*)?([^\s:]*)$")
_WORD = lazy_pattern(r"[\w$]+")
_SECTIONS = {
    "Dependencies": "Each line `- <path> - <function> : <reason>` gives the model that function's bullet "
    "from another spec. The library follows them only if this spec also has Main Functions.",
    "Main Functions": "One bullet for each function. Its first word is the name that other specs use.",
}


def spec_at(snapshot: Snapshot, skill: Skill, path: str) -> Spec | None:
    real = snapshot.real(path)
    return next((spec for spec in find_specs(snapshot, skill) if snapshot.real(spec.path) == real), None)


def spec_of_code(snapshot: Snapshot, skill: Skill, path: str) -> Spec | None:
    real = snapshot.real(path)
    return next((s for s in find_specs(snapshot, skill) if snapshot.real(skill.path(s.target)) == real), None)


def function_spans(snapshot: Snapshot, spec: Spec) -> dict[str, Span]:
    text = read_spec(snapshot, spec)
    if not text.functions:
        return {}
    lines = LineIndex(text.text)
    return {name: lines.span(it.offset, it.offset + len(name)) for name, it in text.functions.items()}


def complete_in_spec(snapshot: Snapshot, skill: Skill, spec: Spec, cursor: Cursor) -> list[Completion]:
    lines = LineIndex(read_spec(snapshot, spec).text)
    before = lines.line(cursor.line)[: cursor.column]
    above = (_HEADING.match(lines.line(number)) for number in reversed(range(cursor.line)))
    if half := _HALF_HEADING.match(before):
        span = cursor.span_around(len(half[2]), lines, r"[\w ]*\w")
        return [
            Completion(name, "heading", span, documentation=meaning, text=name if half[1] else f" {name}")
            for name, meaning in _SECTIONS.items()
        ]
    half = _HALF_DEPENDENCY.match(before)
    if half is None or next((match[1] for match in above if match), None) != "Dependencies":
        return []
    specs, span = find_specs(snapshot, skill), cursor.span_around(len(half[3]), lines, r"[^\s:]*")
    if half[2] is None:
        gap = " " if half[1] == "" else ""
        others = [other for other in specs if other != spec and other.makes_code]
        return [
            Completion(name, "file", span, other.target, text=gap + name)
            for other in others
            if (name := _dependency_path(specs, other, half[3]))
        ]
    other = resolve_dependency(specs, half[2])
    functions = read_spec(snapshot, other).functions if other else {}
    return [
        Completion(name, "function", span, documentation=markdown.block(function.description))
        for name, function in functions.items()
    ]


def hover_in_spec(snapshot: Snapshot, skill: Skill, spec: Spec, cursor: Cursor) -> Hover | None:
    lines = LineIndex(read_spec(snapshot, spec).text)
    if (heading := _HEADING.match(lines.line(cursor.line))) and heading[1] in _SECTIONS:
        return Hover(_SECTIONS[heading[1]], lines.line_span(cursor.line))
    found = _dependency_on_line(snapshot, skill, spec, cursor)
    if found is None:
        return None
    dependency, other = found
    function = read_spec(snapshot, other).functions.get(dependency.function)
    origin = f"From {markdown.code('specs/' + other.name)}, which generates {markdown.code(other.target)}"
    span = lines.span(dependency.path_offset, dependency.function_offset + len(dependency.function))
    return Hover(markdown.paragraphs(origin, function and markdown.block(function.description)), span)


def definition_in_spec(snapshot: Snapshot, skill: Skill, spec: Spec, cursor: Cursor) -> Place | None:
    """A dependency leads to the other spec, a function's name to its code, and all else to the module."""
    lines = LineIndex(read_spec(snapshot, spec).text)
    if found := _dependency_on_line(snapshot, skill, spec, cursor):
        dependency, other = found
        on_function = lines.offset(cursor.line, cursor.column) >= dependency.function_offset
        span = function_spans(snapshot, other).get(dependency.function) if on_function else None
        return Place(other.path, span) if span else Place(other.path)
    path = skill.path(spec.target)
    if not snapshot.is_file(path):
        return None
    code, name = snapshot.lines(path), _word_at(lines, cursor)
    declared = re.search(
        rf"\b(?:function\*?|def|class|const|let|var)\s+({re.escape(name)})(?![\w$])", code.text
    )
    return Place(path, code.span(*declared.span(1))) if name and declared else Place(path)


def definition_in_code(snapshot: Snapshot, spec: Spec, cursor: Cursor) -> Place | None:
    """From the first line, and from where a module declares what it exports or its spec names.

    Elsewhere, Go to Definition stays with the editor's own tools for the language.
    """
    lines = snapshot.lines(cursor.path)
    line, name = lines.line(cursor.line), _word_at(lines, cursor)
    spans = {
        word[0]: span for key, span in function_spans(snapshot, spec).items() if (word := _WORD.search(key))
    }
    declares = re.match(
        r"(export\s+)?(?:default\s+)?(?:async\s+)?(function\*?|def|class|const|let|var)\s+([\w$]+)", line
    )
    if declares and cursor.column <= declares.end():
        name = declares[3]
        if name in spans:
            return Place(spec.path, spans[name])
        if declares[1] or declares[2] == "def" or name == "action":
            return Place(spec.path)
    is_on_code = bool(name) and cursor.column > 0 and not line.startswith(("//", "/*", "#"))
    return Place(spec.path) if cursor.line == 0 and not is_on_code else None


def _dependency_path(specs: list[Spec], spec: Spec, typed: str) -> str | None:
    """The spec's name in the style that the author has begun, if the library would resolve it."""
    dot = "./" if typed.startswith(".") else ""
    typed = typed.removeprefix("./")
    names = [spec.target.removeprefix("src/"), spec.name]
    if typed.startswith("specs/"):
        names.insert(0, f"specs/{spec.name}")
    elif typed.startswith("src/"):
        names.insert(0, spec.target)
    return next((dot + name for name in names if name and resolve_dependency(specs, name) == spec), None)


def _dependency_on_line(
    snapshot: Snapshot, skill: Skill, spec: Spec, cursor: Cursor
) -> tuple[Dependency, Spec] | None:
    text = read_spec(snapshot, spec)
    lines = LineIndex(text.text)
    for dependency in text.dependencies:
        if lines.position(dependency.path_offset)[0] == cursor.line:
            other = resolve_dependency(find_specs(snapshot, skill), dependency.path)
            return (dependency, other) if other else None
    return None


def _word_at(lines: LineIndex, cursor: Cursor) -> str:
    words = _WORD.finditer(lines.line(cursor.line))
    return next((word[0] for word in words if word.start() <= cursor.column <= word.end()), "")
