"""Generation for several skills at once, and for one skill that is about to run."""

import os
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Literal, NamedTuple

from cskill.base.errors import UsageError
from cskill.codegen import service
from cskill.codegen.outcome import GenerationError, GenerationOutcome
from cskill.codegen.plan import skills_to_force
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
        try:
            groups = [(mode == "undo" and service.last_generated(skills, user=user)) or skills]
        except GenerationError as error:
            raise UsageError(str(error)) from None
    return Choice(
        list(dict.fromkeys(skill for group in groups for skill in group)),
        {skill for group in groups for skill in skills_to_force(selector.snapshot, group)},
    )


async def generate_each(
    choice: Choice, mode: Mode, request_for: Callable[[Skill], GenerateRequest], user: UserSettings
) -> AsyncIterator[GenerationOutcome]:
    from cskill.codegen.spec_service import write_specs

    began = time.time_ns()
    for skill in choice.skills:
        request = request_for(skill)
        if mode == "check":
            yield service.report_stale(skill, user=user)
        elif mode == "undo":
            yield await service.undo_generation(skill, user=user, force=request.force)
        elif mode == "accept":
            yield await service.accept_code(skill, user=user)
        elif mode == "spec":
            yield await write_specs(
                replace(request, began=began), user=user, model=configured_model(user, skill.folder)
            )
        else:
            request = replace(request, force=request.force and skill in choice.forced, began=began)
            yield await service.generate_skill(request, user=user, model=configured_model(user, skill.folder))


async def generate_before_running(
    request: GenerateRequest, user: UserSettings, model: Model | None = None
) -> tuple[list[str], str | UsageError | None]:
    """The files written, and why it failed if it did.

    As in the library, the code that is there may still run.
    """
    try:
        model = model or configured_model(user, request.skill.folder)
        outcome = await service.generate_skill(replace(request, wait=True), user=user, model=model)
    except UsageError as refusal:
        return [], refusal
    return outcome.written, outcome.error


def _code_skills(selector: Selector, argument: str) -> list[Skill]:
    skills = selector.some(argument)
    own = [skill for skill in skills if skill.folder == selector.path_of(argument)]
    if found := [skill for skill in own or skills if skill.traits.has_code]:
        return found
    raise UsageError(
        f"`{skills[0].name}` has {skills[0].descriptor_name}; cskill generates only Code Skills."
    )
