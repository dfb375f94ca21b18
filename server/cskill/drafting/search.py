"""Tries prompts in the order of their worth, each step building on what the earlier ones found."""

import json
import re
from collections.abc import Iterable, Iterator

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
_PATH = re.compile(r"[\w.-]*(?:/[\w.-]+)+|[\w-]+\.[a-z]{1,4}\b")
_EMPTY = Prompt("an empty prompt", "", is_proper=False)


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

    async def run(self, plain_texts: list[str]) -> None:
        """`plain_texts` are prompts for a skill that has no fields."""
        await self._try([*sample_prompts(self.promised)][:_MOST_SAMPLES])
        if self.fields.all:
            await self._choose_form()
            await self._choose_reply()
            await self._try_fields()
        else:
            await self._try(
                Prompt(short(f"prompt {it}") if it != PROSE else "plain text", it) for it in plain_texts
            )
            await self._choose_reply()
        await self._try(self._with_real_paths())
        await self._try(self._improper())
        await self._try(self._sequels())
        await self._try(self._awkward())
        for attempt in [it for it in self.attempts if it.prompt.is_proper and it.prompt.field and it.refusal]:
            await self._mend(attempt)

    def _prompt(
        self, name: str, values: Values, field: Field | None = None, form: Form | None = None
    ) -> Prompt:
        text = written(self.fields.nested(values), form or self.form, self.promised)
        return Prompt(name or self._title(values), text, values, field=field, reply=self._reply)

    def _title(self, values: Values) -> str:
        chosen = [it.keys for it in self.fields.choices() if it.keys in values]
        told = chosen[:1] or [keys for keys in values if names_data(self.fields.all[keys])][:1]
        if told:
            return short(f"{told[0][-1]} {values[told[0]]}")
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
        if len(self._forms) > 1:
            for form in self._forms:
                name = "all fields as JSON" if form == "JSON" else "all fields"
                for attempt in await self._try([self._prompt(name, self.fields.usual(), form=form)]):
                    self.by_form[form] = attempt
            self.form = max(self.by_form, key=lambda form: self.by_form[form].merit, default=self.form)

    async def _choose_reply(self) -> None:
        """Code that wants JSON of a model usually shows it a sample."""
        if self.fields.all:
            await self._try([self._prompt("", self.fields.required())])
        first = max((it for it in self.attempts if it.asked_model), key=lambda it: it.merit, default=None)
        if first is None:
            return
        asked = "\n".join(call.asked or "" for call in first.outcome.calls).replace(first.prompt.text, "")
        shown = next((it for it in json_values(asked) if isinstance(it, dict) and it), None)
        keys = dict.fromkeys(re.findall(r'"(\w+)"\s*:', asked), PLACEHOLDER)
        replies: dict[str, ScriptedReply] = {
            "the model replies with JSON": json.dumps(shown or keys, ensure_ascii=False),
            "the model replies with nothing": "",
            "the model fails": FailedReply("A placeholder for the model's failure."),
        }
        tried = await self._try(
            first.prompt._replace(name=name, reply=it, sample=None) for name, it in replies.items()
        )
        self._reply = max([first, *tried[:1]], key=lambda it: it.merit).prompt.reply

    async def _try_fields(self) -> None:
        fields = self.fields
        for attempt in await self._try([self._prompt("", fields.required())]):
            await self._mend(attempt)
        required, usual = fields.required(), fields.usual()
        choices = [(field, it.text) for field in fields.all.values() for it in field.values]

        def choosing(values: Values, field: Field, value: str) -> Prompt:
            return self._prompt(f"{field.name} {value}", fields.added(values, field, value), field)

        await self._try(choosing(required, *it) for it in choices)
        refused = [it for it in choices if not (tried := self.attempt_adding(*it)) or tried.refusal]
        await self._try([*(choosing(usual, *it) for it in refused), self._prompt("all fields", usual)])
        optional = [it for it in fields.all.values() if it.keys not in required]
        await self._try(
            self._prompt(f"with {'.'.join(it.keys)}", fields.added(required, it), it) for it in optional
        )
        # A field that does nothing alone may need the others.
        best = max((it for it in self.attempts if it.prompt.values), key=lambda it: it.merit, default=None)
        alone = self._attempt_with(required)
        for field in optional if best and alone else ():
            added = self._attempt_with(fields.added(required, field))
            if best and alone and added and added.lines == alone.lines and not best.prompt.sample:
                name = f"{best.prompt.name} and {'.'.join(field.keys)}"
                await self._try([self._prompt(name, fields.added({**best.prompt.values}, field), field)])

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
                {**attempt.prompt.values} | {keys: it}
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
        prompts = [_EMPTY]
        for field in fields.all.values():
            if field.values or (field.keys in required and names_data(field)):
                value = 987654 if field.type == "number" else UNKNOWN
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
        proper = [it for it in self.attempts if it.prompt.is_proper and not it.files]
        readers = [
            it.prompt
            for it in sorted(proper, key=lambda it: not it.lacks_data)
            if it.lacks_data or it.is_accepted
        ]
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
                    f"{field.name} of several lines", {**writer.values} | {field.keys: AWKWARD}, field
                )
                yield prompt._replace(after=writer)


def _key(prompt: Prompt) -> object:
    return prompt.texts, prompt.reply
