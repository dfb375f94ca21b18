"""Puts together what the lists and the samples of an Input Format say."""

import re
from collections.abc import Iterator, Sequence

from cskill import contract
from cskill.base.json_keys import Keys, json_words
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.strict_json import parse_json
from cskill.skills.descriptor import Descriptor
from cskill.skills.input_format.blocks import Block, blocks_of
from cskill.skills.input_format.descriptions import IGNORED
from cskill.skills.input_format.listed_fields import OF_A_PART, listed_fields
from cskill.skills.input_format.model import Field, FieldType, InputFormat, Sample, Written
from cskill.skills.input_format.samples import samples_in

_MAX_SIZE = 20_000
"""Beyond this many characters the text is data, and reading it would slow every keystroke."""
_JSON_OFFER = lazy_pattern(
    r"(?i)```json"
    r"|\b(?:or|as|in|accepts?|takes?|expects?|send|pass|contains?|is|be|either)(?: an?| valid)* `?JSON\b"
    r"|(?<![\w.-])JSON[ -](?:object|string|payload|array|encoded|with|format|input)|^[\s*-]*JSON\b"
)
_NOT_OF_THE_PROMPT = lazy_pattern(
    r"(?i)\b(no|not|never|without|returns?|outputs?|files?|responses?|results?)\b"
)
_OF_SOMETHING_ELSE = lazy_pattern(
    r"(?i)(?:^|\. )\W*(?:(?:the|example|sample|expected|it|this) )*(?:skill )?"
    r"(returns?|outputs?|responses?|results?|gives|produces|prints"
    r"|invalid|wrong|bad|do not|don't|never|not)\b[^.]*$"
)
_ALTERNATIVES = lazy_pattern(r""""?\??\s*:\s*"[\w-]+"(?:\s*\|\s*"[\w-]+")+""")
_MENTION = lazy_pattern(r"(?<![\w$-])[\w$-]++(?:(?=(?:(?:\[\])?\.[\w$-]++)*+`)(?P<quoted>)|(?=\s?[:=]))")
_KEY_VALUE = lazy_pattern(r"(?i)\bkey[ /-]value\b|\b(key|name|param\w*) ?[:=] ?<?value\b")
_BY_POSITION = lazy_pattern(
    r"(?i)\b(first|second|third|last) (token|word|part|line|argument)\b|\bpositional\b"
)


def read_input_format(descriptor: Descriptor) -> InputFormat:
    lines = descriptor.lines_of(contract.INPUT_FORMAT)
    lines = [line for line in lines if line.end - lines[0].offset <= _MAX_SIZE]
    blocks = [
        it for it in blocks_of(lines) if it.kind == "prose" or not _OF_SOMETHING_ELSE.search(it.lead_in)
    ]
    listed, others = listed_fields(blocks)
    fields: dict[Keys, Field] = {}
    for field in listed:
        _add(fields, field)
    samples = []
    for block in others:
        before = block.lead_in if block.kind != "prose" else block.text.partition("{")[0]
        for sample in samples_in(block, bool(listed)):
            if _is_schema(sample):
                _add_properties(fields, sample)
            elif not sample.is_json or _add_keys(fields, sample, not OF_A_PART.search(before)):
                samples.append(sample)
    offers = [
        Written(offer[0], line.offset + offer.start())
        for line in lines
        if (offer := _JSON_OFFER.search(line.text)) and not _NOT_OF_THE_PROMPT.search(line.text)
    ]
    is_json = any(sample.is_json for sample in samples) or any(
        block.kind != "fence" and re.search(r"(?i)(?<!not )(?<!no )(?<![\w.-])JSON\b", block.text)
        for block in others
    )
    return InputFormat(
        tuple(_with_mentions(list(fields.values()), blocks)),
        tuple(samples),
        next(iter(offers), None),
        is_json,
    )


def _add(fields: dict[Keys, Field], field: Field) -> None:
    first = fields.get(field.keys)
    fields[field.keys] = first._replace(places=(*first.places, *field.places)) if first else field


def _add_keys(fields: dict[Keys, Field], sample: Sample, seems_whole: bool) -> bool:
    """False if the sample shows a part of a prompt, not a whole one."""
    words = [word for word in json_words(sample.text) if word.is_key and len(word.within) < 4]
    names = {word.text for word in words if not word.within}
    is_known = any(keys[0] in names for keys in fields)
    if not is_known and (not seems_whole or any(keys[-1] in names for keys in fields)):
        return False
    is_certain = is_known or not fields
    value = parse_json(sample.text) if sample.is_complete else None
    for word in words:
        keys = (*word.within, word.text)
        if word.text and re.fullmatch(r"[\w$-]+", word.text) and (not word.within or word.within in fields):
            given = list(_values_at(value, keys))
            kind, is_list = _type_of(given[0]) if given else (None, False)
            field = Field(
                keys,
                (sample.offset + word.offset,),
                "",
                kind,
                is_list,
                is_certain=is_certain and not word.within,
            )
            _add(fields, field)
            values = fields[keys].values or _alternatives(sample, word.offset + len(word.text))
            fields[keys] = fields[keys]._replace(samples=(*fields[keys].samples, *given[:1]), values=values)
    return True


def _alternatives(sample: Sample, key_end: int) -> tuple[Written, ...]:
    """The values in `"order": "up" | "down"`."""
    found = _ALTERNATIVES.match(sample.text, key_end)
    words = re.finditer(r"[\w-]+", found[0]) if found else ()
    return tuple(Written(word[0], sample.offset + key_end + word.start()) for word in words)


def _is_schema(sample: Sample) -> bool:
    return sample.is_json and bool(re.search(r"""(?s)(?=.*"type":\s*"object").*"properties":""", sample.text))


def _add_properties(fields: dict[Keys, Field], schema: Sample) -> None:
    """Of a JSON Schema, only the names."""
    words = list(json_words(schema.text))
    named = [word for word in words if word.is_key and word.within == ("properties",)]
    for word in (*named, *(word for word in words if word.within == ("required",))):
        _add(fields, Field((word.text,), (schema.offset + word.offset,)))


def _values_at(value: object, keys: Keys) -> Iterator[object]:
    if not keys:
        yield value
    elif isinstance(value, list):
        yield from (found for item in value for found in _values_at(item, keys))
    elif isinstance(value, dict) and keys[0] in value:
        yield from _values_at(value[keys[0]], keys[1:])


def _type_of(value: object) -> tuple[FieldType | None, bool]:
    kinds: dict[type, FieldType] = {
        str: "string",
        int: "number",
        float: "number",
        bool: "boolean",
        dict: "object",
    }
    item = next(iter(value), None) if isinstance(value, list) else value
    return kinds.get(type(item)), isinstance(value, list)


def _with_mentions(fields: Sequence[Field], blocks: Sequence[Block]) -> Iterator[Field]:
    """Adds what the rest of the text says of each field."""
    whole = "\n".join(block.text for block in blocks)
    all_are_keyed = bool(_KEY_VALUE.search(whole))
    by_position = " ".join(block.text for block in blocks if _BY_POSITION.search(block.text))
    own_places = {place for field in fields for place in field.places}
    mentions: dict[str, list[tuple[int, bool, Block]]] = {}
    for block in blocks:
        for it in _MENTION.finditer(block.text):
            is_marked = it["quoted"] is None or re.search(
                r"`(?:[\w$-]+(?:\[\])?\.)*$", block.text[max(0, it.start() - 80) : it.start()]
            )
            if is_marked and block.offset + it.start() not in own_places:
                mentions.setdefault(it[0], []).append(
                    (block.offset + it.start(), it["quoted"] is None, block)
                )
    names = [field.name for field in fields]
    values = {value.offset for field in fields for value in field.values}
    for field in fields:
        found = [it for it in mentions.get(field.name, ()) if it[0] not in values]
        is_placed = bool(by_position) and field.is_required is not False and len(field.keys) == 1
        yield field._replace(
            places=(*field.places, *(at for at, _, _ in found if names.count(field.name) == 1)),
            is_ignored=field.is_ignored or any(_says_ignored(block, at) for at, _, block in found),
            is_keyed=any(has_colon for _, has_colon, _ in found) or (all_are_keyed and not is_placed),
        )


def _says_ignored(block: Block, offset: int) -> bool:
    """Whether the sentence at this place does."""
    at = offset - block.offset
    sentence = block.text[:at].rpartition(". ")[2] + block.text[at:].partition(". ")[0]
    return block.kind != "fence" and bool(IGNORED.search(sentence))
