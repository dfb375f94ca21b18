"""The fields of Input Format in a JSON prompt: in `examples.toml`, and in a client's prompt editor."""

import json
import tomllib

import pytest

from tests.support.lsp_client import ResponseError, offsets, position

SHOP = """
//- skills/shop/cskill.md
# shop
## Input Format
- `promptText` contains a JSON object with:
  - `orderId` (string, required) - see ![x](http://127.0.0.1/x.png) and ```
  - `status` (string, optional; `open` | `on hold` | `won't ship`)
  - `notify` (boolean, optional)
  - `items` (array of objects, optional)
    - `price` (number, required)
    - `unit` (string; `kg` | `piece`)
  - `page` (object, optional)
    - `limit` (number, optional; defaults to 5)
//- skills/shop/src/index.mjs
export const action = () => '';
//- skills/other/cskill.md
# other
## Input Format
A JSON object with `text`.
//- skills/plan/oskill.md
# plan
"""
TOP = ["orderId", "status", "notify", "items", "page"]


def example(text, folder="skills/shop"):
    return f"{SHOP}//- {folder}/examples.toml\n[[example]]\n{text}"


@pytest.mark.parametrize(
    ("prompt", "offered"),
    [
        ("{$0", TOP),
        ('{"$0"}', TOP),
        ('{"status": "open", "or$0', ["orderId", "notify", "items", "page"]),
        ('{"sta$0tus": "open", "page": {}}', ["orderId", "status", "notify", "items"]),
        ('{"page": {"$0', ["limit"]),
        ('{"items": [{"price": 1}, {$0', ["price", "unit"]),
        ('{"items": [{"unit": "$0"}]}', ["kg", "piece"]),
        ('{"notify": $0}', ["true", "false"]),
        ('{"orderId": "$0"}', []),
        ('{"orderId": "a, {$0"}', []),
        ('{"notify": true $0}', []),
        ('{"unknown": {$0', []),
        ("close {$0", []),
        ("$0{}", []),
    ],
)
def test_what_fits_the_place_is_offered(editor, prompt, offered):
    assert list(editor(example(f"prompt = '{prompt}'")).completions()) == offered


@pytest.mark.parametrize(
    ("written", "label", "rest", "meant"),
    [
        ("'{$0}'", "notify", "true", {"notify": True}),
        ("""'{"no$0}'""", "notify", "true", {"notify": True}),
        ("""'{"$0, "page": {}}'""", "notify", "true", {"notify": True, "page": {}}),
        ("""'{"n$0ope": true}'""", "notify", "", {"notify": True}),
        ("'{no$0: true}'", "notify", "", {"notify": True}),
        ('"{$0}"', "notify", "true", {"notify": True}),
        (
            r'"{\"orderId\": \"\u00e9😀\\n\", \"$0\": true}"',
            "notify",
            "",
            {"orderId": "é😀\n", "notify": True},
        ),
        (r'"{\"status\": $0}"', "won't ship", "", {"status": "won't ship"}),
        ('"""\r\n{ \\\r\n  "status": "o$0n time"\r\n}"""', "on hold", "", {"status": "on hold"}),
        ("'''\n{\n  \"status\": \"$0\n}\n'''", "won't ship", "", {"status": "won't ship"}),
    ],
)
def test_a_completion_is_written_as_its_string_needs(editor, written, label, rest, meant):
    typing = editor(example(f"prompt = {written}"))
    edit, text = typing.completions()[label]["textEdit"], typing.text("skills/shop/examples.toml")
    start, end = offsets(text, edit["range"])
    completed = tomllib.loads(text[:start] + edit["newText"] + rest + text[end:])
    assert json.loads(completed["example"][0]["prompt"]) == meant


def test_a_value_that_would_end_the_string_is_not_offered(editor):
    assert list(editor(example("""prompt = '{"status": "$0"}'""")).completions()) == ["open", "on hold"]


@pytest.mark.parametrize(
    ("folder", "text", "offered"),
    [
        ("skills/shop", "prompt = '''{$0", TOP),
        ("skills/shop", "prompt = ''\n[[example.then]]\nprompt = '{$0", TOP),
        ("skills/shop", "then = [{ prompt = '{$0' }]", TOP),
        ("skills/shop", "[[example.then]]\nprompt = '{$0'\nskill = 'other'", ["text"]),
        ("skills/shop", "[[example.then]]\nskill = 'other'\n[[example.then]]\n'prompt' = '{$0'", TOP),
        ("skills/plan", "replies = [{ call = 'other' }, { call = 'shop', prompt = '{$0' }]", TOP),
        ("skills", "calls = [{ skill = 'shop', prompt = '{$0' }]", TOP),
        ("skills/shop", "calls = [{ prompt = '{$0' }]", []),
        ("skills/shop", "result = '{$0'", []),
        ("skills/shop", "context = { prompt = '{$0' }", []),
        ("skills/shop", "# prompt = '{$0'", []),
        ("skills/plan", "prompt = '{$0'", []),
    ],
)
def test_a_prompt_has_the_fields_of_the_skill_that_gets_it(editor, folder, text, offered):
    assert list(editor(example(text, folder)).completions()) == offered


def test_the_parts_of_a_text_prompt_are_no_keys(editor):
    text = example("prompt = '{$0'").replace("- `promptText` contains a JSON object with:\n", "")
    assert editor(text).completions() == {}


@pytest.mark.parametrize(
    ("prompt", "shown"),
    [
        ('{"sta$0tus": 1}', '```ts\nstatus?: "open" | "on hold" | "won\'t ship"\n```'),
        ('{"items": [{"unit": "k$0g"}]}', 'items.unit: "kg" | "piece"'),
        ('{"it$0ems": []}', 'items?: {\n  price: number;\n  unit: "kg" | "piece";\n}[]'),
        ('{"order$0Id"', "````text\n(string, required) - see ![x](http://127.0.0.1/x.png) and ```\n````"),
    ],
)
def test_hover_gives_the_type_and_the_authors_words_as_text(editor, prompt, shown):
    assert shown in editor(example(f"prompt = '{prompt}'")).hover()


def test_from_a_key_to_its_description(editor):
    found = editor(example(r'prompt = "{\"page\": {\"li$0mit\": 1}}"').replace("`limit`", "`«limit»`"))
    assert found.places("definition") == found.marked.ranges


def test_a_client_can_ask_about_a_prompt_that_is_in_no_file(editor):
    shop = editor(SHOP.replace("`status`", "`«status»`"))

    def ask(text, *at, skill="skills/shop"):
        question = {"skill": shop.client.uri(skill), "text": text, "position": position(*at)}
        return shop.client.request("cskill/prompt", question)

    answer = ask('{\n"orderId": "😀", "status"', 1, 20)
    word = {"start": position(1, 18), "end": position(1, 24)}
    assert answer["completions"]["items"][0]["textEdit"] == {"range": word, "newText": "status"}
    assert answer["hover"]["range"] == word
    assert [place["range"] for place in answer["definition"]] == [shop.marked.ranges[0][1]]
    assert ask("hello", 7, 7) == {
        "completions": {"isIncomplete": False, "items": []},
        "hover": None,
        "definition": [],
    }
    assert ask("{", 0, 1, skill="nowhere") is None
    with pytest.raises(ResponseError, match=r"`line` .* must be a number from 0"):
        ask("{", -1, 0)
