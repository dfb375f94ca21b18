"""Tells a user whose skill needs the host's part how to supply it."""

import re
from collections.abc import Iterator

from cskill.base import paths
from cskill.execution.loader import Target
from cskill.execution.outcome import RunOutcome
from cskill.execution.plan import Plan
from cskill.languages.known import LANGUAGES, language_of

NEEDS_SETUP = (
    "This skill may need something that its host supplies. A set-up module can configure shared modules and "
    "inject functions: name it as `host-setup` in cskill.toml, or as `setup` in an example."
)
RAN_NO_SETUP = "This skill's process ran no set-up module"
_UNCONFIGURED = re.compile(
    r"(?i)\b(not|never|n't|must)( (yet|been|be|properly))* (configured|initiali[sz]ed|set up|injected)\b"
    r"|\bun(configured|initiali[sz]ed)\b|\bcall \S+ (first|before)\b"
    r"|\b(missing|requires?|no)\b[^.\n]{0,40}\b(adapter|in (the )?context)\b"
)
_ABSENT_VALUE = re.compile(
    r"(?P<name>[\w$]+) is not a function|Cannot (read|destructure) propert.* (undefined|null)"
    r"|'NoneType' object (has no|is not)"
)
_LONGEST_REFUSAL = 300
"""A longer result is taken for content, whatever words it has."""


def setup_notes(plan: Plan, target: Target, outcome: RunOutcome) -> Iterator[str]:
    if any(language_of(path).name == target.language for path in plan.setup):
        return
    if plan.setup:
        suffix = LANGUAGES[target.language].suffixes[0]
        if plan.request.setup or _seems_to_need_setup(plan, outcome):
            yield f"{RAN_NO_SETUP}: it takes one that ends in {suffix}."
    elif _seems_to_need_setup(plan, outcome):
        yield NEEDS_SETUP


def _seems_to_need_setup(plan: Plan, outcome: RunOutcome) -> bool:
    error = outcome.error
    # Many skills return their failures as text, and a planner swallows those of its tools.
    texts = [call.error or "" for call in outcome.calls if call.kind == "skill"]
    texts.append(error.message if error else str(outcome.result))
    if any(len(text) < _LONGEST_REFUSAL and _UNCONFIGURED.search(text) for text in texts):
        return True
    if not error or error.phase not in ("load", "action") or not error.frames:
        return False
    absent, frame = _ABSENT_VALUE.search(error.message), error.frames[0]
    if absent and not paths.is_within(frame.path, plan.snapshot.real(plan.request.skill.folder)):
        return True  # A shared module holds nothing yet.
    lines = plan.snapshot.lines(frame.path)
    if absent and absent["name"]:
        name = re.escape(absent["name"])
        # It is read from `args` or the context, or destructured from them.
        taken = (
            rf"(args|context)\??\.{name}\b|action\b[^\n{{]*\(\s*\{{[^}}]*\b{name}\b"
            rf"|\b{name}\b[^}}]*\}}\s*=\s*(args|context)"
        )
        return bool(re.search(taken, lines.text))
    reads_args = re.search(r"\b(args|context)\b", lines.line(frame.line))
    return bool(reads_args and (absent or error.name == "KeyError"))
