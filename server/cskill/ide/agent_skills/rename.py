"""Renames a bundled file or a script's option, together with the text that names it."""

import os
import re
from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix, Move
from cskill.base.errors import UsageError
from cskill.base.text import Span, first_of
from cskill.ide.agent_skills.subjects import FileSubject, OptionSubject, SkillText
from cskill.ide.model import Cursor

_MOST_LISTED = 8


def prepare(context: Context, cursor: Cursor) -> tuple[Span, str] | None:
    text = SkillText(context)
    match text.subject_at(cursor):
        case OptionSubject(span=span, name=name):
            return span, name
        case FileSubject(path, span) if _can_move(text, path):
            return span, os.path.basename(path)
    return None


def rename(context: Context, cursor: Cursor, name: str) -> tuple[Fix, str | None] | None:
    """The change, and a warning if the old name is left anywhere."""
    text = SkillText(context)
    match text.subject_at(cursor):
        case OptionSubject() as option:
            edits = list(_option_edits(text, option, name.strip()))
            return Fix(f"Rename {option.name}", False, tuple(edits)), _leftovers(text, option.name, edits)
        case FileSubject(path) if _can_move(text, path):
            move = Move(path, _free_path(text, path, name.strip()))
            edits, old = _path_edits(text, move), os.path.basename(path)
            return Fix(f"Rename {old}", False, tuple(edits), (move,)), _leftovers(text, old, edits)
    return None


def edits_before_move(context: Context, move: Move) -> list[Edit]:
    """For a file or folder that the editor itself is about to move within the skill."""
    text = SkillText(context)
    move = Move(
        *(paths.join(text.snapshot.real(os.path.dirname(end)), os.path.basename(end)) for end in move)
    )
    is_inside = all(text.manual.bundle.holds(os.path.dirname(end)) for end in move)
    return _path_edits(text, move) if is_inside else []


def _can_move(text: SkillText, path: str) -> bool:
    return (
        text.manual.bundle.holds(path) and text.snapshot.is_file(path) and path != text.skill.descriptor_path
    )


def _free_path(text: SkillText, path: str, name: str) -> str:
    folder, old = os.path.split(path)
    name = name.removeprefix(paths.relative(folder, text.skill.folder) + "/")
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise UsageError("Give a file name with no folder, made of letters, digits, `.`, `-` and `_`.")
    name += "" if "." in name else os.path.splitext(old)[1]
    if name == old or name.lower() in {it.lower() for it in text.snapshot.names(folder) if it != old}:
        raise UsageError(f"There is already a `{name}` in that folder.")
    return paths.join(folder, name)


def _path_edits(text: SkillText, move: Move) -> list[Edit]:
    edits: dict[tuple[str, int, int], Edit] = {}
    for page, span, written, relative, path in _namings(text, move.source):
        moved = move.target + path[len(move.source) :]
        if not written.endswith(relative):
            # `python -m scripts.report`, or a path with backslashes.
            old, new = (paths.relative(it, text.skill.folder) for it in (path, moved))
            mark = "\\" if "\\" in written else "."
            old, new = (it.removesuffix(".py" * (mark == ".")).replace("/", mark) for it in (old, new))
        elif os.path.dirname(path) == os.path.dirname(moved):
            old, new = os.path.basename(path), os.path.basename(moved)
        else:
            starts = (os.path.dirname(page), *paths.ancestors(text.skill.folder))
            fitting = (it for it in starts if os.path.normpath(os.path.join(it, relative)) == path)
            old, new = relative.removeprefix("./"), paths.relative(moved, next(fitting, text.skill.folder))
        if text.snapshot.lines(page).line(span.line)[: span.end_column].endswith(old):
            edit = Edit(page, span._replace(column=span.end_column - len(old)), new)
            edits.setdefault((page, span.line, span.end_column), edit)
    return list(edits.values())


def _namings(text: SkillText, source: str) -> Iterator[tuple[str, Span, str, str, str]]:
    """Each place that names `source` or a file in it: page, span, text, its relative part, and the file."""
    for it in text.manual.references:
        if it.target.is_there and paths.is_within(it.target.path, source):
            yield it.page, it.span, it.written, it.target.relative, it.target.path
    # Listings, prose and code in other languages name a file too.
    name, bundle = os.path.basename(source), text.manual.bundle
    is_unique = len(bundle.namesakes(name)) == 1
    pattern = re.compile(
        rf"(?<![\w./<>{{}}$-])(?:[\w.<>{{}}$-]{{1,80}}/){{0,12}}{re.escape(name)}(?![\w-]|\.\w)"
    )
    for page in text.manual.pages if text.snapshot.is_file(source) and "." in name else ():
        lines = text.snapshot.lines(page)
        for match in pattern.finditer(lines.text) if name in lines.text else ():
            target = bundle.locate(match[0], os.path.dirname(page))
            if target and (target.path == source or (match[0] == name and is_unique)):
                yield page, lines.span(*match.span()), match[0], target.relative, source


def _option_edits(text: SkillText, option: OptionSubject, typed: str) -> Iterator[Edit]:
    script, _, old, parameter = option
    dashes, declared = old[: len(old) - len(old.lstrip("-"))], parameter.names[old]
    new = dashes + typed.lstrip("-")
    if not re.fullmatch(r"--[A-Za-z][A-Za-z0-9_-]*|-[A-Za-z0-9]", new):
        raise UsageError(f"`{new}` cannot be the name of an option.")
    if declared is None or parameter.uses is None:
        raise UsageError(f"cskill cannot see every place where the script uses `{old}`. Rename it by hand.")
    if any(new in it.names for it in text.parameters_of(script)):
        raise UsageError(f"The script already has `{new}`.")
    line = text.snapshot.lines(script).line(declared.line)
    if line[declared.column] == "-":
        yield Edit(script, declared, new)
    else:
        yield from _key_edits(script, declared, line, parameter.uses, new.lstrip("-"))
    if parameter.keeps_variable and (dashes == "--" or len(parameter.names) == 1):
        yield Edit(script, *parameter.keeps_variable)
    negation = f"--no-{old[2:]}"
    renamed = {old: new} | ({} if parameter.names.get(negation) else {negation: f"--no-{new[2:]}"})
    yield from (Edit(*place, renamed[name]) for place, name in text.uses_of(parameter) if name in renamed)


def _key_edits(script: str, declared: Span, line: str, uses: list[Span], key: str) -> Iterator[Edit]:
    """For `util.parseArgs`, whose options are an object's keys."""
    is_bare = "-" not in key
    is_quoted = line[: declared.column].endswith(("'", '"'))
    yield Edit(script, declared, key if is_bare or is_quoted else f"'{key}'")
    for use in uses:
        yield (
            Edit(script, use, key)
            if is_bare
            else Edit(script, use._replace(column=use.column - 1), f"['{key}']")
        )


def _leftovers(text: SkillText, old: str, edits: list[Edit]) -> str | None:
    """A Python script is also named by its imports."""
    edited = {(edit.path, edit.span.line) for edit in edits}
    module = rf"|\b(?:import|from) [\w., ]{{0,200}}\b{re.escape(old[:-3])}\b" if old.endswith(".py") else ""
    pattern = re.compile(rf"(?<![\w-]){re.escape(old)}(?![\w-]){module}")
    places = []
    for file in text.manual.bundle.files:
        if file.endswith((".md", ".py", ".js", ".mjs", ".cjs", ".ts", ".sh")):
            lines = text.snapshot.lines(path := text.skill.path(file))
            numbers = dict.fromkeys(lines.position(it.start())[0] for it in pattern.finditer(lines.text))
            places += [f"{file}:{number + 1}" for number in numbers if (path, number) not in edited]
    listed = first_of(places, _MOST_LISTED) if places else None
    return listed and f"`{old}` was left in {listed}. Change it there if it means the same."
