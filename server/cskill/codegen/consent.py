"""The one gate before somebody's work is replaced."""

from collections.abc import Mapping

from cskill.base.advice import Wording
from cskill.codegen.outcome import GenerationError, GenerationOutcome, Protected
from cskill.codegen.request import Confirm
from cskill.codegen.store import Store


async def require_consent(
    protected: list[Protected], confirm: Confirm | None, outcome: GenerationOutcome, wording: Wording
) -> None:
    if not protected or (confirm and await confirm(protected)):
        return
    outcome.protected = protected
    reasons = "; ".join(file.message for file in protected)
    pronoun = "it" if len(protected) == 1 else "them"
    advice = "" if confirm else f" {wording.sentence('replace protected', pronoun)}."
    raise GenerationError(f"Nothing was replaced: {reasons}.{advice}")


def keep_copies(store: Store, protected: list[Protected], contents: Mapping[str, bytes | None]) -> list[str]:
    """Call it before the files are replaced. Returns notes that say where the copies are."""
    return [
        f"That replaced earlier work in {file.target}. A copy is in {store.keep_copy(file.target, data)}."
        for file in protected
        if (data := contents.get(file.path)) is not None
    ]
