import pytest

from cskill.base.json_keys import json_words
from cskill.skills.descriptor import parse_descriptor
from cskill.skills.input_format.reader import read_input_format


def read(section):
    return read_input_format(
        parse_descriptor(f"# demo\n## Input Format\n{section}\n## Output Format\n- `out` (string)")
    )


def fields(section):
    """As `name:type[]`, with `!` if required, `?` if not, and `=a|b` for its values."""
    return " ".join(
        ".".join(it.keys)
        + (f":{it.type}" if it.type else "")
        + "[]" * it.is_list
        + {True: "!", False: "?", None: ""}[it.is_required]
        + (f"={'|'.join(value.text for value in it.values)}" if it.values else "")
        for it in read(section).fields
        if it.is_certain
    )


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ("- `by` (string, required; `day` | `week`)", "by:string!=day|week"),
        ("* **ids** (array of strings, optional when `by` is `a` or `b`)", "ids:string[]?"),
        ("- **op** (string): The kind (add, drop, list).", "op:string=add|drop|list"),
        ("1. `op` (string, mandatory): `set`, `get`, or `has`.", "op:string!=set|get|has"),
        ('- **`mode`**: one of "fast" or "deep". Required.', "mode!=fast|deep"),
        ("- `out` (optional): Format - `a` (default), `b`, or `c`", "out?=a|b|c"),
        ("- `level` (string): such as `info`, `warn` or `error`", "level:string"),
        ("- `level` (string): `info`, `warn`, etc.", "level:string"),
        ("- `key` (string, required for `set`, `get`)", "key:string?"),
        ("- `id` (string | number)", "id:string"),
        ("- limit (number, defaults to 5)\n- sort: string", "limit:number? sort:string"),
        ("- `tags?`: string[]", "tags:string[]?"),
        ("- `width`, `height` (integer, required)", "width:number! height:number!"),
        ("- `op` (string):\n  - `add`: adds one\n  - `drop`: drops one", "op:string=add|drop"),
        ("- `size` (number,\n  required)", "size:number!"),
        ("Required fields:\n- `a`: one\n\nOptional:\n- `b`: two", "a! b?"),
        ("- `promptText` has JSON:\n  - `f` (objects[])\n    - `n` (string)", "f:object[] f.n:string"),
        ("- `options` (object)\n\nOptions:\n- **dir** (string)", "options:object options.dir:string"),
        ("- `items[].qty` (number)", "items:object items.qty:number"),
        (
            "| Name | Type | Required |\n|---|---|---|\n| `a` | string | yes |\n| b | number | no |",
            "a:string! b:number?",
        ),
        (
            "A name, or JSON with `name` or `id`,\nand optional `options.force`.",
            "name? id? options:object? options.force?",
        ),
        ('```json\n{"a": 1, "b": {"data": true}}\n```', "a:number b:object"),
        ("```\n{\n  id: string, // which\n  tags?: [...]\n}\n```", "id tags"),
        ('- `a` (object)\n  - `b` (number)\n\nSuch as `{"b": 1}`.', "a:object a.b:number"),
        ("Any text. - No parameters.\n- **Note**: be brief\n- `promptText` (string): the text", ""),
        ('```json\n{"type": "object", "properties": {"a": {"type": "string"}}}\n```', "a"),
        ('`{"a": 1}` is answered with `{"b": 2}`', "a:number"),
        ("- `name` (string, optional for list-all)\n- `more` (key-value list)", "name:string? more"),
        ("JSON with `items`, a list of objects with `price`.", "items:object[]"),
        ("JSON with `call` (required): `heads` or `tails`.", "call!=heads|tails"),
        ("- **`path`** *(str)*", "path:string"),
        ('```json\n{"op": "add" | "drop", "n": 1}\n```', "op=add|drop n"),
        (
            "JSON with `op`.\n\nOperations:\n- `get` (default)\n- `put`\n  - `id` (string)",
            "op=get|put id:string?",
        ),
        ("| Field |\n|-|\n| `mode` |\n\n| Mode | Effect |\n|-|-|\n| `a` | x |\n| b | y |", "mode=a|b"),
        ("The result:\n\n| Field | Type |\n|-|-|\n| `total` | number |", ""),
        ("- `args`:\n  - `promptText`: JSON with:\n    - `id` (string)", "id:string"),
        ("Examples:\n- `list`: shows all\n- `add milk`", ""),
        ('It returns JSON with `total`.\n\nOutput:\n```json\n{"total": 1}\n```', ""),
    ],
)
def test_fields_as_authors_write_them(section, expected, ending):
    assert fields(section.replace("\n", ending)) == expected


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ('```json\n{"a": 1}\n{"a": 2}\n```', ['{"a": 1}', '{"a": 2}']),
        ('```json\n{\n  "a": 1\n}\n\n{\n  "a": 2\n}\n```', ['{\n  "a": 1\n}', '{\n  "a": 2\n}']),
        ("```text\npath: a\nlimit: 2\n```", ["path: a\nlimit: 2"]),
        ('Examples:\n- add milk\n- "two words"\n- `drop 1` drops one', ["add milk", "two words", "drop 1"]),
        ('- `{}` => all\n- `{"name": "..."}` => one', ["{}"]),
        ('- `{"a": 1}` returns `{"b": 2}`', ['{"a": 1}']),
        ('A time, for example "2 hours", "1 day" or "now".', ["2 hours", "1 day", "now"]),
        ("One command:\n- `add milk`\n- `list`", ["add milk", "list"]),
        ("A command:\n```\nls -l\npwd\n```", ["ls -l", "pwd"]),
        ("Text. Example: `hello`", ["hello"]),
    ],
)
def test_complete_samples(section, expected):
    assert [sample.text for sample in read(section).samples if sample.is_complete] == expected


def test_what_else_is_known_of_a_field():
    described = read(
        "- **op** (string)\n- **depth** (number, optional): Default: `2`.\n- **after** (string): ignored\n\n"
        "The first token is the op. The rest are `key: value` pairs."
    )
    assert [(it.is_keyed, it.samples, it.is_ignored) for it in described.fields] == [
        (False, (), False),
        (True, (2,), False),
        (False, (), True),
    ]
    assert not described.is_json


def test_the_words_of_unfinished_json():
    words = json_words('{"a": [{"b": "x"}, {"c": 1}], "d": {"e')
    assert [(word.text, word.within, word.is_key) for word in words] == [
        ("a", (), True),
        ("b", ("a",), True),
        ("x", ("a", "b"), False),
        ("c", ("a",), True),
        ("1", ("a", "c"), False),
        ("d", (), True),
        ("e", ("d",), True),
    ]
