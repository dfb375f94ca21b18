"""The fields that only the code knows, and the edits that bring Input Format and the code together."""

import re
from collections.abc import Sequence

from cskill import contract
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix
from cskill.base.text import has_word, line_ending
from cskill.languages.loading import Use
from cskill.rules.helpers.edits import rewrite
from cskill.skills.descriptor import Descriptor, Line
from cskill.skills.input_format.model import Field

_OF_THE_PROMPT = re.compile(r"input|param|argument|example|usage")
_BULLET = re.compile(r"(?P<start>\s*[-*+]\s+)(?P<mark>[`*]*)")


def unnamed_reads(context: Context) -> list[Use]:
    """The first read of each field that the descriptor never names."""
    text = _text_on_the_prompt(context.descriptor)
    first = {use.keys: use for use in reversed(context.uses) if use.owner == "parsed"}
    unnamed = (
        use for use in first.values() if re.fullmatch(r"[\w$-]+", use.name) and not has_word(text, use.name)
    )
    return sorted(unnamed, key=lambda use: (use.path, use.span))


def _text_on_the_prompt(descriptor: Descriptor) -> str:
    """Input Format with its subsections, and the sections that read like a part of it."""
    texts, level = [], None
    for heading in descriptor.headings:
        is_below = level is not None and (heading.level > level or heading.fenced)
        if not is_below:
            level = heading.level if _OF_THE_PROMPT.search(heading.key) and heading.level > 1 else None
        if level is not None:
            texts.append(heading.source[heading.line.offset : heading.end])
    return "\n".join(texts)


def renamed_in_text(context: Context, field: Field, name: str) -> tuple[Edit, ...]:
    path, size = context.skill.descriptor_path, len(field.name)
    return tuple(Edit(path, context.descriptor_span(at, at + size), name) for at in field.places)


def renaming(context: Context, field: Field, read: Use) -> tuple[Fix, ...]:
    """First the fix that changes no behaviour."""
    in_text = (
        Fix(f"Rename to `{read.name}` in Input Format", False, renamed_in_text(context, field, read.name)),
    )
    reads = [use for use in context.uses if (use.owner, use.keys) == ("parsed", read.keys)]
    places = {(use.path, use.span) for use in reads}
    folder, rename = context.snapshot.real(context.skill.folder), context.language.fixes.rename_member
    serves_more = any((it.path, it.span) in places and it.keys != read.keys for it in context.uses)
    if serves_more or not (
        field.name.isidentifier() and all(paths.is_within(it.path, folder) for it in reads)
    ):
        return in_text
    title = f"Read `{field.name}` in the code"
    return (
        *in_text,
        *rewrite(
            context, title, lambda: (it for use in reads for it in rename(context.code, use, field.name))
        ).fixes,
    )


def added_field(context: Context, use: Use, is_required: bool) -> Edit:
    """A bullet or a row like that of the last field beside it, or else a bullet at the end."""
    lines = [line for line in context.descriptor.lines_of(contract.INPUT_FORMAT) if line.text.strip()]
    ending = line_ending(context.snapshot.text(context.skill.descriptor_path) or "")
    need = "required" if is_required else "optional"
    after, text = lines[-1], f"{ending}- `{'.'.join(use.keys)}` ({need} key of the JSON)"
    for field in reversed(context.input_format.members(use.within)):
        index = next((at for at, line in enumerate(lines) if line.offset <= field.places[0] < line.end), 0)
        before = lines[index].text[: field.places[0] - lines[index].offset]
        if bullet := _BULLET.fullmatch(before):
            after, text = (
                _last_line_of_item(lines[index:]),
                f"{before}{use.name}{bullet['mark'][::-1]} ({need})",
            )
            break
        if re.fullmatch(r"\s*\|\s*[`*]*", before):
            cells = " |" * (len(re.findall(r"(?<!\\)\|", lines[index].text)) - 3)
            after, text = lines[index], f"| `{use.name}` | {need} |{cells}"
            break
    return Edit(context.skill.descriptor_path, context.descriptor_span(after.end, after.end), ending + text)


def _last_line_of_item(lines: Sequence[Line]) -> Line:
    indents = [len(line.text) - len(line.text.lstrip()) for line in lines]
    return lines[next((at for at in range(1, len(lines)) if indents[at] <= indents[0]), len(lines)) - 1]
