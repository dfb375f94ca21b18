"""Keeps a dry run's verified code, so that applying it needs no model."""

import os
from hashlib import sha256
from typing import NamedTuple

from cskill import paths
from cskill.generation.outcome import Verified
from cskill.generation.store import Store
from cskill.skill import contract
from cskill.skill.freshness import find_modules, fingerprint_of
from cskill.skill.model import Skill
from cskill.workspace import disk
from cskill.workspace.ignores import NEVER_SEARCHED
from cskill.workspace.snapshot import Snapshot


class Preview(NamedTuple):
    inputs: str
    """The fingerprint of the skill as it was when the preview was made."""
    code: dict[str, str]
    """By target."""
    verified: Verified

    @property
    def id(self) -> str:
        return sha256(ascii((self.inputs, sorted(self.code.items()))).encode()).hexdigest()[:16]


def fingerprint_inputs(snapshot: Snapshot, skill: Skill) -> str:
    """Covers all in the skill that the prompt or the verification could have depended on."""
    files = [skill.descriptor_path, skill.path(contract.EXAMPLES)]
    files += [module.spec.path for module in find_modules(snapshot, skill)]
    folders = [skill.path("src")]
    while folders:
        folder = folders.pop()
        for name, entry in snapshot.names(folder).items():
            if not name.startswith((".", "__pycache__")) and name not in NEVER_SEARCHED:
                (folders if entry == disk.DIRECTORY else files).append(os.path.join(folder, name))
    prints = sorted(
        (paths.relative(path, skill.folder), fingerprint_of(snapshot, path) or "") for path in files
    )
    return sha256(ascii(prints).encode()).hexdigest()


def save_preview(store: Store, preview: Preview) -> None:
    store.save(
        "preview", {"inputs": preview.inputs, "code": preview.code, "examples": preview.verified.examples}
    )


def load_preview(store: Store, inputs: str) -> Preview | None:
    """The kept preview, if the skill is still as it was then."""
    document = store.load("preview")
    if document is None or document.get("inputs") != inputs:
        return None
    try:
        return Preview(inputs, dict(document["code"]), Verified(document["examples"]))
    except (KeyError, TypeError, ValueError):
        raise store.damaged("preview") from None
