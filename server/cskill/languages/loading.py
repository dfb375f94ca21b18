"""What loading a skill's entry would do, in terms that JavaScript and Python share."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from cskill.base.diagnostics import Fix, Related, Severity
from cskill.base.json_keys import Keys
from cskill.base.text import FILE_START, Span
from cskill.contract.runtime import AGENT_FIELDS
from cskill.files.disk import NOT_REGULAR, Unreadable
from cskill.languages.prompt_facts import PromptFacts

Owner = Literal[
    "args",
    "agent",
    "llm",
    "prompt",
    "llm-option",
    "agent-option",
    "records",
    "record",
    "descriptor",
    "context",
    "result",
    "answer",
    "text",
    "piece",
    "parsed",
    "object",
    "promise",
]
"""What a value is: one with a `Table`, or as follows. `text` was made from the prompt, and a `piece`
cut out of it. `parsed` is its JSON or a part of that, and `object` holds other values."""
Position = int | str
"""Of an argument; a keyword in Python."""

MEMBER_OWNERS: dict[tuple[Owner, str], Owner] = {
    ("args", "promptText"): "prompt",
    ("args", "llmAgent"): "llm",
    ("args", "context"): "context",
    ("agent", "llmAgent"): "llm",
    ("record", "descriptor"): "descriptor",
    **{("args", field): "agent" for field in AGENT_FIELDS},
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
    imported: str | None = None
    """For a name that an import did not find: the file that lacks it."""
    fixes: tuple[Fix, ...] = ()
    subject: str = ""
    """The name or the specifier at fault, where that is known."""
    needs_entry_copy: bool | None = None
    """Set if it happens only where a module that imports the entry gets a second copy, or only where not."""
    cause: str = ""
    """The first message, if more has been said since."""
    is_echo: bool = False
    """It only repeats the last of `chain`."""
    is_unproved: bool = False
    """It seems to stop the load, but an error needs proof. It shows as a warning, and yet neither a fix nor
    generated code may bring it in."""

    def reworded(self, message: str) -> "Fault":
        return self._replace(message=message, cause=self.cause or self.message)

    def with_advice(self, advice: str) -> "Fault":
        return self.reworded(f"{self.message} {advice}")


class Value(NamedTuple):
    owner: Owner
    via: str = ""
    """The field of `args` that it came from; for a promise, the function that gave it."""
    fields: tuple[tuple[str, "Value"], ...] = ()
    without: tuple[str, ...] = ()
    """The keys that were given other values in this copy of an object."""
    origin: Span | None = None
    keys: Keys = ()
    """Which part of the parsed prompt it is."""
    case: str | None = ""
    """When it gets here, as `Conditions.case` says. None also if something else may stand in for it."""
    is_on_a_branch: bool = False
    """It was passed to this function only after some test."""

    @property
    def innermost(self) -> "Value":
        """An `object` is followed for one value that it holds."""
        return self.fields[0][1].innermost if self.fields else self

    @property
    def nesting(self) -> int:
        return max((held.nesting + 1 for _, held in self.fields), default=0)

    def holding(self, held: "Value") -> "Value":
        """What is read from this object, which got here when the object did."""
        case = held.case if self.case == "" or held.case is None else self.case
        return held._replace(case=case, is_on_a_branch=self.is_on_a_branch or held.is_on_a_branch)

    def as_text(self) -> "Value":
        """With the prompt taken for any text."""
        if self.owner == "prompt":
            return Value("text")
        return self._replace(fields=tuple((key, held.as_text()) for key, held in self.fields))


class Entered(NamedTuple):
    """A function that another module hands a value to."""

    path: str
    export: str
    position: Position
    value: Value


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
    has_twin: bool = False
    """For a field of `args`: its module also reads a member of that name from something else."""
    within: Keys = ()
    """For a field of the parsed prompt: the object that has it."""

    @property
    def keys(self) -> Keys:
        return (*self.within, self.name)


class ActionFacts(NamedTuple):
    """What the body of `action` does."""

    path: str
    span: Span
    uses: tuple[Use, ...] = ()
    passes_args_on: bool = False
    """The whole `args` goes somewhere that was not followed, where any field may be read."""
    second_parameter: Span | None = None
    returns_nothing: Span | None = None
    prompt: PromptFacts = PromptFacts(loses_text=True)
    entered: frozenset[Entered] = frozenset()


class Mention(NamedTuple):
    """A skill's name, written in another skill. The span covers just the name."""

    name: str
    path: str
    span: Span
    origin: Literal["allow-list", "call", "text"]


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
    is_action_unproved: bool = False
    """For `missing` and `not-function`: other code might yet supply a function."""
    facts: ActionFacts | None = None
    mentions: tuple[Mention, ...] = ()
    declarations: Mapping[str, Declaration] = {}
    """Filled only where the action is missing."""
    risks: tuple[Fault, ...] = ()
    """What loads on this machine, or may, but can fail later or elsewhere."""


class Commentary(NamedTuple):
    """What it takes to tell which lines a comment speaks of."""

    comments: list[Span]
    imports: Mapping[int, int] = {}
    """The last line of each import statement, by its first."""


PLACEHOLDER = "cskillCursor"
"""Stands for the word at the cursor in half-typed code."""


def unawaited(use: Use) -> Fault:
    message = f"`{use.name}` gives a promise, which is used here as if it were the result. Add `await`."
    return Fault("unawaited-call", message, use.path, use.span)


def unreadable_fault(
    path: str, data: bytes | Unreadable, size_limit: int, limit_name: str = "the limit `file-size`"
) -> Fault | None:
    """Why a file that the runtime reads cannot be checked, if it cannot."""
    size = len(data) if isinstance(data, bytes) else data.size
    if size is not None and (size > size_limit or isinstance(data, Unreadable)):
        message = f"This file was not checked: it has {size:,} bytes ({limit_name} is {size_limit:,})."
        return Fault("limit-exceeded", message, path, FILE_START)
    if isinstance(data, bytes):
        return None
    if data == NOT_REGULAR:
        message = "This is a pipe or a device, not a regular file. The runtime may wait on it for ever."
        return Fault("unreadable-file", message, path, FILE_START, severity="warning")
    message = f"This file cannot be read ({data.reason}), so the runtime cannot read it either."
    return Fault("unreadable-file", message, path, FILE_START)
