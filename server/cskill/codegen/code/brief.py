"""Gathers what the model needs to know for one module."""

from cskill.base.text import fingerprint, plain_text
from cskill.check.checker import Checker
from cskill.codegen.code.plan import Step, spec_label
from cskill.codegen.code.prompt import Brief
from cskill.codegen.code.surroundings import BUDGET, SurroundingsReader
from cskill.codegen.languages import style_of_file
from cskill.codegen.outcome import GenerationError
from cskill.codegen.privacy import Disclosure
from cskill.codegen.request import GenerateRequest
from cskill.files.snapshot import Snapshot
from cskill.languages.known import arguments_runtime, language_of
from cskill.skills.examples import read_examples
from cskill.skills.freshness import backup_path
from cskill.skills.library import choose_runtime
from cskill.skills.model import Skill
from cskill.skills.record import read_record


def make_brief(checker: Checker, request: GenerateRequest, step: Step) -> Brief:
    """The checker's snapshot holds the modules drafted so far, so their exports are the real ones."""
    snapshot, skill = checker.snapshot, request.skill
    runtime = choose_runtime(snapshot, skill, request.runtime).runtime
    disclosure, spec = Disclosure(snapshot, skill), plain_text(step.spec)
    if reason := disclosure.objection(step.module.spec.path):
        raise GenerationError(f"{spec_label(step.module)} cannot be sent to a model, as {reason}.")
    if step.existing and disclosure.text(step.module.path, as_on_disk=True) is None:
        step = step._replace(existing=None)
    examples = read_examples(snapshot, skill)
    surroundings = SurroundingsReader(checker, skill, disclosure).read(step, spec)
    return Brief(
        target=step.target,
        spec=spec,
        earlier_spec=_earlier_spec(snapshot, skill, step, disclosure),
        existing_code=None if step.existing is None else plain_text(step.existing),
        descriptor=disclosure.text(skill.descriptor_path) or "",
        examples=examples.examples if examples.examples and disclosure.text(examples.path) else (),
        surroundings=surroundings,
        wanted_exports=step.wanted_exports,
        runtime=arguments_runtime(language_of(step.target), runtime),
        style=style_of_file(snapshot, step.module.path),
        omissions=[
            *(f"The model was not shown {name}, as {why}." for name, why in disclosure.withheld.items()),
            *(
                f"The model was not shown {name}, as it did not fit the prompt's {BUDGET:,} characters."
                for name in surroundings.left_out
            ),
        ],
    )


def _earlier_spec(snapshot: Snapshot, skill: Skill, step: Step, disclosure: Disclosure) -> str | None:
    """The backup, unless the record shows that the code was made from some other text."""
    path = backup_path(skill, step.module.spec.name)
    backup = snapshot.read(path)
    origin = read_record(snapshot, skill).modules.get(step.target)
    if step.existing is None or not isinstance(backup, bytes) or disclosure.objection(path):
        return None
    is_other_text = origin and step.module.code != "unrecorded" and origin.spec != fingerprint(backup)
    return None if is_other_text else plain_text(backup)
