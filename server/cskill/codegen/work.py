"""What writing a skill's code and writing its specs have in common."""

import asyncio

from cskill.codegen.consent import require_consent
from cskill.codegen.outcome import GenerationOutcome, Protected
from cskill.codegen.request import GenerateRequest
from cskill.codegen.store import Store
from cskill.files.snapshot import Snapshot
from cskill.llm.model import Model
from cskill.secrets.masks import Masks
from cskill.settings.user import UserSettings


class Work:
    def __init__(
        self,
        request: GenerateRequest,
        user: UserSettings,
        model: Model | None,
        store: Store,
        outcome: GenerationOutcome,
    ) -> None:
        self._request = request
        self._user = user
        self._model = model
        self._store = store
        self._outcome = outcome
        self._start = Snapshot()
        """The skill as it was when the work began."""

    async def _masks(self) -> Masks:
        """In a thread, as the whole project is searched for `.env` files."""
        return await asyncio.to_thread(Masks, self._request.skill, self._user)

    async def _ask_before_replacing(self, protected: list[Protected]) -> None:
        if self._request.dry_run:
            self._outcome.protected = protected
        elif not self._request.force:
            await require_consent(protected, self._request.confirm, self._outcome, self._user.wording)
