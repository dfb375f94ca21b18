"""Outlines of descriptors, specs and examples, and the search for a skill by name."""

import re
from collections.abc import Iterator

from cskill.base import paths
from cskill.base.text import LineIndex, Span
from cskill.check.live import LiveCheck
from cskill.files.snapshot import Snapshot
from cskill.ide.lenses import owns_its_runs
from cskill.ide.model import Symbol
from cskill.ide.overview import base_folder
from cskill.ide.skill_names import declaration
from cskill.ide.spec_links import function_spans, spec_at
from cskill.skills.descriptor import Heading, parse_descriptor, read_descriptor
from cskill.skills.examples import read_examples
from cskill.skills.model import Skill
from cskill.skills.specs import find_specs, read_spec

_MOST_RESULTS = 1000


def in_file(live: LiveCheck, path: str) -> list[Symbol]:
    """Code is left to the editor's own tools for its language."""
    snapshot, skill = live.snapshot, live.owner(path)
    if skill is None:
        return []
    if snapshot.real(path) == snapshot.real(skill.descriptor_path):
        # A `#` line in a fence is a section to the runtime, so the outline shows it.
        return _outline(path, snapshot.lines(path), read_descriptor(snapshot, skill).headings, [])
    if spec := spec_at(snapshot, skill, path):
        text = read_spec(snapshot, spec).text
        headings = [heading for heading in parse_descriptor(text).headings if not heading.fenced]
        functions = [
            Symbol(name, "function", path, s, s) for name, s in function_spans(snapshot, spec).items()
        ]
        return _outline(path, LineIndex(text), headings, functions)
    is_examples = snapshot.real(path) == snapshot.real(read_examples(snapshot, skill).path)
    return list(_examples(snapshot, skill)) if is_examples else []


def in_workspace(live: LiveCheck, query: str) -> list[Symbol]:
    """Skills first, then the functions of specs and the examples, whose letters hold the query's in order."""
    wanted = re.compile(
        "".join(f"[^{letter}]*{letter}" for letter in map(re.escape, query.lower().replace(" ", "")))
    )
    snapshot = live.snapshot
    skills, parts = [], []
    for skill in live.skills:
        if wanted.match(skill.name.lower()) or wanted.match(
            (read_descriptor(snapshot, skill).title or "").lower()
        ):
            path, span = declaration(snapshot, skill)
            folder = paths.relative(skill.folder, base_folder(skill, live.roots))
            skills.append(Symbol(skill.name, "skill", path, span, span, folder))
        if query and owns_its_runs(snapshot, skill):
            parts += [symbol for symbol in _parts(snapshot, skill) if wanted.match(symbol.name.lower())]
    skills.sort(key=lambda symbol: query.lower() not in symbol.name.lower())
    return (skills + parts)[:_MOST_RESULTS]


def _parts(snapshot: Snapshot, skill: Skill) -> Iterator[Symbol]:
    for spec in find_specs(snapshot, skill) if skill.traits.has_code else ():
        for name, span in function_spans(snapshot, spec).items():
            yield Symbol(name, "function", spec.path, span, span, skill.name)
    yield from (symbol._replace(detail=skill.name) for symbol in _examples(snapshot, skill))


def _examples(snapshot: Snapshot, skill: Skill) -> Iterator[Symbol]:
    examples = read_examples(snapshot, skill)
    for example in examples.examples:
        yield Symbol(example.name, "value", examples.path, example.span, example.span)


def _outline(path: str, lines: LineIndex, headings: list[Heading], leaves: list[Symbol]) -> list[Symbol]:
    """Built from the end, where each heading takes the deeper symbols that follow it."""
    later: list[tuple[int, Symbol]] = []
    for heading in reversed([heading for heading in headings if heading.text]):
        selection = lines.span(heading.line.offset, heading.line.end)
        end = lines.position(heading.body[-1].end) if heading.body else selection[2:]
        children = [leaf for leaf in leaves if selection.line < leaf.span.line <= end[0]]
        while later and later[-1][0] > min(heading.level, 6):
            children.append(later.pop()[1])
        span = Span(*selection[:2], *max([end, *(child.span[2:] for child in children)]))
        symbol = Symbol(heading.text, "heading", path, span, selection, children=tuple(children))
        later.append((min(heading.level, 6), symbol))
    return [symbol for _, symbol in reversed(later)]
