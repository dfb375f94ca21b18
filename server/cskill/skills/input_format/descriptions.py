"""Reads what is said after a field's name, such as "(string, required; `day` | `week`)"."""

import re
from contextlib import suppress

from cskill.base.json_keys import Keys
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.strict_json import parse_json
from cskill.skills.input_format.model import Field, FieldType, Written

_TYPES: dict[str, FieldType] = {
    **dict.fromkeys(("string", "str", "text", "enum"), "string"),
    **dict.fromkeys(("number", "integer", "int", "float"), "number"),
    **dict.fromkeys(("boolean", "bool"), "boolean"),
    **dict.fromkeys(("object", "dict", "map", "record"), "object"),
}
_LISTS = ("array", "list")
_TYPE = rf"(?:{'|'.join((*_TYPES, *_LISTS))}|any)s?\b"
NOTE = (
    rf"(?i:[\s*_]*[(\[]`?(?:{_TYPE}|required|optional|mandatory|default)"
    rf"|:\s*`?{_TYPE}(?:\[\])?`?\s*(?:[,;(]|$))"
)
"""The start of a note on a type or on need, which only a field has."""
IGNORED = lazy_pattern(
    r"(?i)\b(ignore[sd]|unused|not (yet |currently )?(used|read|implemented|supported)|no effect|reserved"
    r"|deprecated|informational|no longer|discarded|reference only"
    r"|(supplied|provided|injected|added|set) by the (runtime|host|agent))\b"
)
_OPENING_NOTE = lazy_pattern(r"(?:[\s*_]*(?:\([^()]*\)|\[[^\[\]]*\]))+")
_OPENING_TYPE = lazy_pattern(
    rf"(?i)[\s:\u2013\u2014|-]*`?(?:(?:an?|optional|required)[,.]? )*`?{_TYPE}(?:\[\]|<\w+>| of \w+)?"
)
_REQUIRED = lazy_pattern(
    r"(?i)(?:^|[(\[,;.:|\u2013\u2014-])\s*\**(?:required|mandatory)\**\s*(?:[)\],;.:|]|$)"
)
_NOT_ALWAYS = lazy_pattern(
    r"(?i)\b(optional|defaults?|(required|mandatory) (for|when|if|unless|with|only))\b"
)
_QUOTED = r"""`"?[^`"|\n]+"?`|"[^"\n]+"|'[^'\n]+'"""
_JOINT = r"(?:\s*\([^()`]*\))?(?:\s*\\?[|/]\s*|,?\s+or\s+|,\s*)"
_WORD = r"[A-Za-z][\w-]*+"
_RUNS = (
    rf"(?:{_QUOTED})(?:{_JOINT}(?:{_QUOTED}))+",
    rf"""`["']?{_WORD}["']?(?:\s*\\?\|\s*["']?{_WORD}["']?)+`""",
    rf"{_WORD}(?:\s?\|\s?{_WORD})+(?=\s*[).;])",
    rf"(?:(?<=\()|(?<=of )|(?<=of: )){_WORD}(?:, (?:or )?{_WORD}){{2,}}(?=[).]|$)",
)
_VALUES = lazy_pattern(
    r"(?:^|[(;:|\u2013\u2014-]"
    r"|(?i:one of|either|(?:must|can|may) be|values(?: are)?|string,|required,|optional,))\s*"
    rf"(?P<run>{'|'.join(_RUNS)})"
)
_ILLUSTRATION = r"(?i:e\.g\.|examples?|such as|\blike)[\s,:]*"
_SAMPLE = lazy_pattern(
    rf"(?:{_ILLUSTRATION}|[Dd]efaults?(?: to| is)?[\s:=]*)({_QUOTED}|-?\d+(?:\.\d+)?|true|false)"
)


def described(keys: Keys, after: Written) -> Field:
    """A field with no places yet, as the words after its name describe it."""
    text = after.text
    notes = [it[0] for it in (_OPENING_NOTE.match(text), _OPENING_TYPE.match(text)) if it]
    words = [
        it.removesuffix("s")
        for it in re.findall(
            r"key-value list|[a-z]+(?:-[a-z]+)*|\[\]", re.split(r";", " ".join(notes).lower())[0]
        )
    ]
    kind = next((_TYPES[word] for word in words if word in _TYPES), None)
    is_required = False if _NOT_ALWAYS.search(text) else True if _REQUIRED.search(text) else None
    listed = _listed_values(after)
    return Field(
        keys,
        (),
        text.strip(" \t:\u2013\u2014-"),
        kind,
        "[]" in words or next((it in _LISTS for it in words if it in (*_TYPES, *_LISTS)), False),
        is_required,
        listed if kind in (None, "string") else (),
        tuple(
            _value(it, kind)
            for it in (*_SAMPLE.findall(text), *(it.text for it in listed if kind == "number"))
        ),
        bool(IGNORED.search(re.sub(r"\bare \w+", "", text))),
    )


def _listed_values(after: Written) -> tuple[Written, ...]:
    for listed in _VALUES.finditer(after.text):
        run, start = listed["run"], listed.start("run")
        is_open = re.match(r",?\s*(?:etc|\.\.\.|…|or any|and so on)", after.text[listed.end() :])
        if is_open or re.search(rf"{_ILLUSTRATION}$", after.text[:start]):
            continue
        each = _QUOTED if len(re.findall(r"`[^`]*`|\"[^\"]*\"|'[^']*'", run)) > 1 else rf"(?!or\b){_WORD}"
        values = [
            Written(text := it[0].strip("`\"'"), after.offset + start + it.start() + it[0].index(text))
            for it in re.finditer(each, run)
        ]
        if not all(re.fullmatch(rf"{_TYPE}|required|optional|null", value.text) for value in values):
            return tuple(values)
    return ()


def _value(written: str, kind: FieldType | None) -> object:
    text = written.strip("`")
    if kind != "string":
        with suppress(ValueError):
            return parse_json(text)
    return text.strip("\"'")
