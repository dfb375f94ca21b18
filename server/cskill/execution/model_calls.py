"""Answers a skill's model calls: from scripted replies, or from the model."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from cskill.base.errors import UsageError
from cskill.contract.members import MODEL_TIERS
from cskill.execution.outcome import Call
from cskill.execution.plan import Plan
from cskill.execution.processes.channel import Params, Refusal
from cskill.execution.recorder import Recorder
from cskill.execution.response_shapes import shaped
from cskill.llm.configuration import configured_model, has_own_model, no_model_advice
from cskill.llm.http_model import HttpModel
from cskill.llm.model import Message, Model, ModelError, Reply, Role
from cskill.settings.user import UserSettings

_ROLES: dict[str, Role] = {
    "system": "system",
    "assistant": "assistant",
    "bot": "assistant",
    "model": "assistant",
}


class ScriptedModel:
    def __init__(self, replies: Sequence[str]) -> None:
        self._replies = replies
        self.asked = 0

    def go_on_with(self, replies: Sequence[str]) -> None:
        self._replies, self.asked = replies, 0

    @property
    def remark(self) -> str | None:
        """On a run that gave a result, though not with the replies that were scripted."""
        if self.asked > len(self._replies):
            return (
                f"The model was asked {self.asked} times, but the scripted replies ran out after "
                f"{len(self._replies)}."
            )
        if self.asked < len(self._replies):
            return f"The skill used {self.asked} of the {len(self._replies)} scripted replies."
        return None

    async def complete(self, messages: Sequence[Message], **_: object) -> Reply:
        self.asked += 1
        if self.asked > len(self._replies):
            raise ModelError(
                f"The skill made model call {self.asked}, but the scripted replies ran out after "
                f"{len(self._replies)}. Add one to `replies`."
            )
        return Reply(self._replies[self.asked - 1])


class ModelCalls:
    def __init__(self, model: Model | None, user: UserSettings, plan: Plan, recorder: Recorder) -> None:
        self._model = model
        self._user = user
        self._runtime = plan.choice.runtime
        self._folders = plan.request.skill.folder, plan.scope.cwd
        self._recorder = recorder

    @property
    def replaces_the_librarys(self) -> bool:
        """Variables such as `OPENAI_API_KEY` are the library's own configuration, and are left to it."""
        return has_own_model(self._user) if self._model is None else not self._is_borrowed(self._model)

    def _is_borrowed(self, model: Model) -> bool:
        return isinstance(model, HttpModel) and not has_own_model(self._user)

    async def answer(self, call: Params) -> Any:
        """`call` has a prompt, the skill's options, and `task` where the prompt came by `executePrompt`."""
        options = call["options"]
        prompt = _task_prompt(call["prompt"], options) if call.get("task") else call["prompt"]
        tier = self._tier(options)
        try:
            model = self._model = self._model or configured_model(self._user, *self._folders)
        except UsageError as error:
            model, problem = None, str(error)
        else:
            problem = "" if model else no_model_advice(self._user, *self._folders)
        number = self._recorder.begin(
            Call("model", _name_of(model, tier), call["depth"], prompt, 0, parent=call.get("parent"))
        )
        try:
            if model is None:
                raise ModelError(problem)
            text = await self._ask(model, [*_history(options), Message("user", prompt)], tier, options)
        except (Exception, asyncio.CancelledError) as error:
            self._recorder.end(number, error=str(error) or "The call was cancelled.")
            raise Refusal(str(error)) if isinstance(error, ModelError) else error from None
        self._recorder.end(number, reply=text)
        return shaped(text, options.get("responseShape")) if call.get("task") else text

    async def _ask(self, model: Model, messages: list[Message], tier: str | None, options: Params) -> str:
        params = options["params"] if isinstance(options.get("params"), dict) else {}
        max_tokens, temperature = params.pop("max_tokens", None), params.pop("temperature", None)
        if isinstance(model, HttpModel):
            model = model.with_params(params)
        reply = await model.complete(messages, tier=tier, max_tokens=max_tokens, temperature=temperature)
        if reply.cut_off and not reply.text.strip():
            raise ModelError("The model's reply was cut off at its token limit before it held any text.")
        if reply.cut_off:
            self._recorder.note(
                "A model reply was cut off at its token limit. The skill got the part that came, "
                "as it would in production."
            )
        return reply.text

    def _tier(self, options: Params) -> str | None:
        runtime, model = self._runtime, options.get("model")
        tier_options = [profile.tier_option for profile in runtime.profiles]
        if "model" not in tier_options and model in MODEL_TIERS:
            self._recorder.note(
                f"`model: '{model}'` works under cskill's model, but throws on the {runtime.name} runtime "
                f"with its own models. Write `{tier_options[0]}: '{model}'`."
            )
        choices = (model, *map(options.get, tier_options))
        return next((choice for choice in choices if choice and isinstance(choice, str)), None)


def _name_of(model: Model | None, tier: str | None) -> str:
    if isinstance(model, HttpModel):
        return model.name_for(tier)
    return "scripted" if isinstance(model, ScriptedModel) else tier or "default"


def _task_prompt(text: str, options: Params) -> str:
    """The library frames the text as a task too, so a skill must not count on a bare prompt."""
    memories = [
        f"Remembered ({key}):\n{value.strip()}"
        for key, value in options.items()
        if key in ("globalMemory", "userMemory", "sessionMemory", "skillShortMemory")
        and isinstance(value, str)
        and value.strip()
    ]
    schema = options.get("outputSchema")
    wanted = [f"Your answer must fit this schema:\n{json.dumps(schema, indent=2)}"] if schema else []
    return "\n\n".join([*memories, f"Your task:\n{text}", *wanted])


def _history(options: Params) -> list[Message]:
    history = options.get("history")
    messages = (_message(turn) for turn in (history if isinstance(history, list) else ()))
    return [message for message in messages if message.content]


def _message(turn: object) -> Message:
    fields: Params = turn if isinstance(turn, dict) else {"content": turn}
    role = _ROLES.get(str(fields.get("role") or fields.get("author")).strip().lower(), "user")
    if isinstance(fields.get("content"), list):
        parts = [part.get("text") for part in fields["content"] if isinstance(part, dict)]
        return Message(role, "\n".join(part for part in parts if isinstance(part, str)).strip())
    texts = (fields.get(key) for key in ("content", "message", "text"))
    return Message(role, next((text for text in texts if isinstance(text, str)), ""))
