"""What the model is sent for a skill's call: as near to what the library would send as cskill can make it."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cskill.contract.members import ANTHROPIC_LIMIT, GATEWAY_PREFIX, MODEL_TIERS
from cskill.contract.runtime import Runtime
from cskill.execution.processes.channel import Params
from cskill.llm import history
from cskill.llm.headers import can_be_sent
from cskill.llm.http_model import HttpModel
from cskill.llm.model import Message, Model, ModelError

MEMORIES = ("globalMemory", "userMemory", "sessionMemory", "skillShortMemory")
_ENDPOINT_OPTIONS = ("baseURL", "apiKey", "apiKeyEnv", "providerKey")


class ModelRequest:
    """`tier`, `messages` and `sent` are final after `reply_of`, as they can depend on the endpoint."""

    def __init__(self, call: Params, runtime: Runtime, note: Callable[[str], None]) -> None:
        """`call` has a prompt, the skill's options, and `task` where the prompt came by `executePrompt`."""
        self._options = options = call["options"]
        self._runtime = runtime
        self._profile = runtime.profiles[-1]  # Where the library is not known, the newest sends the most.
        self._note = note
        self.prompt: str = _task_prompt(call["prompt"], options) if call.get("task") else call["prompt"]
        self._history = [*_listed(options.get("history")), self.prompt]
        is_whole = self._profile.sends_whole_history
        self._turns = (history.openai_turns if is_whole else history.text_turns)(self._history)
        self._note_losses(f"The {self._profile.name} runtime")
        self._params = self._merged("params") | self._effort()
        self._tags = [tag.strip() for tag in _listed(options.get("tags")) if _name(tag)]
        self._chosen = self._chosen_model()
        self.tier = self._chosen or self._fallback_tier()

    def is_chosen_by(self, options: Params) -> bool:
        """Whether these options name the tier or the model, in a way that the runtime heeds."""
        return any(_name(options.get(key)) for key in ("model", self._profile.tier_option))

    @property
    def messages(self) -> list[Message]:
        return [*map(history.message_of, self._turns)]

    @property
    def sent(self) -> list[Params]:
        """The messages as plain JSON."""
        return [*map(history.shown, self._turns)]

    async def reply_of(self, model: Model) -> str:
        max_tokens, temperature = self._params.get("max_tokens"), self._params.get("temperature")
        if isinstance(model, HttpModel):
            model = await self._prepared(model)
        reply = await model.complete(
            self.messages, tier=self.tier, max_tokens=max_tokens, temperature=temperature
        )
        if reply.cut_off and not reply.text.strip():
            raise ModelError(
                "The model's reply was cut off at its token limit before it held any text. "
                "A call sets that limit with `params: { max_tokens }`."
            )
        if reply.cut_off:
            self._note(
                "A model reply was cut off at its token limit. The skill got the part that came, "
                "as it would in production. A call sets that limit with `params: { max_tokens }`."
            )
        return reply.text

    async def _prepared(self, model: HttpModel) -> HttpModel:
        """The model, with the body and the headers that the library would give its endpoint."""
        if self._tags and not self._chosen:
            self.tier = await model.model_with(self._tags) or self.tier
        fields: Params = {"messages": self._turns}
        if model.endpoint.api == "anthropic":
            self._turns = history.anthropic_turns(self._history, self._profile.sends_whole_history)
            if self._profile.sends_whole_history:
                self._note_losses("Over Anthropic's protocol, the library")
            fields = history.anthropic_fields(self._turns)
            model = replace(model, own_limit=model.own_limit or ANTHROPIC_LIMIT)
        return replace(model, params=fields | self._params, headers=self._headers())

    def _note_losses(self, who: str) -> None:
        for loss in history.losses(self._history, self._turns):
            self._note(f"{who} {loss} in a model call's history, and so does this run.")

    def _merged(self, option: str) -> Params:
        """The library also takes it from inside `invocationOptions`."""
        return _table(_table(self._options.get("invocationOptions")).get(option)) | _table(
            self._options.get(option)
        )

    def _effort(self) -> Params:
        effort = _name(self._options.get("reasoningEffort"))
        if effort and not self._profile.sends_effort:
            self._note(f"The {self._profile.name} runtime ignores `reasoningEffort`, and so does this run.")
        return {"reasoning_effort": effort.lower()} if effort and self._profile.sends_effort else {}

    def _headers(self) -> dict[str, str]:
        options = _table(self._options.get("invocationOptions")) | self._options
        if option := next(filter(options.get, _ENDPOINT_OPTIONS), None):
            self._note(
                f"A model call passed `{option}`, but a skill cannot choose cskill's endpoint or key. "
                "The call went to cskill's model, and without its `headers`."
            )
            return {}
        headers = {
            name: os.environ[it] for name, it in self._profile.header_variables.items() if os.environ.get(it)
        }
        headers |= {name: _as_javascript(value).strip() for name, value in self._merged("headers").items()}
        if not all(can_be_sent(name, value) for name, value in headers.items()):
            raise ModelError("One of the call's `headers` has a character that HTTP does not allow there.")
        return headers

    def _chosen_model(self) -> str | None:
        """What the call names for certain, before any gateway is asked for its tags."""
        runtime, model = self._runtime, _name(self._options.get("model"))
        tier_options = [profile.tier_option for profile in runtime.profiles]
        if "model" not in tier_options and model in MODEL_TIERS:
            self._note(
                f"`model: '{model}'` works under cskill's model, but throws on the {runtime.name} runtime "
                f"with its own models. Write `{tier_options[0]}: '{model}'`."
            )
        if not model and self._tags and self._profile.tag_names_model:
            usual = {tier: tier for tier in (*MODEL_TIERS, *self._profile.tier_aliases)}
            model = _name(_table(self._options.get("modelConfig", usual)).get(self._tags[0].lower()))
        return _name(self._params.get("model")) or self._resolved(model)

    def _fallback_tier(self) -> str | None:
        profiles = self._runtime.profiles
        choices = [self._options.get(profile.tier_option) for profile in profiles]
        choices += self._tags[:1] if self._profile.tag_names_model else []
        return self._resolved(next(filter(None, map(_name, choices)), profiles[0].default_tier))

    def _resolved(self, name: str | None) -> str | None:
        if name and name.lower() in (*MODEL_TIERS, *self._profile.tier_aliases):
            return self._profile.tier_aliases.get(name.lower(), name.lower())
        return name and name.removeprefix(GATEWAY_PREFIX)


def _task_prompt(text: str, options: Params) -> str:
    """The library frames the text as a task too, so a skill must not count on a bare prompt."""
    texts = {key: _as_javascript(options[key]).strip() for key in MEMORIES if options.get(key) is not None}
    memories = [f"Remembered ({key}):\n{memory}" for key, memory in texts.items() if memory]
    schema = options.get("outputSchema")
    shown = json.dumps(schema, indent=2, ensure_ascii=False)
    wanted = [f"Your answer must fit this schema:\n{shown}"] if schema else []
    return "\n\n".join([*memories, f"Your task:\n{text}", *wanted])


def _as_javascript(value: object) -> str:
    """What `String(value)` gives. A run must show it when a model would get `[object Object]`."""
    if isinstance(value, list):
        return ",".join("" if item is None else _as_javascript(item) for item in value)
    return (
        value
        if isinstance(value, str)
        else "[object Object]"
        if isinstance(value, dict)
        else json.dumps(value)
    )


def _name(value: object) -> str | None:
    return value.strip() or None if isinstance(value, str) else None


def _table(value: object) -> Params:
    return value if isinstance(value, dict) else {}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
