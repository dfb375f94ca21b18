"""What a skill made of one prompt. Many skills return their failures as text, so words must tell."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.nested import texts_in
from cskill.drafting.prompts import Prompt, short
from cskill.execution.outcome import Phase, RunOutcome
from cskill.execution.request import RunRequest
from cskill.execution.setup_advice import NEEDS_SETUP, RAN_NO_SETUP
from cskill.testing.expectations import FileState, as_text, parsed_if_json

Lines = frozenset[tuple[str, int]]

_MISSING = (
    r"ENOENT|ENOTDIR|EISDIR|EEXIST|FileNotFound|not (be )?found|no such|(not|n't) exist|already exists"
    r"|(not|n't|unable to|failed to) (find|read(?! prop)|open|load|locate)|not a (file|directory|folder)"
    r"|(unknown|missing) (\w+ )?(id|file|directory|folder)\b|\bno (\w+ ){1,2}(with|named|called|matches)\b"
    r"|out of range"
)
_FAULTY = (
    r"\b(errors?(?=\s*[:!])|invalid|unknown|unsupported|unrecogni[sz]ed|(is|are) (required|missing|needed)"
    r"|not (supported|allowed|implemented|valid)|requires|expect(s|ed)|must|missing|cannot|can't|could not"
    r"|unable|failed(?= to|:)|usage:|please (provide|give|specify)|no \w+ (provided|given|specified)"
    r"|sorry|(n't|not) understand|TODO)"
)
_REFUSAL = lazy_pattern(f"(?i)^\\W*error\\b|{_FAULTY}|{_MISSING}")
_OF_DATA = lazy_pattern(f"(?i){_MISSING}")
_OF_A_VARIABLE = lazy_pattern(
    r"(?i)environment|api[ _]?key|credential|(?<!unexpected )token|<secret>"
    r"|(?-i:[A-Z]_(KEY|SECRET|PASSWORD|URL|HOST|DIR|PATH|ROOT)\b)"
)
_READS_A_VARIABLE = lazy_pattern(r"""(?:process\.env|\benviron|\bgetenv)(?:\.get)?[.(\['"]+(\w+)""")
_OF_THE_HOST = lazy_pattern(
    r"(?i)configured|initiali[sz]ed|not (set|installed|available)|unavailable|EACCES|EPERM"
)
_SLIPS = frozenset(
    ("TypeError", "ReferenceError", "RangeError", "SyntaxError", "JSONDecodeError", "KeyError", "IndexError")
) | {"AttributeError", "NameError", "UnboundLocalError", "ZeroDivisionError"}
_WORDS_OF_A_SLIP = lazy_pattern(
    r"Cannot (read|set|destructure|convert|access|use 'in')|is not (a function|iterable|defined|valid JSON)"
    r"|Unexpected (token|end)|in JSON at|argument must be|Invalid time value|Assignment to constant"
    r"|object (has no attribute|is not)|unsupported operand|indices must be|Expecting value: line"
)
_LONGEST_REFUSAL, _LONGEST_QUOTE = 300, 160


@dataclass(frozen=True, eq=False)
class Attempt:
    prompt: Prompt
    request: RunRequest
    turns: list[RunOutcome]
    files: Mapping[str, FileState]
    """Those that changed, by real path."""
    lines: Lines
    failed_on: str = ""
    """The line of code that threw."""

    @property
    def outcome(self) -> RunOutcome:
        return self.turns[-1]

    @cached_property
    def refusal(self) -> str | None:
        """What it failed with, in whatever way."""
        if error := self.outcome.error:
            return error.message or error.headline
        result = parsed_if_json(self.outcome.result)
        if isinstance(result, dict):
            has_failed = result.get("error") or result.get("status") == "error"
            has_failed = has_failed or any(result.get(key) is False for key in ("ok", "success"))
            return as_text(result.get("error") or result.get("message") or result) if has_failed else None
        if not isinstance(result, str):
            return None
        opening = result.strip().partition("\n")[0]
        for given in sorted([*self.prompt.texts, *texts_in([*self.prompt.values.values()])], key=len)[::-1]:
            opening = re.sub(rf"(?<!\w){re.escape(given)}(?!\w)", "x", opening) if given else opening
        is_brief = len(result) < _LONGEST_REFUSAL or opening.lower().startswith("error")
        return result.strip() if is_brief and _REFUSAL.search(opening) else None

    @property
    def said(self) -> str:
        """On one line, for a message."""
        error = self.outcome.error
        return short(
            error.headline if error else self.refusal or as_text(self.outcome.result), _LONGEST_QUOTE
        )

    @property
    def phase(self) -> Phase | None:
        return self.outcome.error.phase if self.outcome.error else None

    def fares_as(self, other: "Attempt") -> bool:
        """By what it did, or by its lines, since a result may have a random part."""
        mine, others = (
            (it.outcome.result, it.refusal, it.files, [call.prompt for call in it.outcome.calls])
            for it in (self, other)
        )
        return mine == others or self.lines == other.lines

    @property
    def is_accepted(self) -> bool:
        return self.refusal is None and not self.needs_setup

    @property
    def lacks_data(self) -> bool:
        return bool(self.refusal and _OF_DATA.search(self.refusal))

    @property
    def needs_setup(self) -> bool:
        return any(note.startswith((NEEDS_SETUP, RAN_NO_SETUP)) for note in self.outcome.notes)

    @property
    def lacks_its_host(self) -> bool:
        """It failed for want of something that a drafted prompt is not given."""
        is_held_back = self.phase not in (None, "action", "result")
        is_said = self.lacks_a_variable or bool(_OF_THE_HOST.search(self.refusal or ""))
        return is_held_back or is_said or self.needs_setup

    @property
    def lacks_a_variable(self) -> bool:
        return bool(self.variable or _OF_A_VARIABLE.search(self.refusal or ""))

    @property
    def variable(self) -> str | None:
        """The one that the failing line reads."""
        found = _READS_A_VARIABLE.search(self.failed_on)
        return found and found[1]

    @property
    def gives_nothing(self) -> bool:
        return (
            self.is_accepted and self.outcome.result in (None, "") and not (self.files or self.outcome.calls)
        )

    @property
    def asked_model(self) -> bool:
        return any(call.kind == "model" for call in self.outcome.calls)

    @property
    def is_own_fault(self) -> bool:
        """It failed, and nothing that a draft lacks can be the cause."""
        return self.refusal is not None and not (self.asked_model or self.lacks_its_host or self.lacks_data)

    @property
    def has_slipped(self) -> bool:
        """The language threw, not the author. That is no behaviour to keep, and its words vary by version."""
        error = self.outcome.error
        if error and error.name in _SLIPS - {"TypeError", "RangeError"}:
            return True
        return bool(_WORDS_OF_A_SLIP.search(self.refusal or as_text(self.outcome.result)[:_LONGEST_REFUSAL]))

    @property
    def makes_example(self) -> bool:
        is_whole = len(self.turns) == len(self.prompt.texts) and self.phase in (None, "action")
        is_on_script = not any(call.is_rejected for call in self.outcome.calls)
        return is_whole and is_on_script and not (self.has_slipped or self.needs_setup)

    @property
    def merit(self) -> tuple[bool, int]:
        return self.is_accepted, len(self.lines)
