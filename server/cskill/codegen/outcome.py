"""What a generation reports, while it works and when it is done."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from cskill.base import paths
from cskill.base.text import count, line_range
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


class NotRun(NamedTuple):
    """A module's new or changed lines that the examples do not vouch for, from 1 and in stretches."""

    target: str
    missed: list[list[int]]
    doubtful: list[list[int]]
    is_untouched: bool
    """No line of the module ran at all."""

    def to_json(self) -> dict[str, Any]:
        missed, doubtful = ([line for part in it for line in part] for it in (self.missed, self.doubtful))
        return {"path": self.target, "missed": missed, "doubtful": doubtful}

    def sentences(self, lead: str) -> Iterator[str]:
        for what, stretches in (("not run", self.missed), ("perhaps not run in full", self.doubtful)):
            spans = [line_range(it[0], it[-1]) for it in stretches]
            if spans:
                yield f"{lead} {what}: {self.target}:{', '.join(spans)}."


class Verified(NamedTuple):
    """The code passed `cskill check`, and this many examples."""

    examples: int | None
    """None if running them was turned off."""
    covered: int = 0
    lines: int = 0
    """Of the new code: how many lines the examples ran in full, and how many have code."""
    not_run: Sequence[NotRun] | None = None
    """None where that is not known, as in a preview that an earlier release made."""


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
    is_models_failure: bool = False
    """The error is that a model call failed, not that its answer did."""

    def note(self, *notes: str) -> None:
        self.notes += [note for note in dict.fromkeys(notes) if note not in self.notes]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if isinstance(error, ConsentNeeded):
            self.protected = error.protected
        if isinstance(error, GenerationError | ModelError | ChangeRefused | UnusableDocument):
            self.error, self.is_models_failure = str(error), isinstance(error, ModelError)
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
        """Every spec is, so the examples ran some of each module."""
        verified = self.verified or Verified(None)
        return (
            self.ok and bool(verified.examples) and not any(it.is_untouched for it in verified.not_run or ())
        )

    @property
    def evidence(self) -> list[str]:
        """Sentences on how far the result can be trusted."""
        if not self.ok or self.verified is None:
            return []
        examples, covered, lines, not_run = self.verified
        sentences = [self._spec_verdict(self.verified) if self.writes_specs else _code_verdict(self.verified)]
        if examples and lines:
            share = f"The examples ran {covered} of {count(lines, 'line')} ({100 * covered // lines}%)."
            is_rest_old = not_run == [] and covered < lines
            sentences.append(share + " None of the rest is new or changed." * is_rest_old)
        if self.writes_specs and not examples:
            return sentences
        lead = "Unproved, as" if self.writes_specs else "New or changed, and"
        return [*sentences, *(sentence for module in not_run or () for sentence in module.sentences(lead))]

    def _spec_verdict(self, verified: Verified) -> str:
        if not verified.examples:
            why = "the proof was skipped" if verified.examples is None else "the skill has no examples"
            return f"The spec is unproved: {why}."
        passed = f"generated from the spec alone passed {count(verified.examples, 'example')}"
        if self.is_proved:
            return f"Proved: code {passed}."
        untouched = ", ".join(it.target for it in verified.not_run or () if it.is_untouched)
        return f"Code {passed}, but none ran {untouched}. The spec of that is unproved."

    @property
    def ok(self) -> bool:
        return self.error is None

    def to_json(self, cwd: str) -> dict[str, Any]:
        verified = self.verified or Verified(None)
        measured = verified if verified.examples and verified.lines else None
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
            "notRun": verified.not_run and [it.to_json() for it in verified.not_run],
            "untracked": self.untracked,
            "rejected": [{"path": target, "file": path} for target, path in self.rejected],
            **({"proved": self.is_proved} if self.writes_specs else {}),
        }


def _code_verdict(verified: Verified) -> str:
    if verified.examples is None:
        why = "the examples were turned off"
    elif not verified.examples:
        why = "the skill has no examples"
    elif not verified.covered and verified.not_run and all(it.is_untouched for it in verified.not_run):
        why = "no example ran this code"
    else:
        return f"Verified by `cskill check` and {count(verified.examples, 'example')}."
    return f"Verified by `cskill check` only: {why}."


def outcomes_to_json(outcomes: Iterable[GenerationOutcome], cwd: str) -> dict[str, Any]:
    """The `generate` JSON."""
    skills = [outcome.to_json(cwd) for outcome in outcomes]
    return {"ok": all(skill["error"] is None for skill in skills), "skills": skills}
