"""The one gate before somebody's work is replaced."""

from cskill.generation.outcome import GenerationError, Outcome, Protected
from cskill.generation.request import Confirm


async def require_consent(protected: list[Protected], confirm: Confirm | None, outcome: Outcome) -> None:
    if not protected or (confirm and await confirm(protected)):
        return
    outcome.protected = protected
    reasons = "; ".join(file.message for file in protected)
    pronoun = "it" if len(protected) == 1 else "them"
    advice = "" if confirm else f" Use --force to replace {pronoun}."
    raise GenerationError(f"Nothing was replaced: {reasons}.{advice}")
