"""The folders from which Python packages are installed in editable mode."""

import contextlib
import json
import os
from collections.abc import Iterator
from functools import partial
from urllib.parse import urlsplit

from cskill.base import paths
from cskill.files.snapshot import Snapshot
from cskill.languages.python.environment import Environment


def editable_installs(snapshot: Snapshot, environment: Environment) -> tuple[str, ...]:
    """cskill itself is left out."""
    found = (
        it
        for folder in environment.import_path or ()
        for it in snapshot.memo(("editable", folder), partial(_listed, snapshot, folder))
    )
    return tuple(it for it in dict.fromkeys(found) if os.path.isdir(it) and not paths.is_within(__file__, it))


def _listed(snapshot: Snapshot, folder: str) -> list[str]:
    return [
        it for name in sorted(snapshot.names(folder)) for it in _named_by(snapshot, paths.join(folder, name))
    ]


def _named_by(snapshot: Snapshot, path: str) -> Iterator[str]:
    if path.endswith(".pth"):
        lines = (line.strip() for line in (snapshot.text(path) or "").splitlines())
        yield from map(os.path.normpath, filter(os.path.isabs, lines))
    elif path.endswith(".dist-info") and (text := snapshot.text(paths.join(path, "direct_url.json"))):
        from urllib.request import url2pathname

        with contextlib.suppress(ValueError, LookupError, TypeError):
            origin = json.loads(text)
            if origin["dir_info"]["editable"]:
                yield os.path.normpath(url2pathname(urlsplit(origin["url"]).path))
