"""Renaming a field of Input Format: everywhere, or nowhere."""

import pytest

from tests.support.lsp_client import ResponseError, apply_edit
from tests.support.markers import parse_markers

DESCRIPTOR = """
//- skills/shop/cskill.md
# shop
## Input Format
A JSON object with:
- `$0«limit»` (number, optional)
- `order` (string, optional)

Example: `{"«limit»": 2}`
"""
JS = DESCRIPTOR + "//- skills/shop/src/index.mjs\n"
PY = DESCRIPTOR + "//- skills/shop/src/index.py\nimport json\n"
IN_JS = JS + "export function action({ promptText }) {\n  const input = JSON.parse(promptText);\n  "
IN_PY = PY + "def action(args):\n    data = json.loads(args['promptText'])\n    "
SHOP = IN_JS + "return input.«limit»;\n}\n"
JS_CALLER = "//- skills/report/src/index.mjs\nexport const action = ({ mainAgent: agent, promptText }) =>\n  "
PY_CALLER = (
    "//- skills/report/src/index.py\nimport json\ndef action(args):\n    agent = args['mainAgent']\n    "
)


def assert_renamed(editor, text, old="limit"):
    """`«limit»` must become `most`, `«limit|text»` must become that text, and all else must stay."""
    before = after = ""
    for number, part in enumerate(text.replace("»", "«").split("«")):
        was, _, becomes = part.partition("|") if number % 2 else (part, "", part)
        before, after = before + was, after + (becomes or was.replace(old, "most"))
    renaming = editor(before)
    assert renaming.at_cursor("prepareRename")["placeholder"] == old
    apply_edit(renaming.at_cursor("rename", newName="most"))
    expected = parse_markers(after).files
    assert {name: renaming.text(name) for name in expected} == expected
    return renaming


@pytest.mark.parametrize(
    "text",
    [
        IN_JS + "return [input?.«limit», input['«limit»'], '«limit»' in input, process.limit];\n}",
        IN_JS + "const { «limit|most: limit» } = input;\n  return { limit };\n}",
        IN_JS + "const { «limit|most: limit» = 5, «limit»: size } = input;\n  return limit + size;\n}",
        IN_JS + "return read(input, '«limit»');\n}\nconst read = (from, key) => from[key];",
        IN_JS + "return size(input);\n}\nimport { size } from '../../../lib/size.mjs';\n"
        "//- lib/size.mjs\nexport const size = ({ «limit|most: limit» }) => limit;",
        IN_JS + "return clean(input).limit;\n}\nconst clean = (raw) => ({ limit: Number(raw.«limit») });",
        IN_PY + """return {"limit": data["«limit»"] if '«limit»' in data else data.get('«limit»', 5)}""",
        IN_JS + "const { «limit|most: limit» } = input, { '«limit»': size } = input;\n}",
        IN_JS + "return size(input) + size({});\n}\nconst size = (it) => it.«limit»;",
        IN_JS + "for (const key of ['«limit»', 'order']) if (!input[key]) return `${key} is required`;\n}",
        IN_JS + "return ['«limit»'].every((key) => key in input);\n}",
        IN_PY + "return [data[key] for key in ('«limit»', 'order')]",
        IN_PY + "return ask(args['llmAgent'], data['«limit»'])\nfrom .model import ask\n"
        "//- skills/shop/src/model.py\ndef ask(llm, size):\n    return size",
        (IN_JS + "return /* é😀 */ input.«limit»;\n}").replace("\n  ", "\r\n  "),
        DESCRIPTOR,
    ],
)
def test_the_description_and_the_reads_change_together(editor, text):
    assert_renamed(editor, text)


EXAMPLES = r'''
//- skills/shop/examples.toml
[[example]]
name = "limit"
prompt = '{"«limit»": 1, "order": "limit", "other": {"limit": 1}}'
result_has = { limit = 1 }
[[example.then]]
prompt = "{\"order\": \"\u00e9😀\", \"«limit»\": 1}"
[[example.then]]
prompt = """
{ "«limit»": 1 }"""
[[example.then]]
skill = "report"
prompt = '{"limit": 1}'
//- skills/report/cskill.md
# report
//- skills/plan/oskill.md
# plan
//- skills/plan/examples.toml
[[example]]
replies = [{ call = "shop", prompt = '{"«limit»": 1}' }, { call = "report", prompt = '{"limit": 1}' }]
//- skills/examples.toml
[[example]]
prompt = '{"limit": 1}'
calls = [{ prompt = '{"«limit»": 1}', skill = "shop" }]
'''


@pytest.mark.parametrize("place", ["- `«", "input.«", "prompt = '{\"«"])
def test_from_any_side_it_changes_the_prompts_that_the_skill_gets(editor, place):
    assert_renamed(editor, (SHOP + EXAMPLES).replace("$0", "").replace(place, place + "$0", 1))


def test_the_rest_of_the_descriptor_follows_where_it_speaks_of_the_prompt(editor):
    more = """
## Description
Lists orders, to no limit. Input: JSON { «limit»?, order? }. Returns `limit` and the orders.
Don't omit `«limit»`.
## Usage
```json
{ "order": "{ limit }", "«limit»": 3 }
```
Result:
```json
{ "limit": 3 }
```
The store gets `{ "limit": 3, "table": "orders" }`.
## Output Format
### On success
- `limit`
"""
    assert_renamed(editor, DESCRIPTOR + more)


def test_an_object_is_renamed_in_the_names_of_its_members(editor):
    text = """
//- skills/shop/cskill.md
# shop
## Input Format
JSON with these fields:
- `«pages»[].size` (number)
- `«pa$0ges»[].first` (number)
//- skills/shop/src/index.mjs
export const action = ({ promptText }) => JSON.parse(promptText).«pages».map((it) => it.size + it.first);
"""
    assert_renamed(editor, text.replace("«pa$0ges»", "$0«pages»"), "pages")


@pytest.mark.parametrize(
    "caller",
    [
        JS_CALLER + """agent.executeSkill('shop', '{"«limit»": 1}');""",
        JS_CALLER + r"""agent.executeSkill('shop', "{\"«limit»\": 1}", { limit: 1 });""",
        JS_CALLER + """agent.executePrompt(`{"«limit»": ${promptText}}`, { skillName: 'shop' });""",
        JS_CALLER
        + "agent.executeSkill('shop', JSON.stringify({ order: f(1, limit), «limit|most: limit» }));",
        JS_CALLER
        + "agent.executeSkill('shop', JSON.stringify({ order: a ? limit : `, limit`, «limit»: 1 }));",
        JS_CALLER + "agent.executeSkill('shop', JSON.stringify({ order: agent.limit /* , limit: 1 */ }));",
        JS_CALLER + "agent.executeSkill('shop', promptText);",
        PY_CALLER + """agent.execute_skill("shop", json.dumps({"«limit»": args["limit"]}))""",
        PY_CALLER + """agent.execute_prompt(f'{{"«limit»": {len(args)}}}', skill_name="shop")""",
    ],
)
def test_a_prompt_that_another_skill_writes_out_is_renamed(editor, caller):
    assert_renamed(editor, SHOP + caller)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (IN_JS + "return store.find(input, input.limit);\n}", "cannot be followed"),
        (IN_JS + "return input[input.order] ?? input.limit;\n}", "cannot be followed"),
        (IN_JS + "return [input.limit, store.parse(promptText)];\n}", "cannot be followed"),
        (IN_PY + "return find(**data)", "cannot be followed"),
        (
            IN_PY + "return size(data)\nfrom .sizes import size\n//- skills/shop/src/sizes.py\ndef size(it",
            "cannot be followed",
        ),
        (IN_JS + "return input.limit +;\n}", "does not load"),
        (
            "//- skills/shop/cskill.md\n# shop\n## Input Format\n- **$0limit** (number): as in `limit: 5`\n"
            "//- skills/shop/src/index.mjs\nexport const action = (a) => /limit: (.)/.test(a.promptText);",
            "part of a text",
        ),
        (
            IN_JS + "return size(input);\n}\nimport { size } from '../../../lib/size.mjs';\n"
            "//- lib/size.mjs\nexport const size = (it) => it.limit;\n"
            "//- skills/report/src/index.mjs\nexport const action = () => import('../../../lib/size.mjs');",
            r"lib/size.mjs:1, in a module that `report` uses too",
        ),
        (
            SHOP + "//- skills/report/src/index.mjs\nexport * from '../../shop/src/index.mjs';",
            "`report` uses",
        ),
        (
            IN_JS + "return size(input) + size(input.page);\n}\nconst size = (it) => it.limit;",
            r"index.mjs:5 reads `page.limit` as well as `limit`",
        ),
        (IN_JS + "return size(input) + size(load());\n}\nconst size = (it) => it.limit;", "another object"),
        (IN_JS + "return { limit: 5, ...input }.limit;\n}", "another object"),
        (
            JS + "export function action({ promptText }) {\n  let input;\n"
            "  try { input = JSON.parse(promptText); } catch { input = { limit: promptText }; }\n"
            "  return input.limit;\n}",
            "another object, which comes from skills/shop/src/index.mjs:3",
        ),
        (
            JS + "import { parse } from './parse.mjs';\n"
            "export const action = (a) => parse(a.promptText).limit;\n"
            "//- skills/shop/src/parse.mjs\n"
            "export const parse = (it) => (it ? JSON.parse(it) : { limit: 5 });",
            "another object, which comes from skills/shop/src/parse.mjs:1",
        ),
        (
            PY + "def parse(text):\n    if text:\n        return json.loads(text)\n    return {'limit': 5}\n"
            "def action(args):\n    return parse(args['promptText'])['limit']",
            "another object",
        ),
        (
            IN_JS + "return input[KEY] + process[KEY];\n}\nconst KEY = 'limit';",
            "other uses",
        ),
        (IN_JS + "for (const key of ['limit']) process[key] = input[key];\n}", "other uses"),
        (IN_PY + "return {key: data[key] for key in ('limit', 'order')}", "other uses"),
        (
            SHOP + JS_CALLER + "agent.executeSkill('shop', make({ limit: 1 }));",
            "report/src/index.mjs:2 calls `shop` with a prompt that is not written out",
        ),
        (
            SHOP
            + JS_CALLER
            + "agent.executeSkill('shop', JSON.stringify({ ...a }));\nconst a = { limit: 1 };",
            "not written out",
        ),
        (
            SHOP
            + JS_CALLER
            + "agent.executeSkill('shop', promptText);\n//- skills/report/cskill.md\n`limit`",
            "not written out",
        ),
    ],
)
def test_a_rename_that_cannot_be_complete_is_refused(editor, text, reason):
    with pytest.raises(ResponseError, match=reason):
        editor(text).at_cursor("rename", newName="most")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("order", "already has a field `order`"),
        ("size", "already reads a field `size`, at skills/shop/src/index.mjs:3"),
        ("top", "prompt at skills/shop/examples.toml:2 already has"),
        ("constructor", "never seem absent"),
        *((name, "letters, digits") for name in ("", "a-b", "a.b", "1st", "a b", '"')),
    ],
)
def test_a_name_that_is_taken_or_unusable_is_refused(editor, name, reason):
    examples = """//- skills/shop/examples.toml\n[[example]]\nprompt = '{"limit": 1, "top": 1}'"""
    with pytest.raises(ResponseError, match=reason):
        editor(IN_JS + "return input.limit ?? input.size;\n}\n" + examples).at_cursor("rename", newName=name)


def test_a_field_that_nothing_reads_may_take_the_name_that_the_code_reads(editor):
    assert_renamed(editor, IN_JS + "return input.most;\n}")


def test_what_may_mean_the_field_too_is_listed(editor):
    text = f"""{IN_JS}const limit = input.«limit»;
  return limit ?? 'limit is required';
}}
//- skills/shop/specs/index.mjs.md
There is no limit to it.
It reads `limit`.
//- tests/shop.test.mjs
run('shop', {{ limit: 1 }});
//- tests/other.test.mjs
run('other', {{ limit: 1 }});
"""
    told = assert_renamed(editor, text).client.message("tests/shop.test.mjs")["message"]
    assert told == (
        "`limit` was left in skills/shop/specs/index.mjs.md:2, skills/shop/src/index.mjs:4, "
        "tests/shop.test.mjs:1. Change it there if it means the field."
    )


def test_an_undocumented_read_or_a_value_is_left_to_other_tools(editor):
    renaming = editor(IN_JS.replace("$0", "") + "return input.oth$0er;\n}")
    assert renaming.at_cursor("prepareRename") is None
