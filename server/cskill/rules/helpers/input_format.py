"""The edits that bring Input Format and the code together."""

import re
from collections.abc import Iterator, Sequence

from cskill import contract
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import line_ending
from cskill.languages.loading import Use
from cskill.rules.helpers.edits import rewrite
from cskill.skills.descriptor import Line
from cskill.skills.input_format.model import Field

_BULLET = lazy_pattern(r"\s*[-*+]\s+(?P<mark>[`*]*)")
_ROW = lazy_pattern(r"\s*\|\s*[`*]*")


def renamed_in_text(context: Context, field: Field, name: str) -> tuple[Edit, ...]:
    return tuple(_edit(context, at, len(field.name), name) for at in field.places)


def renaming(context: Context, field: Field, read: Use) -> tuple[Fix, ...]:
    """First the fix that changes no behaviour."""
    in_text = Fix(
        f"Rename to `{read.name}` in Input Format", False, renamed_in_text(context, field, read.name)
    )
    reads = [use for use in context.uses if (use.owner, use.keys) == ("parsed", read.keys)]
    places = {(use.path, use.span) for use in reads}
    folder, rename = context.snapshot.real(context.skill.folder), context.language.fixes.rename_member
    serves_more = any((it.path, it.span) in places and it.keys != read.keys for it in context.uses)
    is_own = all(paths.is_within(it.path, folder) for it in reads)
    if serves_more or not is_own or not field.name.isidentifier():
        return (in_text,)
    edits = (edit for use in reads for edit in rename(context.code, use, field.name))
    return in_text, *rewrite(context, f"Read `{field.name}` in the code", lambda: edits).fixes


def renamed_value(context: Context, field: Field, old: str, new: str) -> tuple[Edit, ...]:
    """In the list, and wherever it stands in quotes or begins a sample."""
    places = {value.offset for value in field.values if value.text == old}
    for line in context.descriptor.lines_of(contract.INPUT_FORMAT):
        places |= {line.offset + it.end(1) for it in re.finditer(rf"([`\"']){re.escape(old)}\1", line.text)}
    places |= {it.offset for it in context.input_format.samples if it.text.split()[:1] == [old]}
    places -= {at for other in context.input_format.fields for at in other.places}
    return tuple(_edit(context, at, len(old), new) for at in sorted(places))


def added_values(context: Context, field: Field, values: Sequence[str]) -> tuple[Edit, ...]:
    """To a list on one line, joined as its last two are. Nothing for any other."""
    *_, before, last = field.values
    text = context.snapshot.text(context.skill.descriptor_path) or ""
    joint = text[before.offset + len(before.text) : last.offset]
    if not re.fullmatch(r"[`\"', |\\/]*(or )?[`\"']*", joint):
        return ()
    return (_edit(context, last.offset + len(last.text), 0, "".join(joint + it for it in values)),)


def added_fields(context: Context, reads: Sequence[tuple[Use, bool]]) -> tuple[Edit, ...]:
    """Each read comes with whether it is required. It joins the list of its neighbours, or else a new one."""
    lines = [line for line in context.descriptor.lines_of(contract.INPUT_FORMAT) if line.text.strip()]
    added: dict[int, list[str]] = {}
    apart = []
    for use, is_required in reads:
        if found := next(_items_beside(context, lines, use, is_required), None):
            added.setdefault(found[0].end, []).append(found[1])
        else:
            apart.append(f"- `{'.'.join(use.keys)}` ({'required' if is_required else 'optional'})")
    if apart:
        lead = "The JSON also has:" if context.input_format.is_json else "The prompt may be JSON, with:"
        added.setdefault(lines[-1].end, []).extend(["", lead, *apart])
    ending = line_ending(context.snapshot.text(context.skill.descriptor_path) or "")
    return tuple(_edit(context, at, 0, ending + ending.join(texts)) for at, texts in added.items())


def _items_beside(
    context: Context, lines: Sequence[Line], use: Use, is_required: bool
) -> Iterator[tuple[Line, str]]:
    """A line after which the field can be added, and the bullet or the row for it."""
    need = "required" if is_required else "optional"
    for field in reversed(context.input_format.members(use.within)):
        index = next((at for at, line in enumerate(lines) if line.offset <= field.places[0] < line.end), 0)
        before = lines[index].text[: field.places[0] - lines[index].offset]
        # A label such as "Optional:" speaks for its whole list.
        is_labelled = field.is_required is not None and not re.search(
            r"(?i)requir|option|mandat|default", field.description
        )
        if not field.is_certain or field.is_ignored:
            continue
        if _ROW.fullmatch(before):
            yield lines[index], _row(lines[: index + 1], use.name, is_required)
        elif (bullet := _BULLET.fullmatch(before)) and not (is_labelled and field.is_required != is_required):
            yield _last_line_of_item(lines[index:]), f"{before}{use.name}{bullet['mark'][::-1]} ({need})"


def _row(above: Sequence[Line], name: str, is_required: bool) -> str:
    rule = max((at for at, line in enumerate(above) if re.fullmatch(r"[\s|:-]+", line.text)), default=1)
    titles = [title.strip(" *?").lower() for title in above[rule - 1].text.strip(" |").split("|")]
    cells = [f"`{name}`", *[""] * max(len(titles) - 1, 1)]
    if "required" in titles:
        cells[titles.index("required")] = "yes" if is_required else "no"
    else:
        cells[-1] = "required" if is_required else "optional"
    return f"| {' | '.join(cells)} |"


def _last_line_of_item(lines: Sequence[Line]) -> Line:
    indents = [len(line.text) - len(line.text.lstrip()) for line in lines]
    return lines[next((at for at in range(1, len(lines)) if indents[at] <= indents[0]), len(lines)) - 1]


def _edit(context: Context, offset: int, length: int, text: str) -> Edit:
    return Edit(context.skill.descriptor_path, context.descriptor_span(offset, offset + length), text)
