"""The promises of Input Format that a skill did not keep.

A failure counts only if neither missing data, nor the host, nor the placeholder reply can be its cause.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cskill.base.nested import texts_in
from cskill.base.text import has_word
from cskill.drafting.attempts import Attempt
from cskill.drafting.prompts import Prompt, short
from cskill.drafting.search import UNKNOWN, Search
from cskill.drafting.values import AWKWARD, Fields, names_data
from cskill.skills.input_format.model import Field, InputFormat

_LONGEST_QUOTE = 160
_CONDITION = re.compile(r"(?i)\b(when|if|unless|for|only|required|mandatory|needed|either|or)\b")
_OF_THE_FORM = re.compile(
    r"(?i)\b(unknown|unsupported|unrecogni[sz]ed|invalid|not (supported|implemented|valid)|required|requires"
    r"|missing|must|expect(s|ed)|usage)\b"
)
_MANGLED = re.compile(r"Ada pays (?![^\n]*(?:\$|%24))[\s\S]{3,}? more")


class Finding(NamedTuple):
    attempt: Attempt
    message: str
    offset: int | None
    """In the descriptor. None for Input Format as a whole."""
    shows_in: Callable[[Prompt], bool] = lambda prompt: False
    """The other prompts that must not become examples."""

    def rules_out(self, attempt: Attempt) -> bool:
        is_alike = attempt.refusal is not None and attempt.refusal == self.attempt.refusal
        prompts = filter(None, (attempt.prompt, attempt.prompt.after))
        return is_alike or any(it is self.attempt.prompt or self.shows_in(it) for it in prompts)


def find_broken_promises(
    search: Search, promised: InputFormat, fields: Fields, is_read: Callable[[Field], bool]
) -> list[Finding]:
    telling = [it for it in search.attempts if not (it.asked_model or it.lacks_its_host or it.lacks_data)]
    found = [
        *_refused_values(search, telling, fields),
        *_no_result(telling),
        *_needed_options(search, telling, fields),
        *_refused_samples(telling, promised),
        *_refused_json(search, telling, promised),
        *_slips(telling, fields),
        *_mangled_texts(telling),
        *_ignored_fields(search, fields, is_read),
    ]
    distinct: list[Finding] = []
    for finding in found:
        is_of_value = bool(finding.attempt.prompt.field and finding.attempt.prompt.field.values)
        is_known = any(it.rules_out(finding.attempt) for it in distinct)
        if not is_known or (
            is_of_value
            and all(it.attempt is not finding.attempt for it in distinct)
            and _is_apart(finding, distinct)
        ):
            distinct.append(finding)
    return distinct


def _is_apart(finding: Finding, others: list[Finding]) -> bool:
    return not any(it.shows_in(finding.attempt.prompt) for it in others)


def _said(attempt: Attempt) -> str:
    error = attempt.outcome.error
    return short(error.headline if error else attempt.refusal or "", _LONGEST_QUOTE)


def _offset(prompt: Prompt) -> int | None:
    if prompt.sample:
        return prompt.sample.offset
    field = prompt.field
    listed = (it.offset for it in field.values if it.text == prompt.values.get(field.keys)) if field else ()
    return next(iter([*listed, *(field.places if field else ())]), None)


def _refused_values(search: Search, telling: list[Attempt], fields: Fields) -> Iterator[Finding]:
    """A listed value fares just as one that is not listed, while another listed value gets further."""
    for field in fields.all.values():
        unlisted = (
            search.attempt_with(fields.added(fields.required(), field, UNKNOWN)) if field.values else None
        )
        if unlisted is None or unlisted.is_accepted:
            continue
        by_value = {
            it.text: search.attempt_with(fields.added(fields.required(), field, it.text))
            for it in field.values
        }
        refused = {
            value: attempt
            for value, attempt in by_value.items()
            if attempt and attempt in telling and _is_as_unknown(attempt, value, unlisted)
        }
        for value in refused if len(refused) < len(by_value) else ():
            if not any(
                it.is_accepted and it.prompt.values.get(field.keys) == value for it in search.attempts
            ):
                yield _refused_value(refused[value], field, value)


def _is_as_unknown(attempt: Attempt, value: str, unlisted: Attempt) -> bool:
    expected = (unlisted.refusal or "").replace(UNKNOWN, value).lower()
    return (attempt.refusal or "").lower() == expected and attempt.lines == unlisted.lines


def _refused_value(attempt: Attempt, field: Field, value: str) -> Finding:
    def shows_in(prompt: Prompt) -> bool:
        given = prompt.values.get(field.keys)
        return given in (value, [value]) if prompt.values else prompt.text.split()[:1] == [value]

    offset = next(it.offset for it in field.values if it.text == value)
    return Finding(
        attempt,
        f"`{value}` is listed for `{field.name}`, but it is refused: {_said(attempt)}",
        offset,
        shows_in,
    )


def _no_result(telling: list[Attempt]) -> Iterator[Finding]:
    failed = [it for it in telling if it.outcome.error and it.outcome.error.phase == "result"]
    for attempt in [it for it in failed if it.prompt.is_proper][:1]:
        yield Finding(
            attempt,
            f"The runtime fails on the result of this prompt. {_said(attempt)}",
            _offset(attempt.prompt),
        )


def _needed_options(search: Search, telling: list[Attempt], fields: Fields) -> Iterator[Finding]:
    """The required fields are refused, and just one optional field mends that."""
    required = fields.required()
    bare = search.attempt_with(required)
    if bare is None or bare not in telling or bare.is_accepted:
        return
    # What one operation needs is optional for the skill.
    choices = [it for it in fields.members() if it.values and it.keys in required]
    if any(
        (it := search.attempt_with(required | {field.keys: value.text})) is None or it.refusal != bare.refusal
        for field in choices
        for value in field.values
    ):
        return
    optional = [it for it in fields.members() if it.is_required is False]
    cures = [
        it
        for it in optional
        if (added := search.attempt_with(fields.added(required, it))) and added.refusal != bare.refusal
    ]
    for field in cures if len(cures) == 1 else ():
        is_plain = "optional" in field.description.lower() and not _CONDITION.search(field.description)
        added = search.attempt_with(fields.added(required, field))
        if (
            is_plain
            and added
            and added.is_accepted
            and (bare.has_slipped or has_word(bare.refusal or "", field.name))
        ):
            yield Finding(
                bare,
                f"`{field.name}` is optional, but a prompt without it fails: {_said(bare)}",
                field.places[0],
            )


def _refused_samples(telling: list[Attempt], promised: InputFormat) -> Iterator[Finding]:
    for attempt in telling:
        prompt, refusal = attempt.prompt, attempt.refusal
        if prompt.sample and refusal and (attempt.has_slipped or _OF_THE_FORM.search(refusal)):
            named = [prompt.values.get(it.keys) for it in promised.fields if names_data(it)]
            named += [] if prompt.values else re.findall(r"\S*[\d/.]\S*", prompt.text)
            ids = [*texts_in(named), *(str(it) for it in named if isinstance(it, int))]
            # An id that the fixtures lack explains a refusal that quotes it, and any look-up that slips.
            if not any(
                has_word(refusal, it) or re.search("of (undefined|null)|NoneType|KeyError", _said(attempt))
                for it in ids
            ):
                yield Finding(attempt, f"This sample is refused: {_said(attempt)}", prompt.sample.offset)


def _refused_json(search: Search, telling: list[Attempt], promised: InputFormat) -> Iterator[Finding]:
    as_json = search.by_form.get("JSON")
    is_offered = (
        promised.is_json
        and promised.json_offer
        and not any(it.type == "object" or "JSON" in it.description for it in promised.fields)
    )
    if is_offered and promised.json_offer and as_json and as_json in telling and as_json.refusal:
        if any(it.is_accepted for it in search.by_form.values()):
            message = (
                f"JSON is offered, but it is refused where the same fields as text work: {_said(as_json)}"
            )
            yield Finding(as_json, message, promised.json_offer.offset)


def _slips(telling: list[Attempt], fields: Fields) -> Iterator[Finding]:
    """A made-up value may have the wrong shape, but none explains a name that is not defined."""
    for attempt in telling:
        prompt, error = attempt.prompt, attempt.outcome.error
        is_undefined = error is not None and error.name in (
            "ReferenceError",
            "NameError",
            "UnboundLocalError",
        )
        if is_undefined or re.search(r"^[\w$]+ is not defined$", attempt.refusal or ""):
            yield Finding(attempt, f"The skill crashes on this prompt: {_said(attempt)}", _offset(prompt))
        elif (
            attempt.has_slipped
            and prompt.is_proper
            and prompt.field
            and prompt.field.values
            and not prompt.after
        ):
            same = [it for it in telling if it.prompt.name == prompt.name]
            is_shaped = all(
                fields.all[keys].type in ("string", "number", "boolean")
                and not names_data(fields.all[keys])
                or fields.all[keys].values
                for keys in prompt.values
            )
            if is_shaped and attempt is same[-1] and all(it.has_slipped for it in same):
                yield Finding(
                    attempt, f"The skill crashes on a listed value: {_said(attempt)}", _offset(prompt)
                )


def _mangled_texts(telling: list[Attempt]) -> Iterator[Finding]:
    for attempt in telling:
        field = attempt.prompt.field
        if field and attempt.prompt.values.get(field.keys) == AWKWARD:
            if any(map(_MANGLED.search, texts_in([*attempt.files.values()]))):
                message = f"`$&` in `{field.name}` is written to the file as other text."
                yield Finding(attempt, message, _offset(attempt.prompt))


def _ignored_fields(search: Search, fields: Fields, is_read: Callable[[Field], bool]) -> Iterator[Finding]:
    """A run alone cannot show this, as a field may matter only with other data."""
    bare = search.attempt_with(fields.required())
    for field in fields.members() if bare and bare.is_accepted else ():
        added = search.attempt_with(fields.added(fields.required(), field))
        if bare and added and added is not bare and field.places and field.is_certain and not is_read(field):
            if _effects(added) == _effects(bare):
                message = f"`{field.name}` changes nothing, and the code never reads it."
                yield Finding(
                    added,
                    message,
                    field.places[0],
                    lambda it, name=field.name: any(keys[0] == name for keys in it.values),
                )


def _effects(attempt: Attempt) -> object:
    return attempt.outcome.result, attempt.files, attempt.lines, [it.prompt for it in attempt.outcome.calls]
