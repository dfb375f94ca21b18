"""The fields of Input Format in the code: completion, hover, definition and references."""

import pytest

DESCRIPTOR = """
//- skills/shop/cskill.md
# shop
## Input Format
- `promptText` contains a JSON object with:
  - `orderId` (string, required) - the order to close
  - `dry-run` (boolean, optional)
  - `items` (array of objects, optional)
    - `price` (number, required)
  - `page` (object, optional)
    - `limit` (number, optional; defaults to 5)
"""
JS = DESCRIPTOR + "//- skills/shop/src/index.mjs\n"
PY = DESCRIPTOR + "//- skills/shop/src/index.py\nimport json\n"
IN_JS = JS + "export async function action({ promptText }) {\n  const input = JSON.parse(promptText);\n  "
IN_PY = PY + "def action(args):\n    data = json.loads(args['promptText'])\n    "
NAMES, ALL = ["orderId", "items", "page"], ["orderId", "dry-run", "items", "page"]
JS_PARSER = "//- lib/parse.mjs\nexport const parse = (text) => JSON.parse(text);\n"
PY_PARSER = "//- skills/shop/src/parse.py\nimport json\ndef parse(text):\n    return json.loads(text)\n"


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        (IN_JS + "return input.$0;\n}", NAMES),
        (IN_JS + "if (input?.or$0\n}", NAMES),
        (IN_JS + "input['$0", ALL),
        (IN_JS + "const { orderId, $0 } = input;\n}", ["items", "page"]),
        (IN_JS + "const { page: { $0 } } = input;\n}", ["limit"]),
        (IN_JS + "const { page } = input;\n  page.$0\n}", ["limit"]),
        (IN_JS + "input.items.map((item) => item.$0\n}", ["price"]),
        (IN_JS + "for (const item of input.items) item.$0\n}", ["price"]),
        (IN_JS + "close(input);\n}\nfunction close(order) {\n  order.$0\n}", NAMES),
        (IN_JS + "input.orderId.$0\n}", []),
        (IN_JS + "JSON.parse('{}').$0\n}", []),
        (
            JS_PARSER + JS + "import { parse } from '../../../lib/parse.mjs';\n"
            "export function action({ promptText }) {\n  const input = parse(promptText);\n  input.$0\n}",
            NAMES,
        ),
        (
            IN_JS + "return first(input.page);\n}\nimport { first } from '../../../lib/pages.mjs';\n"
            "//- lib/pages.mjs\nexport function first(page) {\n  return page.$0\n}",
            ["limit"],
        ),
        (IN_PY + "return data['$0']", ALL),
        (IN_PY + 'if data.get("$0', ALL),
        (IN_PY + "return [item['$0'] for item in data['items']]", ["price"]),
        (IN_PY + "return data.get('page', {}).get('$0')", ["limit"]),
        (
            PY_PARSER + PY + "from .parse import parse\ndef action(args):\n    parse(args['promptText'])['$0",
            ALL,
        ),
        (
            IN_PY + "return first(data['page'])\nfrom .pages import first\n"
            "//- skills/shop/src/pages.py\ndef first(page):\n    return page['$0",
            ["limit"],
        ),
    ],
)
def test_the_documented_fields_are_offered(editor, text, offered):
    assert list(editor(text).completions()) == offered


def test_a_python_key_gets_its_quotes(editor):
    assert editor(IN_PY + "data[$0").completions()["dry-run"]["textEdit"]["newText"] == '"dry-run"'


def test_a_key_with_a_hyphen_is_replaced_whole(editor):
    typing = editor(IN_JS + "input['«dry-$0r»'];\n}")
    assert typing.completions()["dry-run"]["textEdit"]["range"] == typing.marked.ranges[0][1]


def test_a_shared_helper_has_the_fields_of_the_skill_that_passes_its_prompt(editor):
    imports = "import { first } from '../../../lib/pages.mjs';\n"
    typing = editor(
        f"{IN_JS}return first(input.page);\n}}\n{imports}"
        f"//- skills/about/src/index.mjs\n{imports}export const action = () => first({{}});\n"
        "//- lib/pages.mjs\nexport const first = (page) => page.li$0mit;"
    )
    assert list(typing.completions()) == ["limit"]
    assert "page.limit?: number" in typing.hover()


@pytest.mark.parametrize(
    "text",
    [
        IN_JS + "return input.order$0Id;\n}",
        IN_JS + "const { order$0Id: id } = input;\n}",
        IN_JS + "const { orderId } = input;\n  return order$0Id;\n}",
        IN_JS + "if (input.order$0Id\n}",
        IN_JS + "return read(input, 'order$0Id');\n}\nconst read = (from, key) => from[key];",
        IN_PY + "return data.get('order$0Id')",
    ],
)
def test_hover(editor, text):
    shown = editor(text).hover()
    assert "orderId: string" in shown
    assert "the order to close" in shown


@pytest.mark.parametrize("code", ["input.other$0;", "input.page.order$0Id;", "({}).order$0Id;"])
def test_what_is_not_documented_has_no_hover(editor, code):
    assert editor(IN_JS + code + "\n}").hover() is None


EVERYWHERE = (
    IN_JS.replace("`limit`", "`«limit»`")
    + """const { «limit» } = input.page;
  return [limit, input.limit, input.page['«limit»']];
}
//- skills/shop/examples.toml
[[example]]
prompt = '{"limit": 1, "page": {"«limit»": 2}}'
//- skills/report/src/index.mjs
export const action = ({ mainAgent }) => mainAgent.executeSkill('shop', '{"page": {"«limit»": 3}}');
"""
)


@pytest.mark.parametrize("place", ["`«", "{ «", "['«", '1, "page": {"«'])
def test_references_are_the_same_from_each_side(editor, place):
    found = editor(EVERYWHERE.replace(place, place + "$0"))
    assert found.places("references", context={"includeDeclaration": True}) == found.marked.ranges
    assert found.places("references", context={"includeDeclaration": False}) == found.marked.ranges[1:]


@pytest.mark.parametrize(("place", "wanted"), [("`«", slice(1, 3)), ("{ «", slice(1)), ("['«", slice(1))])
def test_definition_leads_to_the_other_side(editor, place, wanted):
    found = editor(EVERYWHERE.replace(place, place + "$0"))
    assert found.places("definition") == found.marked.ranges[wanted]
