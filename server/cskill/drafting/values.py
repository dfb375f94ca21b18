"""What to put in each field of a prompt."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cskill.base.json_keys import Keys
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.strict_json import parse_json
from cskill.drafting.data import GENERAL, Datum, fitting, words_of
from cskill.languages.loading import Use
from cskill.skills.input_format.model import Field, InputFormat

Values = dict[Keys, Any]
"""By the keys of each field that has no members. For a list, its items or its one item."""

PROSE = "A sample text"
AWKWARD = "Ada pays $& more\nSecond line"
"""`String.replace` reads `$&` as the text that it replaces."""
_MOST_OF_DATA = 4
_BY_WORD: dict[str, object] = {
    **dict.fromkeys(("email", "mail"), "ada@example.com"),
    **dict.fromkeys(("url", "uri", "link", "endpoint"), "https://example.invalid/"),
    **dict.fromkeys(("date", "day", "since", "until"), "2026-01-15"),
    **dict.fromkeys(("time", "timestamp", "at"), "2026-01-15T09:30:00Z"),
    **dict.fromkeys(("path", "file", "filename", "destination"), "sample.txt"),
    **dict.fromkeys(("name", "key", "dir", "directory", "folder", "pattern"), "sample"),
    **dict.fromkeys(("limit", "count", "quantity", "amount", "price", "size", "offset", "max", "min"), 2),
    "id": "1",
    "index": 1,
    "timeout": 5000,
    "phone": "+1 555 0100",
}
_NUMBERS = (5, 2, 7, 3)
_OF_A_PLACE = frozenset(("index", "limit", "page", "offset", "position", "number", "max", "depth"))
_SOUGHT = frozenset(("query", "search", "find", "term", "keyword", "pattern", "old"))
_FLAG = lazy_pattern(r"(?:is|has|include|with|use|force|all|enabled?|dry|verbose|recursive)(?![a-z])")


def names_data(field: Field) -> bool:
    """Whether its value refers to something that must exist."""
    return not field.values and not GENERAL.isdisjoint(words_of(field.name)[-1:])


def quoted_words(text: str) -> list[str]:
    return re.findall(r"""[`"'](\w[\w./*-]*)[`"']""", text)


class Fields:
    """Those that Input Format names, and those that only the code reads."""

    def __init__(self, promised: InputFormat, data: list[Datum], subject: str) -> None:
        self._promised, self._data, self._subject = promised, data, subject
        self.all = {it.keys: it for it in promised.fields if not it.is_ignored}
        self.unread: list[Field] = []
        """Those that are documented and never read. Only a prompt that is about one has it."""
        self.are_parsed = False
        self.chosen: Values = {}
        """What has worked better than a field's first option."""
        for sample in (it for it in promised.samples if it.is_json and it.is_complete):
            # A sample is surer than the prose.
            for name, value in parse_json(sample.text).items():
                if field := self.all.get((name,)):
                    self.all[name,] = field._replace(is_list=isinstance(value, list))

    def follow_code(self, reads: Mapping[Use, bool], unread: Mapping[Field, Use | None]) -> None:
        """`reads` tells whether each is needed, and `unread` which read seems to stand for each field."""
        self.are_parsed = bool(reads)
        for field, meant in unread.items():
            if field.keys in self.all:
                self.all[field.keys] = self.all[field.keys]._replace(is_required=False)
                self.unread.append(self.all[field.keys])
            if meant:
                self.all.setdefault(meant.keys, field._replace(keys=meant.keys, places=()))
        for use, is_needed in sorted(reads.items(), key=lambda it: len(it[0].keys)):
            holder = self.all.get(use.within)
            has_holder = not use.within or (holder and holder.type in (None, "object") and not holder.values)
            if has_holder and use.name != "length" and not use.called and not self._promised.field(use.keys):
                is_plain = not use.has_alternative and not self._promised.members(use.within)
                self.all.setdefault(
                    use.keys, Field(use.keys, (), is_required=None if is_needed or is_plain else False)
                )

    def members(self, keys: Keys = ()) -> list[Field]:
        return [field for field in self.all.values() if field.keys[:-1] == keys]

    def paths(self) -> list[str]:
        return fitting(self._data, "path", self._subject)

    def choices(self) -> list[Field]:
        """The required fields with listed values, such as an operation."""
        return [it for it in self.members() if it.values and it.is_required is not False]

    def required(self, keys: Keys = ()) -> Values:
        """With those of which the text does not say."""
        return self._filled(it for it in self.members(keys) if it.is_required is not False)

    def usual(self, keys: Keys = ()) -> Values:
        """All that is documented, but for flags: those often choose another way altogether."""
        members = (
            it for it in self.members(keys) if it.places and it.type != "boolean" and it not in self.unread
        )
        return self._filled(members) | self.required(keys)

    def added(self, values: Mapping[Keys, Any], field: Field, value: object = None) -> Values:
        """With all that the objects above it require."""
        above = (self.required(field.keys[:depth]) for depth in range(1, len(field.keys)))
        needed = {keys: it for level in above for keys, it in level.items()}
        return {**values} | needed | (self._filled([field]) if value is None else {field.keys: value})

    def nested(self, values: Values, keys: Keys = ()) -> dict[str, Any]:
        result = {}
        for field in self.members(keys):
            value = self.nested(values, field.keys) or values.get(field.keys)
            if value is not None:
                result[field.name] = [value] if field.is_list and not isinstance(value, list) else value
        return result

    def options(self, field: Field) -> Sequence[object]:
        """The likeliest first."""
        if field.values:
            return [it.text for it in field.values]
        shown = type(field.samples[0]) if field.samples and field.type is None else None
        if field.type == "boolean" or shown is bool:
            return [field.samples[:1] != (True,)]
        if field.type == "object":
            return [*field.samples, {}, {"name": "sample"}]
        subject = f"{self._subject} {' '.join(field.keys[:-1])}"
        sure, found = (
            fitting(self._data, field.name, subject, surely=it)[:_MOST_OF_DATA] for it in (True, False)
        )
        if field.type == "number" or shown is int:
            ids = [int(it) for it in sure if it.isdecimal() and names_data(field)]
            usual = field.samples if field.is_required else ()
            return [*ids, *usual, self._number(field), 1, *field.samples, 100]
        said = [*field.samples, *(it for it in quoted_words(field.description) if (it,) not in self.all)]
        made_up = _BY_WORD.get(next(reversed(words_of(field.name)), ""), PROSE)
        if "skill" in words_of(field.name):
            sure = [*sure, self._subject]
        if _SOUGHT.intersection(words_of(field.name)):
            said += fitting(self._data, "query", subject)[:1]
        if field.type == "string":
            made_up = str(made_up)
        elif _FLAG.match(field.name):
            made_up = True
        if field.is_list and made_up == PROSE:
            made_up = [PROSE, "Another text"]
        texts = [*sure, *said, made_up, *found] if names_data(field) else [*said, made_up, *found]
        return texts if field.type else [*texts[:_MOST_OF_DATA], 2, True]

    def _number(self, field: Field) -> object:
        """Each field gets another, or `a - b` would pass for `b - a`."""
        if field.is_list:
            return list(_NUMBERS[:3])
        if names_data(field) or not _OF_A_PLACE.isdisjoint(words_of(field.name)):
            return 1
        numbers = [it.keys for it in self.all.values() if it.type == "number" or it.keys == field.keys]
        return _NUMBERS[numbers.index(field.keys) % len(_NUMBERS) if field.keys in numbers else 0]

    def _filled(self, fields: Iterable[Field]) -> Values:
        values: Values = {}
        for field in fields:
            if self.members(field.keys):
                values |= self.required(field.keys) or self.usual(field.keys) or {field.keys: {}}
            else:
                values[field.keys] = self.chosen.get(field.keys, self.options(field)[0])
        return values
