"""Keeps secrets out of what is reported of an example, since a report ends up in logs."""

from functools import cached_property
from typing import TypeVar

from cskill.base.nested import texts_in, with_each_text
from cskill.base.text import HIDDEN
from cskill.execution.outcome import Call, Failure, RunOutcome
from cskill.files.snapshot import Snapshot, snapshots_made
from cskill.secrets.finder import Secrets
from cskill.secrets.known import DotenvFinder, known_secrets
from cskill.settings.user import UserSettings
from cskill.skills.examples import Example
from cskill.skills.model import Skill
from cskill.testing.expectations import Mismatch

_Record = TypeVar("_Record", RunOutcome, Call, Failure, Mismatch)
_TEXTS = {
    RunOutcome: ("result", "stdout", "stderr"),
    Call: ("prompt", "reply", "error", "messages", "asked", "result", "args"),
    Failure: ("message", "stdout", "stderr"),
    Mismatch: ("message", "expected", "actual", "diff"),
}
"""The fields that a skill fills. A phase or a path must stay as it is, whatever a secret is spelt like."""


class Hider:
    """For one run. What the example itself holds is no secret."""

    def __init__(
        self,
        example: Example,
        skill: Skill,
        outcome: RunOutcome,
        user: UserSettings,
        dotenvs: DotenvFinder | None = None,
    ) -> None:
        self._example = example
        self._skill = skill
        self._outcome = outcome
        self._user = user
        self._dotenvs = dotenvs

    def mismatch(self, mismatch: Mismatch) -> Mismatch:
        return self._hidden(mismatch)._replace(failure=self._failure(mismatch.failure))

    def outcome(self, outcome: RunOutcome) -> RunOutcome:
        calls = tuple(self._hidden(it)._replace(failure=self._failure(it.failure)) for it in outcome.calls)
        return self._hidden(outcome)._replace(error=self._failure(outcome.error), calls=calls)

    def _failure(self, failure: Failure | None) -> Failure | None:
        return failure and self._hidden(failure)

    def _hidden(self, record: _Record) -> _Record:
        texts = {name: with_each_text(getattr(record, name), self._text) for name in _TEXTS[type(record)]}
        return record._replace(**texts)

    def _text(self, text: str) -> str:
        return self._secrets.replaced(text, lambda it: it if it in self._own_text else HIDDEN)

    @cached_property
    def _own_text(self) -> str:
        return "\n".join(texts_in(self._example))

    @cached_property
    def _secrets(self) -> Secrets:
        with snapshots_made():  # The search for secrets is nothing that a watched result rests on.
            secrets = Secrets(known_secrets(Snapshot(), self._skill, self._user, finder=self._dotenvs))
        secrets.learn_from([self._outcome.error, *((it.args, it.failure) for it in self._outcome.calls)])
        return secrets
