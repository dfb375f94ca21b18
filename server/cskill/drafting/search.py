"""Tries prompts in the order of their worth, each step building on what the earlier ones found."""

import json
import re
from collections.abc import Iterable, Iterator

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.tasks import side_by_side
from cskill.drafting.attempts import Attempt
from cskill.drafting.prompts import PLACEHOLDER, Form, Prompt, sample_prompts, short, written
from cskill.drafting.runner import Runner
from cskill.drafting.values import AWKWARD, PROSE, Fields, Values, names_data
from cskill.execution.response_shapes import json_values
from cskill.skills.input_format.model import Field, InputFormat
from cskill.skills.scripted_replies import FailedReply, ScriptedReply

MOST_PROMPTS = 60
UNKNOWN = "no-such-thing"
_MOST_SAMPLES, _MOST_TIMEOUTS, _MOST_OTHER_VALUES, _MOST_SEQUELS, _BATCH = 20, 2, 4, 5, 8
_BAD_REPLIES: dict[str, ScriptedReply] = {
    "the model replies with nothing": "",
    "the model fails": FailedReply("A placeholder for the model's failure."),
}
_PATH = lazy_pattern(r"[\w.-]*(?:/[\w.-]+)+|[\w-]+\.[a-z]{1,4}\b")


class Search:
    def __init__(self, runner: Runner, promised: InputFormat, fields: Fields, forms: list[Form]) -> None:
        self._runner, self.promised, self.fields, self._forms = runner, promised, fields, forms
        self.form = forms[0]
        self._reply: ScriptedReply = PLACEHOLDER
        self._tried: dict[object, Attempt] = {}
        self.by_form: dict[Form, Attempt] = {}
        """The same fields, in each way of writing them."""

    @property
    def attempts(self) -> list[Attempt]:
        return list(self._tried.values())

    @property
    def may_use_data(self) -> bool:
        return self._runner.may_use_data

    async def run(self, plain_texts: list[str]) -> None:
        """`plain_texts` are prompts for a skill that has no fields."""
        samples = [*sample_prompts(self.promised)][:_MOST_SAMPLES]
        await self._try(samples)
        if self.fields.all:
            await self._choose_form()
        else:
            await self._try(
                Prompt("plain text" if it == PROSE else short(f"prompt {it}"), it) for it in plain_texts
            )
        await self._choose_reply()
        await self._try(it._replace(reply=self._reply) for it in samples)
        await self._try_choices()
        await self._try(self._with_real_paths())
        await self._try(self._improper())
        await self._try_options()
        refused = [it for it in self.attempts if it.prompt.is_proper and it.prompt.field and it.refusal]
        await self._try(self._sequels())
        await self._try(self._awkward())
        for attempt in refused:
            await self._mend(attempt)
        await self._try(self._choices_of_unknown_data())

    def _prompt(
        self, name: str, values: Values, field: Field | None = None, form: Form | None = None
    ) -> Prompt:
        text = written(self.fields.nested(values), form or self.form, self.promised)
        name = name or ("plain text" if text == PROSE else self._title(values))
        return Prompt(name, text, values, field=field, reply=self._reply)

    def _title(self, values: Values) -> str:
        chosen = [it.keys for it in self.fields.choices() if it.keys in values]
        told = (
            chosen[:1]
            or [keys for keys in values if names_data(self.fields.all[keys]) and values[keys] != "sample"][:1]
        )
        for keys in told or [it for it in values if len(values) == 1 and _is_telling(values[it])]:
            return short(f"{keys[-1]} {values[keys]}")
        return short(f"with {', '.join(dict.fromkeys(keys[0] for keys in values)) or 'no fields'}")

    def attempt_adding(self, field: Field | None = None, value: object = None) -> Attempt | None:
        """That with the required fields and this one, if it was made."""
        required = self.fields.required()
        return self._attempt_with(self.fields.added(required, field, value) if field else required)

    def _attempt_with(self, values: Values) -> Attempt | None:
        return self._tried.get(_key(self._prompt("", values)))

    async def _try(self, prompts: Iterable[Prompt]) -> list[Attempt]:
        """Those that the budget allows. None is run twice."""
        wanted: dict[object, Prompt] = {}
        for prompt in prompts:
            wanted.setdefault(_key(prompt), prompt)
        new = [key for key in wanted if key not in self._tried]
        while batch := new[: min(_BATCH, self._runs_left)]:
            del new[: len(batch)]
            done = await side_by_side(self._runner.attempt(wanted[key]) for key in batch)
            self._tried |= zip(batch, done, strict=True)
        return [self._tried[key] for key in wanted if key in self._tried]

    @property
    def never_starts(self) -> bool:
        phases = {it.phase for it in self.attempts}
        return bool(phases) and phases <= {"descriptor", "setup", "load"}

    @property
    def _runs_left(self) -> int:
        is_slow = sum(it.phase == "timeout" for it in self.attempts) > _MOST_TIMEOUTS
        return 0 if self.never_starts or is_slow else MOST_PROMPTS - len(self._tried)

    async def _choose_form(self) -> None:
        def fit(form: Form) -> tuple[bool, bool, int]:
            """A prompt that is not understood can reach more lines, on the way to its refusal."""
            attempt = self.by_form[form]
            is_understood = attempt.is_accepted or attempt.lacks_data or attempt.phase == "result"
            return attempt.is_accepted, is_understood, len(attempt.lines) * is_understood

        for form in self._forms if self._forms[1:] else ():
            prompt = self._all_fields(form)
            for attempt in await self._try(
                [prompt._replace(name=prompt.name + " as JSON" * (form == "JSON"))]
            ):
                self.by_form[form] = attempt
        self.form = max(self.by_form, key=fit, default=self.form)
        await self._try([self._prompt("", self.fields.required())])

    def _all_fields(self, form: Form) -> Prompt:
        usual = self.fields.usual()
        return self._prompt("" if usual == self.fields.required() else "all fields", usual, form=form)

    async def _choose_reply(self) -> None:
        """Code that wants JSON of a model usually shows it a sample."""
        first = max((it for it in self.attempts if it.asked_model), key=lambda it: it.merit, default=None)
        if first is None:
            return
        asked = "\n".join(call.asked or "" for call in first.outcome.calls).replace(first.prompt.text, "")
        shown = next((it for it in json_values(asked) if isinstance(it, dict) and it), None)
        keys = dict.fromkeys(re.findall(r'"(\w+)"\s*:', asked), PLACEHOLDER)
        name = "the model replies with JSON" if first.is_accepted else first.prompt.name
        as_json = first.prompt._replace(name=name, reply=json.dumps(shown or keys, ensure_ascii=False))
        tried = await self._try([as_json._replace(sample=None) if first.is_accepted else as_json])
        if (best := max([first, *tried], key=lambda it: it.merit)).is_accepted:
            self._reply, failing = best.prompt.reply, best.prompt._replace(sample=None, is_proper=False)
            await self._try(failing._replace(name=name, reply=it) for name, it in _BAD_REPLIES.items())

    async def _try_choices(self) -> None:
        """The required fields, and then each listed value."""
        fields = self.fields
        for attempt in await self._try([self._prompt("", fields.required())] if fields.all else []):
            await self._mend(await self._reshaped(attempt))
        required, usual = fields.required(), fields.usual()
        choices = [(field, it.text) for field in fields.all.values() for it in field.values]

        def choosing(values: Values, field: Field, value: str) -> Prompt:
            return self._prompt(f"{field.name} {value}", fields.added(values, field, value), field)

        await self._try(choosing(required, *it) for it in choices)
        refused = [it for it in choices if not (tried := self.attempt_adding(*it)) or tried.refusal]
        await self._try(choosing(usual, *it) for it in refused)

    async def _try_options(self) -> None:
        fields, required = self.fields, self.fields.required()
        await self._try([self._all_fields(self.form)] if fields.all else [])
        optional = [it for it in fields.all.values() if it.keys not in required]
        await self._try(
            self._prompt(f"with {'.'.join(it.keys)}", fields.added(required, it), it) for it in optional
        )
        # A field that does nothing alone may need the others.
        made_up = (
            it for it in self.attempts if it.prompt.is_proper and it.prompt.values and not it.prompt.sample
        )
        best, bare = max(made_up, key=lambda it: it.merit, default=None), self.attempt_adding()
        if best and bare:
            idle = [it for it in optional if (added := self.attempt_adding(it)) and added.lines == bare.lines]
            name, values = best.prompt.name, best.prompt.values
            await self._try(
                self._prompt(f"{name} and {it.name}", fields.added(values, it), it) for it in idle
            )

    async def _reshaped(self, attempt: Attempt) -> Attempt:
        """Where nothing says what a field is, it may be a list."""
        given = {keys[:depth] for keys in attempt.prompt.values for depth in range(1, len(keys) + 1)}
        for field in [
            it
            for it in self.fields.all.values()
            if it.keys in given and not (it.type or it.is_list or it.values)
        ]:
            if attempt.is_accepted or not (attempt.has_slipped or re.search(r"(?i)array|list", attempt.said)):
                break
            self.fields.all[field.keys] = field._replace(is_list=True)
            best = max(
                [attempt, *await self._try([self._prompt("", self.fields.required())])],
                key=lambda it: it.merit,
            )
            if best is attempt:
                self.fields.all[field.keys] = field
            attempt = best
        return attempt

    async def _mend(self, attempt: Attempt) -> None:
        """Gives other values to the fields of a prompt that was refused, one field at a time."""
        name, about = attempt.prompt.name, attempt.prompt.field
        if any(it.is_accepted and it.prompt.name == name for it in self.attempts):
            return
        for keys in attempt.prompt.values:
            field = self.fields.all[keys]
            if attempt.is_accepted or attempt.lacks_its_host:
                return
            if field.values or (about and not (about is field or (attempt.lacks_data and names_data(field)))):
                continue
            others = (
                {**attempt.prompt.values, keys: it}
                for it in self.fields.options(field)[: _MOST_OTHER_VALUES + 1]
            )
            for values in others:
                for other in await self._try([self._prompt(name if about else "", values, about)]):
                    attempt = max(attempt, other, key=lambda it: it.merit)
                if attempt.is_accepted:
                    break
            if about is None:
                self.fields.chosen[keys] = attempt.prompt.values[keys]

    def _with_real_paths(self) -> Iterator[Prompt]:
        """A sample's path is made up, so one from the fixtures takes its place."""
        for prompt in (it.prompt for it in self.attempts if it.lacks_data and not it.prompt.values):
            if (found := _PATH.search(prompt.text)) and (paths := self.fields.paths()):
                text = prompt.text.replace(found[0], paths[0])
                yield Prompt(short(text), text, reply=self._reply)

    def _improper(self) -> Iterator[Prompt]:
        fields, required = self.fields, self.fields.required()
        prompts = [Prompt("an empty prompt", "")]
        for field in fields.all.values():
            is_reference = names_data(field) and field.places and not fields.members(field.keys)
            if field.values or (is_reference and len(field.keys) == 1):
                value = _unknown(field)
                prompts.append(
                    self._prompt(f"an unknown {field.name}", fields.added(required, field, value), field)
                )
        for keys in required:
            prompts.append(
                self._prompt(f"without {'.'.join(keys)}", {it: required[it] for it in required if it != keys})
            )
        prompts.append(Prompt("plain text", PROSE) if fields.all else Prompt("an unknown name", UNKNOWN))
        prompts += [Prompt("the prompt null", "null")] if fields.all and self.form == "JSON" else []
        return (prompt._replace(is_proper=False, reply=self._reply) for prompt in prompts)

    def _choices_of_unknown_data(self) -> Iterator[Prompt]:
        """Each operation looks up its own data."""
        latest = {it.prompt.name: it.prompt for it in self.attempts if it.is_accepted or it.lacks_data}
        for prompt in latest.values():
            if prompt.is_proper and prompt.field in self.fields.choices() and not prompt.after:
                for field in [it for it in map(self.fields.all.get, prompt.values) if it and names_data(it)][
                    :1
                ]:
                    name, values = (
                        f"{prompt.name} with an unknown {field.name}",
                        {**prompt.values, field.keys: _unknown(field)},
                    )
                    yield self._prompt(name, values)._replace(is_proper=False)

    def _writers(self) -> list[Prompt]:
        """The first prompt to write each set of files."""
        writers: dict[frozenset[str], Prompt] = {}
        for attempt in sorted(self.attempts, key=lambda it: -len(it.lines)):
            if (
                attempt.is_accepted
                and attempt.files
                and attempt.prompt.is_proper
                and not attempt.prompt.after
            ):
                writers.setdefault(frozenset(attempt.files), attempt.prompt)
        return list(writers.values())[:2]

    def _sequels(self) -> Iterator[Prompt]:
        """What one prompt wrote may be the data that another lacked."""
        proper = [it for it in self.attempts if it.prompt.is_proper and it.prompt.reply == self._reply]
        readers = [it.prompt for it in proper if it.lacks_data]
        readers += [it.prompt for it in proper if it.is_accepted and not it.files]
        for number, writer in enumerate(self._writers()):
            yield writer._replace(name=f"{writer.name}, twice", after=writer, sample=None)
            for reader in readers[: _MOST_SEQUELS if number == 0 else 2]:
                yield reader._replace(name=f"{writer.name}, then {reader.name}", after=writer, sample=None)

    def _awkward(self) -> Iterator[Prompt]:
        for writer in self._writers() if self.form == "JSON" else ():
            known = (self.fields.all[keys] for keys in writer.values if keys in self.fields.all)
            texts = [
                it
                for it in known
                if isinstance(writer.values[it.keys], str) and not (it.values or names_data(it))
            ]
            for field in texts[:3]:
                prompt = self._prompt(
                    f"{field.name} of several lines", {**writer.values, field.keys: AWKWARD}, field
                )
                yield prompt._replace(after=writer)


def _is_telling(value: object) -> bool:
    return isinstance(value, str) and value not in (PROSE, "sample")


def _unknown(field: Field) -> object:
    return 987654 if field.type == "number" else UNKNOWN


def _key(prompt: Prompt) -> object:
    return prompt.texts, prompt.reply
