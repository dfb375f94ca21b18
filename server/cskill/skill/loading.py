"""What loading a skill's entry would do, in terms that JavaScript and Python share."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from cskill.diagnostics import Related, Severity
from cskill.skill.contract import AGENT_FIELDS
from cskill.text import FILE_START, Span
from cskill.workspace.disk import NOT_REGULAR, Unreadable

Owner = Literal["args", "agent", "llm", "prompt", "llm-option", "agent-option"]

MEMBER_OWNERS: dict[tuple[Owner, str], Owner] = {
    ("args", "promptText"): "prompt",
    ("args", "llmAgent"): "llm",
    ("agent", "llmAgent"): "llm",
    **{("args", field): "agent" for field in AGENT_FIELDS.values()},
}
"""What reading a member gives."""

OPTION_ARGUMENTS: dict[tuple[Owner, str], tuple[Owner, int]] = {
    ("llm", "executePrompt"): ("llm-option", 1),
    ("llm", "complete"): ("llm-option", 0),
    ("agent", "executePrompt"): ("agent-option", 1),
    ("agent", "executeSkill"): ("agent-option", 2),
}
"""Which argument of a method holds its options."""


class Fault(NamedTuple):
    """Something that stops a module from loading."""

    rule: str
    message: str
    path: str
    span: Span
    chain: tuple[Related, ...] = ()
    """Where an import line stands in for a fault further on: each step there, the fault last."""
    severity: Severity | None = None
    sought: tuple[str, ...] = ()
    """For an import that found nothing: the files of which any one would do."""


class Use(NamedTuple):
    """The action reads a member of something that the runtime gave it, or passes it an option."""

    owner: Owner
    name: str
    path: str
    span: Span
    via: str = ""
    """The field of `args` that the owner came from."""
    called: bool = False
    has_alternative: bool = False
    """The code tests for it or falls back on something else, so its absence is expected."""
    method: str = ""
    """For an option: the method that it is passed to."""
    value: str | None = None
    """For an option: its value, if that is a literal string."""


class ActionFacts(NamedTuple):
    """What the body of `action` does."""

    path: str
    span: Span
    uses: tuple[Use, ...] = ()
    passes_args_on: bool = False
    """The whole `args` goes somewhere that was not followed, where any field may be read."""
    second_parameter: Span | None = None
    returns_nothing: Span | None = None


class Mention(NamedTuple):
    """A skill's name, written in another skill. The span covers just the name."""

    name: str
    path: str
    span: Span
    origin: Literal["allow-list", "call"]


class Declaration(NamedTuple):
    """A name at the top level of the entry."""

    span: Span
    is_function: bool
    exported_as: tuple[str, ...] = ()


class Loading(NamedTuple):
    faults: tuple[Fault, ...] = ()
    files: tuple[str, ...] = ()
    """The real paths of the files that are loaded, the entry first."""
    action: Literal["found", "missing", "ambiguous", "not-function", "unknown"] = "unknown"
    action_place: tuple[str, Span] | None = None
    action_value: str = ""
    """For `not-function`: what it is instead, such as "a string"."""
    facts: ActionFacts | None = None
    mentions: tuple[Mention, ...] = ()
    declarations: Mapping[str, Declaration] = {}
    """Filled only where the action is missing."""


def unreadable_fault(path: str, data: bytes | Unreadable, size_limit: int) -> Fault | None:
    """Why a file that the runtime reads cannot be checked, if it cannot."""
    size = len(data) if isinstance(data, bytes) else data.size
    if size is not None and (size > size_limit or isinstance(data, Unreadable)):
        message = (
            f"This file was not checked: it has {size:,} bytes (the limit `file-size` is {size_limit:,})."
        )
        return Fault("limit-exceeded", message, path, FILE_START)
    if isinstance(data, bytes):
        return None
    if data == NOT_REGULAR:
        message = "This is a pipe or a device, not a regular file. The runtime may wait on it for ever."
        return Fault("unreadable-file", message, path, FILE_START, severity="warning")
    message = f"This file cannot be read ({data.reason}), so the runtime cannot read it either."
    return Fault("unreadable-file", message, path, FILE_START)
