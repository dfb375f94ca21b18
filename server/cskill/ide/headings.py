"""Completion and hover in a descriptor."""

from cskill.analysis.context import Context
from cskill.base.lazy_pattern import lazy_pattern
from cskill.ide import markdown
from cskill.ide.model import Completion, Cursor, Hover
from cskill.ide.skill_names import SKILL_NAME, complete_names
from cskill.skills.descriptor import Heading
from cskill.skills.registry import names_of

_HALF_HEADING = lazy_pattern(r"\s*(#*)(\s*)([\w ]*)$")
_HALF_NAME = lazy_pattern(r"\s*(?:[-*+](\s*))?`?([\w-]*)$")


def complete_in_descriptor(context: Context, cursor: Cursor) -> list[Completion]:
    lines = context.snapshot.lines(cursor.path)
    before, line_start = lines.line(cursor.line)[: cursor.column], lines.offset(cursor.line, 0)
    others = [heading for heading in context.descriptor.headings if heading.line.offset != line_start]
    above = [heading for heading in others if heading.line.offset < line_start]
    in_list = above and any(above[-1].key in section.keys for section in context.skill.traits.skill_lists)
    if in_list and (name := _HALF_NAME.match(before)):
        gap = " " if name[1] == "" and not name[2] else ""
        found = complete_names(context, cursor.span_around(len(name[2]), lines, SKILL_NAME))
        return [item._replace(text=gap + item.label) for item in found]
    half = _HALF_HEADING.match(before)
    if half is None or (half[3] and not half[1]):
        return []
    lead = "## " if not half[1] else "" if half[2] or half[3] else " " if len(half[1]) > 1 else "# "
    present, span = {heading.key for heading in others}, cursor.span_around(len(half[3]), lines, r"[\w ]*\w")
    return [
        Completion(
            section.heading, "heading", span, documentation=section.meaning, text=lead + section.heading
        )
        for section in context.skill.traits.sections
        if present.isdisjoint(section.keys)
    ]


def hover_heading(context: Context, cursor: Cursor) -> Hover | None:
    offset = context.snapshot.lines(cursor.path).offset(cursor.line, cursor.column)
    descriptor = context.descriptor
    heading = next((h for h in descriptor.headings if h.line.offset <= offset <= h.line.end), None)
    if heading is None:
        return None
    text = descriptor.sections.get(heading.key)
    is_title = heading is next((h for h in descriptor.headings if h.level == 1), None)
    fenced = "The runtime knows nothing of code fences, so this line starts a section."
    parts = [
        _title(context) if is_title else heading.key and f"The section {markdown.code(heading.key)}.",
        fenced if heading.fenced else None,
        None if is_title else _meaning(context, heading),
    ]
    if text:
        parts.append(f"The runtime reads:\n{markdown.block(text)}")
    elif not is_title:
        parts.append("It has no text, so to the runtime it does not exist.")
    return Hover(markdown.paragraphs(*parts), context.descriptor_span(heading.line.offset, heading.line.end))


def _title(context: Context) -> str:
    names = sorted(names_of(context.snapshot, context.skill, context.runtime))
    where = "in one runtime or both" if context.runtime.is_any else f"in the {context.runtime.name} runtime"
    return f"The title. This skill answers to {', '.join(map(markdown.code, names))} {where}."


def _meaning(context: Context, heading: Heading) -> str | None:
    section = next((s for s in context.skill.traits.sections if heading.key in s.keys), None)
    if section is None:
        return context.skill.traits.other_sections
    read = context.descriptor.first_key(section.keys)
    if read and read != heading.key:
        return f"{section.meaning} The runtime uses {markdown.code(read)} instead."
    return section.meaning
