"""All that is decided about the agent before a process starts."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cskill import contract
from cskill.base.errors import UsageError
from cskill.execution.catalogue import AgentScope
from cskill.execution.engines import EngineChoice, choose_engine
from cskill.execution.harness import Harness
from cskill.execution.processes.channel import Params
from cskill.execution.request import RunRequest
from cskill.files.snapshot import Snapshot
from cskill.settings.project import Limits
from cskill.skills.discovery import usual_start
from cskill.skills.library import find_entry
from cskill.skills.model import skills_root


class Plan(NamedTuple):
    request: RunRequest
    snapshot: Snapshot
    choice: EngineChoice
    scope: AgentScope
    context: Params
    setup: Sequence[str]
    limits: Limits


def plan_for(harness: Harness) -> Plan:
    """Raises `UsageError` if the run cannot start."""
    request, snapshot, settings = harness.request, harness.snapshot, harness.settings
    skill, start_dir = request.skill, harness.start_dir
    if not skill.traits.can_run:
        raise UsageError(f"`{skill.name}` has {skill.descriptor_name}, which cskill cannot run.")
    if not skill.is_agent and not snapshot.is_file(skill.descriptor_path):
        raise UsageError(f"{skill.folder} is not a skill: it has no {contract.DESCRIPTOR}.")
    choice = choose_engine(snapshot, skill, harness.user, request.runtime, request.engine)
    if request.inspect is not None and find_entry(snapshot, skill) == contract.PYTHON_ENTRY:
        raise UsageError(f"The Node inspector cannot debug `{skill.name}`, which is a Python skill.")
    roots = settings.skill_roots
    if skill.traits.plans and start_dir != usual_start(snapshot, skill):
        # A host that starts elsewhere must register this root, or there would be nothing to plan with.
        roots = (
            *roots,
            skill.folder if skill.is_agent else skills_root(skill.folder) or os.path.dirname(skill.folder),
        )
    return Plan(
        request=request,
        snapshot=snapshot,
        choice=choice,
        scope=AgentScope(skill, start_dir, harness.cwd, choice.runtime.name, roots),
        context=portable_context(request.context, request.attachments),
        setup=settings.host_setup if request.setup is None else request.setup,
        limits=settings.limits,
    )


def portable_context(given: Mapping[str, Any], attachments: Sequence[str] = ()) -> Params:
    try:
        context: Params = json.loads(json.dumps(dict(given), allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(
            f"The context must be a JSON object, as it passes to another process: {error}."
        ) from None
    if attachments:
        listed = context.get("attachments") or []
        if not isinstance(listed, list):
            raise UsageError("Cannot add attachments: the context's `attachments` is not a list.")
        context["attachments"] = listed + [_attachment(path) for path in attachments]
    return context


def _attachment(path: str) -> Params:
    import mimetypes

    if not os.path.isfile(path):
        raise UsageError(f"Cannot attach {path}: there is no such file.")
    return {
        "name": os.path.basename(path),
        "path": os.path.abspath(path),
        "mimeType": mimetypes.guess_type(path)[0] or "application/octet-stream",
        "size": os.path.getsize(path),
    }
