"""The line at which a skill's last run failed, marked until the next edit."""

from cskill.base import paths
from cskill.base.diagnostics import Diagnostic, Related
from cskill.base.text import Span
from cskill.execution.outcome import Failure, Frame
from cskill.files.snapshot import Snapshot
from cskill.skills.library import find_entry
from cskill.skills.model import Skill

RULE = "run-failed"


class RunMarks:
    """Each change returns the real paths of the files whose marks came or went."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._marks: dict[Skill, tuple[Diagnostic, object]] = {}

    def in_file(self, real: str) -> list[Diagnostic]:
        return [mark for mark, _ in self._marks.values() if mark.path == real]

    def record(self, skill: Skill, failure: Failure | None) -> set[str]:
        """A run has ended, with or without a failure."""
        touched = self._remove([skill] if skill in self._marks else [])
        if failure and failure.phase != "cancelled" and (mark := self._mark(skill, failure)):
            self._marks[skill] = mark, self._snapshot.read(mark.path)
            touched.add(mark.path)
        return touched

    def clear_after_edit(self, real: str) -> set[str]:
        """An edit anywhere in the skill or its stack may be the fix."""
        return self._remove(
            [
                skill
                for skill, (mark, _) in self._marks.items()
                if paths.is_within(real, self._snapshot.real(skill.folder))
                or real in (mark.path, *(caller.path for caller in mark.related))
            ]
        )

    def clear_outdated(self) -> set[str]:
        """For changes on disk."""
        marks = self._marks.items()
        return self._remove(
            [skill for skill, (mark, data) in marks if self._snapshot.read(mark.path) != data]
        )

    def _remove(self, skills: list[Skill]) -> set[str]:
        return {self._marks.pop(skill)[0].path for skill in skills}

    def _mark(self, skill: Skill, failure: Failure) -> Diagnostic | None:
        frames = [frame for frame in failure.frames if self._snapshot.is_file(frame.path)]
        # With no stack, a failure to load is already explained by the checks.
        if not frames and not skill.traits.is_skill_md and failure.phase not in ("descriptor", "load"):
            entry = find_entry(self._snapshot, skill)
            frames = [Frame(skill.path(entry), 0, 0)] if entry else []
        if not frames:
            return None
        (path, span), *callers = map(self._place, frames)
        related = tuple(Related(*caller, "Called from here") for caller in callers)
        message = f"The last run of `{skill.name}` failed: {failure.headline}"
        return Diagnostic(RULE, "error", message, skill.folder, path, span, related)

    def _place(self, frame: Frame) -> tuple[str, Span]:
        end = len(self._snapshot.lines(frame.path).line(frame.line))
        span = Span(frame.line, frame.column if frame.column < end else 0, frame.line, end)
        return self._snapshot.real(frame.path), span
