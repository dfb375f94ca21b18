"""Opens the record of each call that a child makes, and finds the skills that it names."""

import asyncio

from cskill import contract
from cskill.base.text import did_you_mean
from cskill.execution.catalogue import Catalogue
from cskill.execution.engines import library_only
from cskill.execution.loader import Target, target_of
from cskill.execution.outcome import Call, Failure
from cskill.execution.plan import Plan
from cskill.execution.processes.channel import Params, Refusal
from cskill.execution.recorder import Recorder
from cskill.files.snapshot import Snapshot
from cskill.settings.user import UserSettings

_STARTS_ANEW = (
    "The planner started anew, and knows nothing of the earlier turns. The library does the same in "
    "production, so each prompt or its context must say all that is needed."
)


class SkillCalls:
    def __init__(self, plan: Plan, user: UserSettings, recorder: Recorder) -> None:
        self._plan = plan
        self._user = user
        self._recorder = recorder
        self._first_planned_turn = 0
        self._catalogue: asyncio.Task[Catalogue] | None = None

    def begin(self, call: Params) -> int:
        """The child ends the record."""
        offered = call.get("offered")
        number = self._recorder.begin(
            Call(
                *(call["kind"], call["name"], call["depth"], call["prompt"], 0),
                parent=call.get("parent"),
                folder=call.get("folder"),
                offered=None if offered is None else tuple(offered),
                error=call.get("rejected"),
                is_rejected=bool(call.get("rejected")),
            )
        )
        if call["kind"] == "planner" and call.get("parent") is None:
            self._first_planned_turn = self._first_planned_turn or self._recorder.turn
            if self._recorder.turn > self._first_planned_turn and not call["isResumed"]:
                self._recorder.note(_STARTS_ANEW)
        limit = self._plan.limits.call_depth
        if call["kind"] == "skill" and call["depth"] >= limit:
            raise self._refuse(
                number,
                f"Calling `{call['name']}` would pass the depth limit of {limit} nested "
                "skills. Do skills call each other without end? `limits.call-depth` in cskill.toml sets it.",
            )
        return number

    async def enter(self, call: Params) -> Params:
        """Like `begin`, and finds the skill too. For the built-in engine."""
        target = await self.target_named(call["name"])
        folder = None if isinstance(target, str) else target.record["shortName"]
        number = self.begin(call | {"kind": "skill", "folder": folder})
        if isinstance(target, str):
            raise self._refuse(number, target)
        return {"call": number, "target": target._asdict()}

    async def target_named(self, name: str) -> Target | str:
        """Or why it cannot be run."""
        catalogue, choice = await self.catalogue(), self._plan.choice
        skill = catalogue.named(name)
        if skill is None and contract.normalise_name(name) in contract.BUILT_IN_SKILLS:
            return f"`{name}` is a skill of the library. {library_only(self._user)}"
        if skill is None:
            return (
                f"The skill `{name}` was not found: it is not "
                f"registered.{did_you_mean(name, catalogue.names)}"
            )
        if not skill.traits.has_code and not choice.library:
            return f"`{name}` has {skill.descriptor_name}, so is no Code Skill. {library_only(self._user)}"
        target = target_of(Snapshot(), skill, choice.runtime, self._user.wording)
        return f"Cannot run `{name}`. {target.message}" if isinstance(target, Failure) else target

    async def catalogue(self) -> Catalogue:
        self._catalogue = self._catalogue or asyncio.create_task(
            asyncio.to_thread(Catalogue, self._plan.scope)
        )
        return await asyncio.shield(self._catalogue)

    def rediscover(self) -> None:
        self._catalogue = None

    def _refuse(self, call: int, message: str) -> Refusal:
        self._recorder.end(call, error=message, failure=Failure("action", message, "Error"))
        return Refusal(message)
