"""What a generation reports, while it works and when it is done."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from cskill.base import paths
from cskill.base.text import count
from cskill.changes.consent import ConsentNeeded, Protected
from cskill.changes.model import ChangeRefused, ChangeSet, FileChange
from cskill.files.stored import UnusableDocument
from cskill.llm.model import ModelError
from cskill.skills.model import Skill

Stage = Literal["asking", "receiving", "checking", "testing", "rejected", "writing"]


class GenerationError(Exception):
    """Ends one skill's generation. The message is for the user."""


class Progress(NamedTuple):
    stage: Stage
    target: str | None = None
    """None for a step that concerns the whole skill."""
    attempt: int = 0
    attempts: int = 0
    reason: str = ""
    """Why the attempt was rejected, or what has been received, in one line."""

    @property
    def message(self) -> str:
        if self.target is None:
            return {"checking": "checking the skill", "testing": "running the examples"}.get(
                self.stage, self.stage
            )
        doing = self.reason or {"asking": "asking the model"}.get(self.stage, self.stage)
        return f"{self.target}, attempt {self.attempt} of {self.attempts}: {doing}"


_NO_CHANGES = ChangeSet("generate", ())


@dataclass
class Cost:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Verified(NamedTuple):
    """The code passed `cskill check`, and this many examples."""

    examples: int | None
    """None if running them was turned off."""
    covered: int = 0
    lines: int = 0
    """Of the new code: how many lines the examples ran, and how many can run."""


class Rejected(NamedTuple):
    """Text that failed, which is kept outside the workspace for the user to see."""

    target: str
    path: str


@dataclass
class GenerationOutcome:
    """As a context, it turns a failure of the work inside into its `error`."""

    skill: Skill
    error: str | None = None
    written: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    """The targets that were out of date at the start."""
    protected: Sequence[Protected] = ()
    """What stopped the generation or, after a dry run, what would."""
    changes: ChangeSet = _NO_CHANGES
    preview: str | None = None
    """After a dry run, the id under which its changes are kept."""
    verified: Verified | None = None
    attempts: dict[str, int] = field(default_factory=dict)
    cost: Cost = field(default_factory=Cost)
    restored: list[str] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    """The targets that nothing ties to their specs."""
    rejected: list[Rejected] = field(default_factory=list)
    writes_specs: bool = False

    def note(self, *notes: str) -> None:
        self.notes += [note for note in dict.fromkeys(notes) if note not in self.notes]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if isinstance(error, ConsentNeeded):
            self.protected = error.protected
        if isinstance(error, GenerationError | ModelError | ChangeRefused | UnusableDocument):
            self.error = str(error)
        elif isinstance(error, OSError):
            name = self.name_of(os.fsdecode(error.filename or self.folder))
            self.error = f"Cannot write {name}: {error.strerror or error}."
        return self.error is not None

    @property
    def folder(self) -> str:
        return os.path.realpath(self.skill.folder)

    def name_of(self, path: str) -> str:
        return paths.shown_from(path, self.folder)

    @property
    def previewed(self) -> list[FileChange]:
        """The code or the specs of a dry run."""
        files = self.changes.files if self.preview else ()
        return [it for it in files if not it.is_bookkeeping and (it.has_effect or not self.writes_specs)]

    @property
    def is_proved(self) -> bool:
        return self.ok and bool(self.verified and self.verified.examples)

    @property
    def evidence(self) -> str | None:
        """A line or two on how far the result can be trusted."""
        if not self.ok or self.verified is None:
            return None
        examples, covered, lines = self.verified
        why = "the examples were turned off" if examples is None else "the skill has no examples"
        if not examples:
            return (
                f"The spec is unproved: {why}."
                if self.writes_specs
                else f"Verified by `cskill check` only: {why}."
            )
        passed = count(examples, "example")
        reach = (
            f"\nThe examples ran {covered} of {count(lines, 'line')} ({covered / lines:.0%})."
            if lines
            else ""
        )
        if self.writes_specs:
            return f"Proved: code generated from the spec alone passed {passed}.{reach}"
        return f"Verified by `cskill check` and {passed}.{reach}"

    @property
    def ok(self) -> bool:
        return self.error is None

    def to_json(self, cwd: str) -> dict[str, Any]:
        measured = self.verified if self.verified and self.verified.lines else None
        return {
            "path": paths.relative(self.skill.folder, cwd),
            "written": self.written,
            "error": self.error,
            "stale": self.stale,
            "protected": [{"path": file.name, "reason": file.reason} for file in self.protected],
            "verified": self.verified and {"check": True, "examples": self.verified.examples},
            "attempts": self.attempts,
            "calls": self.cost.calls,
            "inputTokens": self.cost.input_tokens,
            "outputTokens": self.cost.output_tokens,
            "changes": [{"path": self.name_of(it.path), "diff": it.diff(cwd)} for it in self.previewed],
            "restored": self.restored,
            "accepted": self.accepted,
            "notes": self.notes,
            "coverage": measured and {"lines": measured.lines, "covered": measured.covered},
            "untracked": self.untracked,
            "rejected": [{"path": target, "file": path} for target, path in self.rejected],
            **({"proved": self.is_proved} if self.writes_specs else {}),
        }


def outcomes_to_json(outcomes: Iterable[GenerationOutcome], cwd: str) -> dict[str, Any]:
    """The `generate` JSON."""
    skills = [outcome.to_json(cwd) for outcome in outcomes]
    return {"ok": all(skill["error"] is None for skill in skills), "skills": skills}
