"""Every change to a user's files goes through this package: one lock, one journal and one history."""

import os

from cskill.files import disk

UNFINISHED, HISTORY, SKILLS = "unfinished", "history", "skills"
"""In the state folder: the journals of writes that have not ended, those of the others, and previews."""
FORMER_UNFINISHED, FORMER_SKILLS, FORMER_JOURNAL = "edits", "generation", "journal.json"


def names_in(folder: str) -> list[str]:
    listing = disk.listing(folder)
    return sorted(listing) if isinstance(listing, dict) else []


def may_have_unfinished(state_folder: str) -> bool:
    """There is nearly never a journal, and reading one takes modules that a cached check does not need."""
    skills = os.path.join(state_folder, FORMER_SKILLS)
    return any(names_in(os.path.join(state_folder, it)) for it in (UNFINISHED, FORMER_UNFINISHED)) or any(
        os.path.exists(os.path.join(skills, key, FORMER_JOURNAL)) for key in names_in(skills)
    )
