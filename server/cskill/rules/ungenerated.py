"""An import of a module that has a spec, but no code yet."""

from cskill.rules.context import Context
from cskill.rules.rule import Finding
from cskill.skill.loading import Fault


def awaiting_generation(context: Context, fault: Fault) -> Finding | None:
    """The recursive runtime generates such a module as it starts. The main one does not, given an entry."""
    snapshot = context.snapshot
    sought = {snapshot.real(path) for path in fault.sought if snapshot.kind(path) is None}
    for spec in context.specs if sought else ():
        if spec.is_code and snapshot.real(context.skill.path(spec.target)) in sought:
            advice = (
                f"`{spec.target}` has not been generated from `specs/{spec.name}`. Run `cskill generate`."
            )
            severity = fault.severity if context.runtime == "main" else "warning"
            return Finding.of(fault._replace(message=f"{fault.message} {advice}", severity=severity))
    return None
