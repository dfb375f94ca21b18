"""Finds the fields that Input Format lists: in bullets, in a table, or in a sentence."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cskill.base.json_keys import Keys
from cskill.base.lazy_pattern import lazy_pattern
from cskill.skills.input_format.blocks import Block
from cskill.skills.input_format.descriptions import NOTE, described
from cskill.skills.input_format.model import Field, Written
from cskill.skills.input_format.samples import EXAMPLES, OF_A_RESULT

_NAME = r"(?:[^\W\d]|[$-])[\w$-]*+(?:(?:\[\])?\.[\w$-]++)*(?:\[\])?\??"
_MARKED = rf"""(?:\*\*|__)?`["']?{_NAME}["']?`(?:\*\*|__)?|\*\*{_NAME}:?\*\*|"{_NAME}\""""
_HEAD = lazy_pattern(
    rf"(?:{_MARKED})(?:(?:, | or | and | ?/ ?)(?:{_MARKED}))*"
    rf"(?=\s*(?:[*_]?[(\[]|[:\u2013\u2014|]|- |$)|(?<=:\*\*))|{_NAME}(?={NOTE}|: )"
)
_WHOLE_PROMPT = lazy_pattern(r"[`*]*(?:args\.)?(promptText|prompt|input|args|payload)\b")
_OF_FIELDS = lazy_pattern(
    r"(?i)\b(json|fields?|keys?|parameters?|params|properties|arguments?|required|optional)\b"
)
_OF_VALUES = lazy_pattern(r"(?i)\b(operation|action|command|mode|method|value|type|kind)s(?: are)?\W*$")
_OF_OTHER_THINGS = lazy_pattern(r"(?i)\b(notes|rules)\W*$")
OF_A_PART = lazy_pattern(
    r"(?i)\b(each|every|items?|entry|entries|elements?|inside|nested|within|where|context|host|runtime"
    r"|environment)\b"
)
"""Words that introduce the members of something other than the whole prompt."""
_TABLE_HEAD = lazy_pattern(r"(?i)\|[\s*]*(field|name|key|param(eter)?|property|argument)( name)?[\s*]*\|")
_SENTENCE = lazy_pattern(
    r"(?i)(?:\bJSON\b[^.`]{0,40}?\b(?:with|containing|having|has)|\b(?:keys|fields)\b)"
    r"(?: (?:the|an?|these|following|keys?|fields?|properties))*:?(?= )"
)
_OF_ANOTHER_OBJECT = lazy_pattern(
    r"(?i)`(?!promptText`)\w+` (is|as|holds|contains|must|may|can|object)\b|\b(no|not|never|other|old|file)\b"
)
_MEMBERS = lazy_pattern(r",? (?:an? )?(?P<list>(?:list|array) of )?objects? with")
_IN_SENTENCE = lazy_pattern(
    r"(?P<joint>(?:[ ,/]|\b(?:and|or|plus|an?|the|optional(?:ly)?|required|field|key|string|array|list)\b)+)"
    rf"`\"?(?P<name>{_NAME})\"?`(?P<note>(?: \([^()]*\))?(?:: `[^.;]*`)?)"
)


class Listed(NamedTuple):
    fields: list[Field]
    other_blocks: list[Block]
    """Those that describe no field."""


class _Item(NamedTuple):
    block: Block
    children: list["_Item"]


def listed_fields(blocks: Sequence[Block]) -> Listed:
    listed = Listed([], [])
    for item in _nested(blocks):
        block = item.block
        of_values = _OF_VALUES.search(block.lead_in) if block.kind == "bullet" else None
        if block.kind == "row" and _TABLE_HEAD.match(block.head):
            listed.fields.extend(_in_row(block))
        elif block.kind == "row" and block.text != block.head:
            _add_value(block, block.head.strip("| *").partition("|")[0].strip(" *`"), listed.fields)
        elif of_values and not _has_type(block):
            _add_value(block, of_values[1], listed.fields)
            listed.other_blocks.append(block)
            for child in item.children:
                _read_item(child, (), "optional fields", listed, True)
        elif block.kind == "fence":
            listed.other_blocks.append(block)
        else:
            _read_item(item, _parent_named_by(block.lead_in, listed.fields), block.lead_in, listed, False)
    return listed._replace(fields=[it for field in listed.fields for it in _with_holders(field)])


def _nested(blocks: Sequence[Block]) -> list[_Item]:
    roots: list[_Item] = []
    open_items: list[_Item] = []
    for block in blocks:
        while open_items and (block.kind != "bullet" or open_items[-1].block.indent >= block.indent):
            open_items.pop()
        (open_items[-1].children if open_items else roots).append(item := _Item(block, []))
        if block.kind == "bullet" and len(open_items) < 8:
            open_items.append(item)
    return roots


def _has_type(block: Block) -> bool:
    head = _HEAD.match(block.text)
    return head is not None and described((), Written(block.text[head.end() :], 0)).type is not None


def _add_value(block: Block, subject: str, fields: list[Field]) -> None:
    """A list under "Operations:" holds the values of an earlier `operation` or `op`."""
    text = block.text.lstrip("| ")
    head = re.match(r"[`*\"]+([\w-]+)[`*\"]|([a-z][\w-]*) *[|:]", text)
    named = (
        at for at, it in enumerate(fields) if it.name[1:] and subject.lower().startswith(it.name.lower())
    )
    if head and (at := next(named, None)) is not None:
        value = Written(
            head[head.lastindex or 0],
            block.offset + len(block.text) - len(text) + head.start(head.lastindex or 0),
        )
        if all(it.text != value.text for it in fields[at].values):
            fields[at] = fields[at]._replace(values=(*fields[at].values, value))


def _parent_named_by(lead_in: str, fields: Sequence[Field]) -> Keys:
    """A list under "Options:" holds the members of an earlier `options`."""
    words = re.findall(r"\w+", lead_in.lower())[:4]
    holders = (
        it for it in fields if it.name.lower() in words and it.type in (None, "object") and not it.values
    )
    return next((it.keys for it in holders), ())


def _read_item(item: _Item, parent: Keys, lead_in: str, listed: Listed, is_in_prompt: bool) -> None:
    """`is_in_prompt` tells that a bullet above it has already stood for the whole prompt."""
    block = item.block
    whole = not parent and not is_in_prompt and _WHOLE_PROMPT.match(block.text)
    is_whole = bool(whole and (item.children or whole[1] == "promptText" or "JSON" in block.text))
    fields = [] if is_whole else _in_item(block, parent, lead_in)
    if not fields:
        listed.fields.extend(_in_sentences(block, listed.fields))
        listed.other_blocks.append(block._replace(lead_in=lead_in))
        is_inside = is_in_prompt or bool(whole and is_whole and whole[1] != "args")
        for child in item.children:
            _read_item(child, parent, "fields" if is_whole else block.text, listed, is_inside)
        return
    field = fields[-1]
    has_members = field.type == "object" or any(re.search(NOTE, it.block.text) for it in item.children)
    if item.children and not has_members:
        heads = [(_HEAD.match(it.block.text), it.block.offset) for it in item.children]
        values = [name for head, offset in heads if head for name in _names(head[0], offset)]
        is_choice = len(values) >= len(heads) > 1 and not (field.is_list and field.type is None)
        fields[-1] = field._replace(values=field.values or tuple(values)) if is_choice else field
    listed.fields.extend(fields)
    for child in item.children if has_members else ():
        _read_item(child, field.keys, "fields", listed, True)


def _in_item(block: Block, parent: Keys, lead_in: str) -> list[Field]:
    head = _HEAD.match(block.text)
    if head is None or EXAMPLES.search(lead_in):
        return []
    after = Written(block.text[head.end() :], block.offset + head.end())
    is_label = head[0].strip("*")[0].isupper() or (head[0][0] not in '`*"' and not lead_in)
    is_announced = not lead_in or (_OF_FIELDS.search(lead_in) and not _OF_OTHER_THINGS.search(lead_in))
    if not re.match(NOTE, after.text) and (is_label or not is_announced or block.kind == "prose"):
        return []
    names, fields = _names(head[0], block.offset), []
    for name in names:
        field = _field(parent, name, after)
        if field.is_required is None and (need := re.match(r"(?i)\W*(required|optional)\b", lead_in)):
            field = field._replace(is_required=need[1].lower() == "required")
        if len(names) > 1 and re.search(r" or |/", head[0]):
            field = field._replace(is_required=False)
        fields.append(field._replace(is_certain=bool(parent) or not OF_A_PART.search(lead_in)))
    return fields


def _names(head: str, offset: int) -> list[Written]:
    marked = list(re.finditer(_MARKED, head)) or list(re.finditer(r".+", head))
    names = [(it[0].strip("`*\"':").removeprefix("__`").removesuffix("`__"), it) for it in marked]
    return [Written(name, offset + it.start() + it[0].index(name)) for name, it in names]


def _field(parent: Keys, name: Written, after: Written) -> Field:
    """For a name such as `items[].size`, its places are those of each key. `_with_holders` parts them."""
    keys = list(re.finditer(r"[\w$-]+", name.text))
    keys = keys[1:] if len(keys) > 1 and keys[0][0] in ("promptText", "args") else keys
    parent = parent[:-1] if len(keys) > 1 and (keys[0][0],) == parent[-1:] else parent
    field = described((*parent, *(key[0] for key in keys)), after)
    return field._replace(
        places=tuple(name.offset + key.start() for key in keys),
        is_required=False if name.text.endswith("?") else field.is_required,
        is_list=field.is_list or name.text.rstrip("?").endswith("[]"),
    )


def _with_holders(field: Field) -> Iterator[Field]:
    for left, place in zip(range(len(field.places) - 1, 0, -1), field.places, strict=False):
        yield Field(
            field.keys[:-left],
            (place,),
            type="object",
            is_required=field.is_required,
            is_certain=field.is_certain,
        )
    yield field._replace(places=field.places[-1:])


def _in_row(block: Block) -> Iterator[Field]:
    if block.text == block.head:
        return
    cells = list(re.finditer(r"(?<=\|)(?:\\\||`[^`]*`|[^|])+", block.text))
    if not cells or not re.fullmatch(rf"{_MARKED}|(?!-){_NAME}", cells[0][0].strip()):
        return
    name = _names(cells[0][0].strip(), block.offset + block.text.index(cells[0][0].strip()))[0]
    end = cells[0].end()
    field = _field((), name, Written(block.text[end:].rstrip("| "), block.offset + end))
    titles = [it.strip(" *?").lower() for it in block.head.split("|")[1:]]
    need = next(
        (cell[0].strip().lower() for title, cell in zip(titles, cells, strict=False) if title == "required"),
        "",
    )
    is_required = (
        need in ("yes", "true", "required", "✓", "✅", "x") if "required" in titles else field.is_required
    )
    description, is_certain = field.description.strip("| "), not OF_A_PART.search(block.lead_in)
    yield field._replace(is_required=is_required, description=description, is_certain=is_certain)


def _in_sentences(block: Block, earlier: Sequence[Field]) -> list[Field]:
    fields: list[Field] = []
    for opening in _SENTENCE.finditer(block.text):
        before = re.split(r"\. ", block.text[: opening.end()])[-1]
        if OF_A_RESULT.search(before):
            continue
        at, is_required = opening.end(), None if re.search(r"(?i)\boptional\b", before) is None else False
        is_certain = not (OF_A_PART.search(before) or _OF_ANOTHER_OBJECT.search(before))
        parent: Keys = ()
        while found := _IN_SENTENCE.match(block.text, at):
            name = Written(found["name"], block.offset + found.start("name"))
            field = _field(parent, name, Written(found["note"] or "", block.offset + found.end("name") + 1))
            is_required = False if "optional" in found["joint"] else is_required
            is_alias = bool(re.search(r"\bor\b|/", found["joint"]))
            fields[-1:] = [it._replace(is_required=False) for it in fields[-1:]] if is_alias else fields[-1:]
            need = False if is_alias else is_required if field.is_required is None else field.is_required
            if all(field.name != it.name for it in earlier):
                # Nothing shows where a sentence returns from the members to the prompt.
                fields.append(field._replace(is_required=need, is_certain=is_certain and not parent))
            at = found.end()
            if members := _MEMBERS.match(block.text, at):
                fields[-1:] = [
                    it._replace(type="object", is_list=bool(members["list"])) for it in fields[-1:]
                ]
                parent, at, is_required = field.keys, members.end(), None
    return fields
