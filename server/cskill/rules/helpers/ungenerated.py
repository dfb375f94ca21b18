"""An import of a module that has a spec, but no code yet."""

from cskill.analysis.context import Context
from cskill.languages.loading import Fault
from cskill.rules.rule import Finding


def awaiting_generation(context: Context, fault: Fault) -> Finding | None:
    """It is only a warning if the runtime may generate the module as it starts."""
    snapshot = context.snapshot
    sought = {snapshot.real(path) for path in fault.sought if snapshot.kind(path) is None}
    for spec in context.specs if sought else ():
        if spec.makes_code and snapshot.real(context.skill.path(spec.target)) in sought:
            generate = context.wording.sentence("generate")
            advice = f"`{spec.target}` has not been generated from `specs/{spec.name}`. {generate}."
            may_generate = context.runtime.first_with(lambda profile: profile.generates_at_start)
            severity = "warning" if may_generate else fault.severity
            return Finding.of(fault.with_advice(advice)._replace(severity=severity))
    return None
