"""Answers and records a skill's model calls: from scripted replies, or from the model."""

import asyncio
import json
from typing import Any

from cskill.base.errors import UsageError
from cskill.execution.model_request import MEMORIES, ModelRequest
from cskill.execution.outcome import Call, Failure
from cskill.execution.plan import Plan
from cskill.execution.processes.channel import Params, Refusal
from cskill.execution.recorder import Recorder
from cskill.execution.response_shapes import shaped
from cskill.execution.scripted_model import OutOfReplies, ScriptedModel
from cskill.llm.configuration import configured_model, has_own_model, no_model_advice
from cskill.llm.http_model import HttpModel
from cskill.llm.model import Model, ModelError
from cskill.settings.user import UserSettings


class ModelCalls:
    """A call has a prompt and options, as for `ModelRequest`.

    Where the library stood between the skill and the model, `passed` has those two as the skill gave them.
    It is None for the library's own calls.
    """

    def __init__(
        self, model: Model | ScriptedModel | None, user: UserSettings, plan: Plan, recorder: Recorder
    ) -> None:
        self._model = model
        self._user = user
        self._runtime = plan.choice.runtime
        self._folders = plan.request.skill.folder, plan.scope.cwd
        self._recorder = recorder

    @property
    def replaces_the_librarys(self) -> bool:
        """Variables such as `OPENAI_API_KEY` are the library's own configuration, and are left to it."""
        is_borrowed = self._model is None or isinstance(self._model, HttpModel)
        return has_own_model(self._user) or not is_borrowed

    def begin(self, call: Params) -> int:
        """For a call that the library answers itself. The child ends the record."""
        request = ModelRequest(call, self._runtime, lambda note: None)
        return self._recorder.begin(_record(call, request, request.tier or "default"))

    async def answer(self, call: Params) -> Any:
        request = ModelRequest(call, self._runtime, self._recorder.note)
        try:
            model = self._model = self._model or configured_model(self._user, *self._folders)
        except UsageError as error:
            model, problem = None, str(error)
        else:
            problem = "" if model else no_model_advice(self._user, *self._folders)
        record = _record(call, request, _name_of(model, request.tier))
        number = self._recorder.begin(record)
        try:
            if model is None:
                raise ModelError(problem)
            if isinstance(model, ScriptedModel):
                text = model.reply(record.asked)
            else:
                text = await request.reply_of(model)
        except asyncio.CancelledError:
            self._recorder.end(number, error="The call was cancelled.")
            raise
        except Exception as error:
            message, is_off_script = str(error) or type(error).__name__, isinstance(error, OutOfReplies)
            self._recorder.end(
                number, error=message, failure=Failure("action", message), is_rejected=is_off_script
            )
            raise Refusal(message) if isinstance(error, ModelError) else error from None
        # Only the endpoint settles which model is asked, and in which form.
        self._recorder.end(
            number, reply=text, name=_name_of(model, request.tier), messages=tuple(request.sent)
        )
        return shaped(text, call["options"].get("responseShape")) if call.get("task") else text


def _record(call: Params, request: ModelRequest, name: str) -> Call:
    passed = call.get("passed", call)
    return Call(
        *("model", name, call["depth"], request.prompt, 0),
        parent=call.get("parent"),
        messages=tuple(request.sent),
        asked=passed and _text_passed(passed["prompt"], passed["options"]),
        chosen_model=request.tier if passed and request.is_chosen_by(passed["options"]) else None,
    )


def _name_of(model: Model | ScriptedModel | None, tier: str | None) -> str:
    if isinstance(model, HttpModel):
        return model.name_for(tier)
    return "scripted" if isinstance(model, ScriptedModel) else tier or "default"


def _text_passed(prompt: str, options: Params) -> str:
    """The prompt, below a line for each other text. No engine's own words are in it."""
    history = options.get("history")
    turns = [it if isinstance(it, dict) else {"text": it} for it in history] if type(history) is list else []
    labelled = [
        *((turn.get("role") or "user", "\n".join(_contents(turn))) for turn in turns),
        *((key, options[key]) for key in MEMORIES if options.get(key)),
        *([("outputSchema", json.dumps(schema))] if (schema := options.get("outputSchema")) else []),
    ]
    return "\n".join([*(f"{label}: {text}" for label, text in labelled), prompt])


def _contents(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("role", "type")]
    if isinstance(value, list):
        return [text for item in value for text in _contents(item)]
    return [] if value is None else [str(value)]
