"""The descriptor has no Input Format text.

Before it loads any code, the runtime refuses a skill whose `cskill.md` has no text under a heading that
reads `Input Format`. Its parser is not CommonMark: every heading, at any level, starts a new section, an
empty section does not exist, underlined headings do not count, and only UTF-8 with LF or CRLF is read.

Add `## Input Format`, with at least one line of text directly under it. Fixing a heading that was meant
to be this one is a safe fix; adding text is an unsafe one.
"""

import re
from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base.diagnostics import Edit, Fix
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import did_you_mean, line_ending, utf16_codec
from cskill.languages.shared_fixes import append_line
from cskill.rules.rule import Finding, rule
from cskill.skills.descriptor import Heading, Line, parse_descriptor, section_key, split_lines

_HEADING = "## Input Format"
_PLACEHOLDER = "Free text."
_LOOKALIKES = lazy_pattern(
    r"(expected-|skill-)?(inputs?|parameters|arguments)(-?(format|schema|parameters)s?)?"
)
_LEAD = "The runtime finds no Input Format text, and refuses to run the skill"


@rule("missing-input-format", "error", __doc__, rests_on_contract=True)
def check(context: Context) -> Iterator[Finding]:
    data = context.descriptor_bytes
    if data is None or contract.INPUT_FORMAT in context.descriptor.sections:
        return
    if not context.runtime.certainly(lambda profile: profile.requires_input_format):
        return
    path = context.skill.descriptor_path
    text = context.snapshot.text(path) or ""
    empty = next((found for found in context.descriptor.headings if found.key == contract.INPUT_FORMAT), None)
    if utf16_codec(data):
        yield Finding(
            f"{_LEAD}: this file is saved as UTF-16, and the runtime reads only UTF-8. Save it as UTF-8."
        )
    elif contract.INPUT_FORMAT in parse_descriptor(re.sub(r"\r(?!\n)", "\n", text)).sections:
        yield Finding(
            f"{_LEAD}: this file's lines end in CR alone, which the runtime does not split. Save it with LF."
        )
    elif empty:
        yield _empty_section(context, empty, line_ending(text))
    elif line := _lookalike(context, text):
        yield _misspelt_heading(context, line, text)
    else:
        addition = append_line(context.snapshot, path, f"{_HEADING}\n{_PLACEHOLDER}")
        fix = Fix("Add an Input Format section", False, (addition,))
        yield Finding(
            f"{_LEAD}. Add `{_HEADING}` and say under it what the prompt should hold.", fixes=(fix,)
        )


def _empty_section(context: Context, heading: Heading, ending: str) -> Finding:
    path, headings = context.skill.descriptor_path, context.descriptor.headings
    following = headings[headings.index(heading) + 1 :][:1]
    reason, filler = "the section is empty", _PLACEHOLDER
    if following and following[0].level > heading.level:
        reason, filler = (
            f"`{following[0].line.text.strip()}` starts a new section, so this one is empty",
            "See below.",
        )
    edit = Edit(path, context.descriptor_span(heading.line.end, heading.line.end), ending + filler)
    return Finding(
        f"{_LEAD}: {reason}. Put a line of text directly under the heading.",
        span=context.descriptor_span(heading.line.offset, heading.line.end),
        fixes=(Fix("Add a line under Input Format", False, (edit,)),),
    )


def _lookalike(context: Context, text: str) -> Line | None:
    """A line that reads `Input Format` but is no heading, or else a heading of similar meaning."""
    for line in split_lines(text):
        if len(line.text) < 40 and section_key(line.text) == contract.INPUT_FORMAT:
            return line
    similar = [
        heading
        for heading in context.descriptor.headings
        if heading.key in context.descriptor.sections
        and heading.text != context.descriptor.title
        and "output" not in heading.key
        and (
            _LOOKALIKES.fullmatch(heading.key)
            or "input-format" in heading.key
            or did_you_mean(heading.key, [contract.INPUT_FORMAT])
        )
    ]
    return min(similar, key=lambda heading: "input" not in heading.key).line if similar else None


def _misspelt_heading(context: Context, line: Line, text: str) -> Finding:
    underline = re.compile(r"\r?\n[ \t]*(-{2,}|={2,})[ \t]*(?=\r?\n|\Z)").match(text, line.end)
    end = underline.end() if underline and not line.text.startswith("#") else line.end
    marks = re.match(r"\s*(#{2,})", line.text)
    heading = f"{marks[1]} Input Format" if marks else _HEADING
    fixed = parse_descriptor(text[: line.offset] + heading + text[end:])
    edit = Edit(context.skill.descriptor_path, context.descriptor_span(line.offset, end), heading)
    # A longer heading says more than the fixed one can, and those words would be lost.
    is_safe = len(section_key(line.text)) <= len(contract.INPUT_FORMAT) + 2 and "in" in line.text.lower()
    fixes = (Fix(f"Change the heading to `{heading}`", is_safe, (edit,)),)
    return Finding(
        f"{_LEAD}: it does not take `{line.text.strip()}` for that heading. Write `{heading}`.",
        span=context.descriptor_span(line.offset, line.end),
        fixes=fixes if contract.INPUT_FORMAT in fixed.sections else (),
    )
