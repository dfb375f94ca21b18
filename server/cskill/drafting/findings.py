"""The promises of Input Format that a skill did not keep.

A failure counts only if neither missing data, nor the host, nor the placeholder reply can be its cause.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.nested import texts_in
from cskill.base.text import has_word
from cskill.drafting.attempts import Attempt
from cskill.drafting.prompts import Prompt
from cskill.drafting.search import UNKNOWN, Search
from cskill.drafting.values import AWKWARD, names_data
from cskill.skills.input_format.model import Field

_CONDITION = lazy_pattern(r"(?i)\b(when|if|unless|for|only|required|mandatory|needed|either|or)\b")
_OF_THE_FORM = lazy_pattern(
    r"(?i)\b(unknown|unsupported|unrecogni[sz]ed|invalid|not (supported|implemented|valid)|required|requires"
    r"|missing|must|expect(s|ed)|usage|sorry|understand)\b"
)
_FAILED_LOOK_UP = lazy_pattern(r"of (undefined|null)|NoneType|KeyError|IndexError")
_UNDEFINED_NAME = lazy_pattern(r"^(ReferenceError|NameError|UnboundLocalError)|^[\w$]+ is not defined$")
_MANGLED = lazy_pattern(r"Ada pays (?![^\n]*(?:\$|%24))[\s\S]{3,}? more")


class Finding(NamedTuple):
    attempt: Attempt
    message: str
    offset: int | None
    """In the descriptor. None for Input Format as a whole."""
    shows_in: Callable[[Prompt], bool] = lambda prompt: False
    """Whether another prompt meets the same fault."""
    is_refusal: bool = True

    def explains(self, attempt: Attempt) -> bool:
        is_alike = self.is_refusal and attempt.refusal is not None and attempt.refusal == self.attempt.refusal
        prompts = filter(None, (attempt.prompt, attempt.prompt.after))
        return is_alike or any(it is self.attempt.prompt or self.shows_in(it) for it in prompts)


def find_broken_promises(search: Search) -> list[Finding]:
    """Each fault once."""
    found = [*_refused_values(search), *_idle_values(search), *_ignored_fields(search)]
    for find in (
        _no_result,
        _empty_samples,
        _needed_options,
        _refused_samples,
        _refused_json,
        _slips,
        _mangled_texts,
    ):
        for finding in find(search):
            if not any(it.explains(finding.attempt) for it in found):
                found.append(finding)
    return found


def _faults(search: Search) -> list[Attempt]:
    """A text that only reads like a refusal comes by the same lines as a result does."""
    of_results = {it.lines for it in search.attempts if it.is_accepted}
    return [
        it for it in search.attempts if it.is_own_fault and (it.outcome.error or it.lines not in of_results)
    ]


def _offset(prompt: Prompt) -> int | None:
    field = prompt.field
    if prompt.sample or field is None:
        return prompt.sample.offset if prompt.sample else None
    listed = [it.offset for it in field.values if it.text == prompt.values.get(field.keys)]
    return next(iter([*listed, *field.places]), None)


def _refused_values(search: Search) -> Iterator[Finding]:
    for field in search.fields.all.values():
        tried = {it: attempt for it in field.values if (attempt := search.attempt_adding(field, it.text))}
        unlisted = search.attempt_adding(field, UNKNOWN)
        # A skill may turn to the model with what it does not know. It must not do so with every value.
        needs_model = all(it.asked_model for it in tried.values())
        refused = [
            (value, attempt)
            for value, attempt in tried.items()
            if _is_called_unknown(attempt, value.text)
            or (unlisted and not needs_model and _fares_as_unlisted(attempt, value.text, unlisted))
        ]
        for (value, offset), attempt in refused if len(refused) < len(tried) else ():
            gives_it = partial(_gives, field, value)
            if not any(it.is_accepted and gives_it(it.prompt) for it in search.attempts):
                message = f"`{value}` is listed for `{field.name}`, but it is refused: {attempt.said}"
                yield Finding(attempt, message, offset, gives_it)


def _idle_values(search: Search) -> Iterator[Finding]:
    """One that gives nothing, by the same lines as a value that is not listed."""
    for field in search.fields.all.values():
        unlisted = search.attempt_adding(field, UNKNOWN)
        tried = [(it, attempt) for it in field.values if (attempt := search.attempt_adding(field, it.text))]
        if unlisted and any(it.is_accepted and not it.gives_nothing for _, it in tried):
            for (value, offset), attempt in tried:
                if attempt.gives_nothing and unlisted.gives_nothing and attempt.lines == unlisted.lines:
                    message = f"`{value}` is listed for `{field.name}`, but the skill returns nothing."
                    yield Finding(attempt, message, offset, partial(_gives, field, value), is_refusal=False)


def _is_called_unknown(attempt: Attempt, value: str) -> bool:
    words = r"(?i:unknown|unsupported|unrecogni[sz]ed|invalid)(?: \w+){1,2}\W+"
    pattern = (
        rf"{words}{re.escape(value)}\b(?! \w)|\b{re.escape(value)}\W* is not (yet )?(supported|implemented)"
        r"|(?i:not (yet )?implemented)|\bTODO\b"
    )
    return attempt.is_own_fault and bool(re.search(pattern, attempt.said))


def _fares_as_unlisted(attempt: Attempt, value: str, unlisted: Attempt) -> bool:
    if attempt.refusal is None or unlisted.refusal is None or attempt.lacks_its_host or attempt.lacks_data:
        return False
    is_told_the_same = attempt.refusal.lower() == unlisted.refusal.replace(UNKNOWN, value).lower()
    return is_told_the_same and attempt.lines == unlisted.lines


def _gives(field: Field, value: str, prompt: Prompt) -> bool:
    if prompt.values:
        return prompt.values.get(field.keys) in (value, [value])
    return value in prompt.text.split()[:2]


def _ignored_fields(search: Search) -> Iterator[Finding]:
    """A run alone cannot show this, as a field may matter only with other data, or to another operation."""
    bare = search.attempt_adding()
    for field in search.fields.unread:
        added = search.attempt_adding(field)
        if bare and added and added.fares_as(bare) and not added.lacks_its_host:
            message = f"`{'.'.join(field.keys)}` changes nothing, and the code never reads it."
            yield Finding(added, message, field.places[0], partial(_has, field), is_refusal=False)


def _has(field: Field, prompt: Prompt) -> bool:
    if prompt.values:
        return any(keys[: len(field.keys)] == field.keys for keys in prompt.values)
    return re.search(rf"\b{re.escape(field.name)} ?[:=]", prompt.text) is not None


def _no_result(search: Search) -> Iterator[Finding]:
    for attempt in _faults(search):
        if attempt.prompt.is_proper and attempt.phase == "result":
            yield Finding(
                attempt, f"The runtime fails on the result. {attempt.said}", _offset(attempt.prompt)
            )


def _empty_samples(search: Search) -> Iterator[Finding]:
    """A skill that looks something up may rightly find nothing."""
    for attempt in search.attempts:
        sample = attempt.prompt.sample
        if sample and attempt.gives_nothing and not search.may_use_data:
            yield Finding(attempt, "This sample returns nothing.", sample.offset, is_refusal=False)


def _ids(search: Search, prompt: Prompt) -> list[str]:
    named = [prompt.values.get(it.keys) for it in search.promised.fields if names_data(it)]
    named += [] if prompt.values else re.findall(r"\S*[\d/.]\S*", prompt.text)
    return [*texts_in(named), *(str(it) for it in named if isinstance(it, int))]


def _needed_options(search: Search) -> Iterator[Finding]:
    """The required fields are refused, and just one optional field mends that."""
    bare = search.attempt_adding()
    if bare is None or not bare.is_own_fault:
        return
    # What only some operations need is optional for the skill.
    others = [search.attempt_adding(it, value.text) for it in search.fields.choices() for value in it.values]
    cures = [
        (field, added)
        for field in search.fields.members()
        if (added := search.attempt_adding(field)) and added.refusal != bare.refusal
    ]
    if len(cures) == 1 and all(it and it.refusal == bare.refusal for it in others):
        [(field, added)] = cures
        is_plain = "optional" in field.description.lower() and not _CONDITION.search(field.description)
        if is_plain and added.is_accepted and (bare.has_slipped or has_word(bare.said, field.name)):
            message = f"`{field.name}` is optional, but a prompt without it fails: {bare.said}"
            yield Finding(bare, message, field.places[0])


def _refused_samples(search: Search) -> Iterator[Finding]:
    for attempt in _faults(search):
        prompt, said = attempt.prompt, attempt.said
        if prompt.sample is None or not (attempt.has_slipped or _OF_THE_FORM.search(said)):
            continue
        # An id that the fixtures lack explains a refusal that quotes it, and a look-up that fails.
        ids = _ids(search, prompt) if search.may_use_data else []
        if not any(has_word(said, it) or _FAILED_LOOK_UP.search(said) for it in ids):
            verdict = "crashes the skill" if attempt.has_slipped else "is refused"
            yield Finding(attempt, f"This sample {verdict}: {said}", prompt.sample.offset)


def _refused_json(search: Search) -> Iterator[Finding]:
    promised, as_json = search.promised, search.by_form.get("JSON")
    # The offer may be about one field's value.
    is_of_prompt = not any(it.type == "object" or "JSON" in it.description for it in promised.fields)
    works_as_text = any(it.is_accepted for it in search.by_form.values())
    if promised.json_offer and is_of_prompt and works_as_text and as_json and as_json.is_own_fault:
        message = f"JSON is offered, but it is refused where the same fields work as text: {as_json.said}"
        yield Finding(as_json, message, promised.json_offer.offset)


def _slips(search: Search) -> Iterator[Finding]:
    for attempt in search.attempts:
        prompt = attempt.prompt
        if _UNDEFINED_NAME.search(attempt.said) and not attempt.needs_setup:
            yield Finding(attempt, f"The skill crashes: {attempt.said}", _offset(prompt))
    for field in search.fields.all.values():
        for value, offset in field.values:
            gives_it = partial(_gives, field, value)
            tried = [it for it in search.attempts if it.prompt.is_proper and gives_it(it.prompt)]
            # A value of ours may have the wrong shape, or name what is not there.
            given = [search.fields.all.get(keys) for it in tried for keys in it.prompt.values]
            is_sure = all(
                it and (it.values or it.type not in (None, "object")) and not names_data(it) for it in given
            )
            if tried and is_sure and all(it.has_slipped and it.is_own_fault for it in tried):
                message = f"`{value}` is listed for `{field.name}`, but the skill crashes: {tried[0].said}"
                yield Finding(tried[0], message, offset, gives_it)


def _mangled_texts(search: Search) -> Iterator[Finding]:
    for attempt in search.attempts:
        field, written = attempt.prompt.field, texts_in([*attempt.files.values()])
        if field and attempt.prompt.values.get(field.keys) == AWKWARD and any(map(_MANGLED.search, written)):
            message = f"`$&` in `{field.name}` is written to the file as other text."
            yield Finding(attempt, message, _offset(attempt.prompt))
