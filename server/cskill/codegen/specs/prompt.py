"""What the model is told when it writes a spec, and how the spec is found in its reply."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from cskill import contract
from cskill.base.lazy_pattern import lazy_pattern
from cskill.codegen.code.prompt import in_fence
from cskill.codegen.languages import is_data, syntax_of
from cskill.codegen.reply import CUT_OFF, MARKDOWN_TAGS, NOT_TEXT, Unusable, without_reasoning
from cskill.llm.model import Message

_SYSTEM = """\
You write the specification of one source file, in Markdown. Another programmer must be able to write a \
file with the same behaviour from the specification alone. They never see the file, the skill's description, \
its tests, or the code of the files that it imports, so say how each imported name is used.
Say what the code does, not how. Give every exported name, input, result, default, error, and file that is \
read or written. Quote messages, keys and formats exactly. Do not copy the code.
Reply with the whole specification in one fenced markdown block, and nothing else."""
_LAYOUT = """\
Start with a title and one sentence on the purpose. Then write these sections:
## Dependencies
One line for each name that it imports from a file: `- <path as imported> - <name> : <what for>`. Or `None.`
## Main Functions
One item for each export: `- <name> (<parameters>): <what it does>`. A space follows the name."""
_UPDATE = (
    "The file has been edited. Change the specification only where it no longer matches the file. "
    "Keep every other line word for word."
)
_OPENING = lazy_pattern(r"(`{3,}|~{3,})\s*([\w-]*).*")
_SHORTEST_COPY = 5
"""Fewer lines of code than this are a sample, unless the file has no more."""
_MOST_FAILURES = 8


class SpecBrief(NamedTuple):
    target: str
    code: str
    existing: str | None
    descriptor: str
    guides: Sequence[tuple[str, str]]


class SpecRejection(NamedTuple):
    spec: str | None
    failures: list[str]
    code: str | None = None
    """What was generated from it."""


def build_spec_prompt(brief: SpecBrief, rejection: SpecRejection | None) -> list[Message]:
    tag = syntax_of(brief.target).tags[0]
    parts = [
        f"The project's conventions, from {name}:\n{in_fence(text, 'markdown')}"
        for name, text in brief.guides
    ]
    parts.append(f"The file belongs to this skill:\n{in_fence(brief.descriptor, 'markdown')}")
    if brief.existing is not None:
        parts.append(f"Its specification, as its author wrote it:\n{in_fence(brief.existing, 'markdown')}")
    if rejection:
        if rejection.spec is not None:
            parts.append(f"Your last specification:\n{in_fence(rejection.spec, 'markdown')}")
        if rejection.code is not None:
            parts.append(f"Another programmer wrote this from it:\n{in_fence(rejection.code, tag)}")
        failures = (f"- {failure[:2000]}" for failure in rejection.failures[:_MOST_FAILURES])
        parts.append("\n".join(["That failed. Say what was missing or unclear.", *failures]))
    parts.append(f"The file {brief.target}:\n{in_fence(brief.code, tag)}")
    if brief.target in contract.ENTRIES:
        parts.append(f"The runtime calls its `{contract.ACTION}`, and `promptText` is the caller's text.")
    parts.append(f"Write the whole specification. {_LAYOUT if brief.existing is None else _UPDATE}")
    return [Message("system", _SYSTEM), Message("user", "\n\n".join(parts))]


def extract_spec(reply: str, brief: SpecBrief) -> str | Unusable:
    if NOT_TEXT.search(reply):
        return Unusable("The reply holds characters that cannot be in a text file.")
    answer = without_reasoning(reply)
    lines = None if answer is None else _unwrapped(answer.strip().split("\n"))
    if lines is None:
        return CUT_OFF
    spec, syntax = "\n".join(lines).strip("\n").rstrip() + "\n", syntax_of(brief.target)
    prose = re.sub(r"(?ms)^[ \t]*(`{3,}|~{3,}).*?^[ \t]*\1[ \t]*$|^#.*?$", "", spec)
    if not re.search(r"\w", prose) or (syntax.export.search(spec) and syntax.parses(spec)):
        return Unusable("The reply holds no specification in words.")
    if _copies_code(spec, brief):
        return Unusable(
            "The specification copies the code, and so would prove nothing. Describe it in words."
        )
    return spec if brief.existing is None else _with_authors_lines(spec, brief.existing)


def share_kept(spec: str, existing: str) -> float:
    """How many of the author's lines are still there, from 0 to 1."""
    lines, now = [line for line in existing.split("\n") if line.strip()], set(spec.split("\n"))
    return sum(line in now for line in lines) / len(lines) if lines else 1


def _unwrapped(lines: list[str]) -> list[str] | None:
    """What the outer fence holds, or all if there is none. None if that fence is never closed."""
    for at, line in enumerate(lines):
        if line.startswith("#"):
            break
        if opening := _OPENING.fullmatch(line):
            fence, tag = opening.groups()
            is_lead = at == 0 or (lines[-1].strip() == fence and "".join(lines[:at]).rstrip().endswith(":"))
            if tag.lower() not in MARKDOWN_TAGS and (tag or not is_lead):
                break
            # A spec has fences of its own, labelled or not, so the outer one is the last.
            fences = [end for end in range(at + 1, len(lines)) if lines[end].lstrip().startswith(fence)]
            return lines[at + 1 : fences[-1]] if len(fences) % 2 else None
    return lines


def _copies_code(spec: str, brief: SpecBrief) -> bool:
    lines = {line.strip() for line in brief.code.split("\n") if len(line.strip()) > 3}
    # Long strings, such as prompts, must be quoted. So only lines that look like code count.
    statement = syntax_of(brief.target).statement
    code = {line for line in lines if statement.match(line) or line.startswith("return")}
    copied = [line for line in code if line in spec and line not in (brief.existing or "")]
    least = _SHORTEST_COPY if is_data(brief.target) else min(_SHORTEST_COPY, len(code))
    return len(copied) >= least and len(copied) > 0.6 * len(code)


def _with_authors_lines(spec: str, existing: str) -> str:
    """Takes back each change that only moved white space or line breaks."""
    old, new = existing.rstrip().split("\n"), spec.rstrip().split("\n")
    matcher = SequenceMatcher(None, [it.strip() for it in old], [it.strip() for it in new], autojunk=False)
    lines = []
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        before, after = old[start:end], new[new_start:new_end]
        lines += before if " ".join(before).split() == " ".join(after).split() else after
    return "\n".join(lines) + existing[len(existing.rstrip()) :]
