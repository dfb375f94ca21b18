"""Keeps a dry run's verified code, so that applying it needs no model."""

import os
from hashlib import sha256
from typing import NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.codegen.outcome import Verified
from cskill.codegen.store import Document, Store
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.skills.freshness import find_modules, fingerprint_of
from cskill.skills.ignores import NEVER_SEARCHED
from cskill.skills.model import Skill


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
        for name, file_type in snapshot.names(folder).items():
            if not name.startswith((".", "__pycache__")) and name not in NEVER_SEARCHED:
                (folders if file_type == disk.DIRECTORY else files).append(os.path.join(folder, name))
    prints = sorted(
        (paths.relative(path, skill.folder), fingerprint_of(snapshot, path) or "") for path in files
    )
    return sha256(ascii(prints).encode()).hexdigest()


def save_preview(store: Store, preview: Preview, name: Document = "preview") -> None:
    store.save(name, {"inputs": preview.inputs, "code": preview.code, **preview.verified._asdict()})


def load_preview(store: Store, inputs: str, name: Document = "preview") -> Preview | None:
    """The kept preview, if the skill is still as it was then."""
    document = store.load(name)
    if document is None or document.get("inputs") != inputs:
        return None
    try:
        verified = Verified(document["examples"], document.get("covered", 0), document.get("lines", 0))
        return Preview(inputs, dict(document["code"]), verified)
    except (KeyError, TypeError, ValueError):
        raise store.damaged(name) from None
