"""Generation for several skills at once, and for one skill that is about to run."""

import os
import time
from collections.abc import AsyncIterator, Callable
from typing import Literal, NamedTuple

from cskill.base.errors import UsageError
from cskill.changes.consent import Consent
from cskill.changes.model import GENERATIONS
from cskill.changes.transaction import open_history
from cskill.changes.undo import View, listed_changes
from cskill.codegen import generation
from cskill.codegen.code.plan import skills_to_force
from cskill.codegen.outcome import GenerationOutcome
from cskill.codegen.request import GenerateRequest
from cskill.llm.configuration import configured_model
from cskill.llm.model import Model
from cskill.operations.select import Selector
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill

Mode = Literal["generate", "spec", "check", "undo", "accept"]


class Choice(NamedTuple):
    skills: list[Skill]
    forced: set[Skill]
    """Those to which force applies, if it was asked for."""


def choose_skills(selector: Selector, arguments: list[str], mode: Mode, user: UserSettings) -> Choice:
    """With no arguments, every Code Skill in the working folder."""
    groups = [_code_skills(selector, argument) for argument in arguments]
    if not arguments:
        skills = [skill for skill in selector.all([os.curdir]) if skill.traits.has_code]
        if mode == "accept" and len(skills) > 1:
            raise UsageError("Name the skills whose code you accept.")
        groups = [(mode == "undo" and _last_generated(skills, user)) or skills]
    return Choice(
        list(dict.fromkeys(skill for group in groups for skill in group)),
        {skill for group in groups for skill in skills_to_force(selector.snapshot, group)},
    )


async def generate_each(
    choice: Choice, mode: Mode, request_for: Callable[[Skill], GenerateRequest], user: UserSettings
) -> AsyncIterator[GenerationOutcome]:
    began = time.time_ns()
    for skill in choice.skills:
        request = request_for(skill)._replace(began=began)
        if mode == "check":
            yield generation.report_stale(skill, user=user)
        elif mode == "undo":
            yield await generation.undo_generation(skill, user=user, consent=request.consent)
        elif mode == "accept":
            yield await generation.accept_code(skill, user=user, began=began)
        elif mode == "spec":
            yield await generation.write_specs(request, user=user, model=configured_model(user, skill.folder))
        else:
            request = request if skill in choice.forced else request._replace(consent=Consent())
            yield await generation.generate_skill(
                request, user=user, model=configured_model(user, skill.folder)
            )


async def generate_before_running(
    request: GenerateRequest, user: UserSettings, model: Model | None = None
) -> tuple[list[str], str | UsageError | None]:
    """The files written, and why it failed if it did.

    As in the library, the code that is there may still run.
    """
    try:
        model = model or configured_model(user, request.skill.folder)
        outcome = await generation.generate_skill(request._replace(wait=True), user=user, model=model)
    except UsageError as refusal:
        return [], refusal
    return outcome.written, outcome.error


def _last_generated(skills: list[Skill], user: UserSettings) -> list[Skill]:
    """Those that the most recent generation wrote, or was writing when it was killed."""
    folders = {os.path.realpath(skill.folder): skill for skill in skills}
    latest = next(listed_changes(open_history(user.state_folder), View(folders, GENERATIONS)), [])
    written = {folder for entry in latest for folder in entry.journal.skills}
    return [skill for folder, skill in folders.items() if folder in written]


def _code_skills(selector: Selector, argument: str) -> list[Skill]:
    skills = selector.some(argument)
    own = [skill for skill in skills if skill.folder == selector.path_of(argument)]
    if found := [skill for skill in own or skills if skill.traits.has_code]:
        return found
    raise UsageError(
        f"`{skills[0].name}` has {skills[0].descriptor_name}; cskill generates only Code Skills."
    )
