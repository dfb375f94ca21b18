"""One run's confinement, as the run sees it: the rules that it hands out, and the report that comes back."""

import contextlib
import json
import os
import tempfile
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from cskill import contract
from cskill.base import paths
from cskill.base.text import first_of
from cskill.execution.confinement import system_guard
from cskill.execution.confinement.looks import log_of
from cskill.execution.confinement.rules import DEVICES, is_within
from cskill.execution.processes.channel import Params
from cskill.execution.request import RunRequest

if TYPE_CHECKING:
    from cskill.execution.confinement.rules import Rules

_MOST_NAMED = 3
_TRIED = {
    "write": (
        "change {}, outside its scratch copy",
        "To let it change the real thing, list the path under `[test] writable` in cskill.toml.",
    ),
    "write in skill": (
        "change {}, in its own folder",
        "An installed skill is read-only, and an update replaces it. Write in the working folder.",
    ),
    "connect": (
        "connect to {}",
        f"To allow it, put `network = true` in the example, or under `[defaults]` in {contract.EXAMPLES}.",
    ),
    "start": ("start {}, which this system cannot confine", ""),
}
"""By kind: what the skill tried, and how to allow it."""
_OF_A_DRAFT = "A drafted example is never allowed that."


class _Attempt(NamedTuple):
    kind: str
    target: str
    frames: list[Any]


class Confinement:
    def __init__(self, request: RunRequest) -> None:
        scratch = request.scratch
        folder = os.path.dirname(scratch.base) if scratch else os.path.realpath(tempfile.gettempdir())
        report = os.path.join(folder, f"cskill-report-{os.urandom(16).hex()}")
        looks = [*filter(os.path.exists, [log_of(scratch.base)])] if scratch else []
        self._is_drafted = request.is_drafted
        self._installed = (
            [copy for _, copy in scratch.copies] if scratch and request.skill.traits.is_skill_md else []
        )
        real = scratch.writable if scratch and not request.is_drafted else ()
        self.rules: Rules = {
            "writable": [scratch.base, report, *looks, *real] if scratch else None,
            "readOnly": list(scratch.read_only) if scratch else [],
            "devices": DEVICES,
            "network": request.network is not False and not request.is_drafted,
            "programs": not request.is_drafted or system_guard.holds_programs(),
            "modelClient": None,
            "copies": list(scratch.copies) if scratch else [],
            "report": report,
            "looks": looks[0] if looks else None,
        }
        self.covers_all_processes = scratch is not None or request.network is not None
        """A plain run is only asked whether it connects, and its processes are left as in production."""
        self._attempts: list[_Attempt] = []
        self._told = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._read()
        with contextlib.suppress(OSError):
            os.remove(self.rules["report"])

    def let_call_models(self, library: str) -> None:
        """For a library that calls models by itself. Before any process starts."""
        self.rules["modelClient"] = paths.join(library, contract.MODEL_CLIENT)

    @property
    def system_rules(self) -> "Rules | None":
        return self.rules if self.covers_all_processes and system_guard.has_system_guard() else None

    @property
    def used_network(self) -> bool:
        self._read()
        return any(attempt.kind == "connect" for attempt in self._attempts)

    def take_refusal(self) -> Params | None:
        """What has been refused since the last call, as a child would report a failure."""
        self._read()
        new, self._told = self._attempts[self._told :], len(self._attempts)
        refused = [it for it in new if it.kind != "connect" or not self.rules["network"]]
        if not refused:
            return None
        message = " ".join(
            f"The skill tried to {deed.format(first_of(targets, _MOST_NAMED))}. That was refused. "
            f"{_OF_A_DRAFT if self._is_drafted else advice}"
            for kind, (deed, advice) in _TRIED.items()
            if (targets := list(dict.fromkeys(it.target for it in refused if self._kind_of(it) == kind)))
        )
        return {"phase": "confinement", "name": None, "message": message, "frames": refused[0].frames}

    def _kind_of(self, attempt: _Attempt) -> str:
        return (
            "write in skill"
            if attempt.kind == "write" and is_within(attempt.target, self._installed)
            else attempt.kind
        )

    def _read(self) -> None:
        with contextlib.suppress(FileNotFoundError), open(self.rules["report"], "rb") as report:
            self._attempts = []
            for line in report:
                # A process may be in the middle of a line.
                with contextlib.suppress(ValueError, TypeError):
                    self._attempts.append(_Attempt(**json.loads(line)))
