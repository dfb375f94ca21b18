"""Broken promises are reported and never expected. What a draft itself lacks is no finding."""

import json

import pytest

from tests.drafting.support import FIRST_LINE, JSON, PARSE, draft, examples, skill

OPERATIONS = f"{JSON}- `op` (string, required; `add` | `drop`)"
ADDS = f"{PARSE}if (input.op === 'add')\nreturn 'Added.';\n"
BROKEN = {
    "a listed value is refused": (OPERATIONS, f"{ADDS}throw new Error('No.');", '"drop"', "is listed", 1),
    "a listed value is not done yet": (
        OPERATIONS,
        f"{ADDS}if (input.op === 'drop')\nreturn 'Operation drop is not implemented.';\nreturn 'Invalid.';",
        '"drop"',
        "is listed",
        1,
    ),
    "a listed value crashes": (
        OPERATIONS,
        f"{ADDS}if (input.op === 'drop')\nreturn dropAll();\nreturn 'Invalid.';",
        '"drop"',
        "dropAll is not defined",
        1,
    ),
    "a sample returns nothing": (
        "A command.\nExamples:\n- start\n- stop",
        "if (args.promptText === 'stop')\nreturn;\nreturn 'Running.';",
        "stop",
        "returned undefined",
        3,
    ),
    "a sample is refused": (
        'JSON. Examples:\n- `{"size": 3}`\n- `{"size": "large"}`',
        f"{PARSE}if (isNaN(input.size))\nreturn {{ error: 'size must be a number' }};\nreturn 1;",
        '"large"',
        "This sample is refused",
        2,
    ),
    "an optional field is needed": (
        f"{JSON}- `title` (string, required)\n- `tags` (array of strings, optional)",
        f"{PARSE}return input.title + input.tags.join();",
        '{"title": "A sample text"}',
        "`tags` is optional",
        2,
    ),
    "a field is ignored": (
        f"{JSON}- `title` (string, required)\n- `colour` (string, optional)",
        f"{PARSE}return input.title;",
        '"colour"',
        "changes nothing",
        2,
    ),
    "a required field has another name in the code": (
        f"{JSON}- `colour` (string, required)",
        f"{PARSE}return `Painted ${{input.shade}}.`;",
        '"colour"',
        "changes nothing",
        1,
    ),
    "text is mangled": (
        f"{JSON}- `title` (string, required)",
        f"{PARSE}fs.writeFileSync('page', 'Title: TITLE'.replace('TITLE', input.title));\nreturn 'Done.';",
        "$&",
        "as other text",
        1,
    ),
}
SOUND = {
    "missing data": (
        'JSON. Examples:\n- `{"orderId": "A-9"}`',
        f"{PARSE}return `Invalid order ${{input.orderId}}.`;",
    ),
    "a failed look-up": (
        'JSON. Examples:\n- `{"orderId": "A-9"}`',
        f"{PARSE}return ({{}})[input.orderId].total;",
    ),
    "the placeholder reply": (
        OPERATIONS,
        f"{PARSE}const reply = await args.llmAgent.complete({{ prompt: 'a' }});\n"
        "if (input.op === 'add')\nreturn 'Added.';\nthrow new Error(`Invalid reply: ${reply}`);",
    ),
    "a missing key": (OPERATIONS, f"{ADDS}throw new Error('SHOP_API_KEY is required.');"),
    "a field that one operation needs": (
        f"{OPERATIONS}\n- `title` (string, optional)",
        f"{PARSE}if (input.op === 'add' && !input.title)\nreturn 'title is required';\nreturn 'Done.';",
    ),
    "a result that repeats the prompt": (
        f"{JSON}- `status` (string, required; `invalid` | `open`)",
        f"{PARSE}return `Now ${{input.status}}.`;",
    ),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_promise_is_reported_with_its_line_and_not_expected(project, case):
    described, code, in_prompt, in_message, line = BROKEN[case]
    skill(project, described, code)
    [finding] = draft(project)["findings"]
    assert in_prompt in finding["prompt"] and in_message in finding["message"]
    assert (finding["path"], finding["line"]) == ("skills/demo/cskill.md", FIRST_LINE + line)
    turns = [turn for it in examples(project).values() for turn in (it, *it.get("then", ()))]
    assert not any(in_prompt in turn["prompt"] for turn in turns)


def test_a_python_skill_s_refusal_is_found_too(project):
    code = "op = json.loads(args['promptText'])['op']\nreturn {'add': 'Added.'}[op]"
    skill(project, OPERATIONS, code, python=True)
    [finding] = draft(project)["findings"]
    assert json.loads(finding["prompt"]) == {"op": "drop"}
    assert list(examples(project)) == ["op add"]


@pytest.mark.parametrize("case", SOUND)
def test_no_finding_comes_of(project, case):
    skill(project, *SOUND[case])
    assert draft(project)["findings"] == []


OPS = f"{JSON}- `op` (string, required): `add` | `pow`\n"


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ("return None", "returns nothing"),
        ("return 'Sorry, we only add.'", "it is refused: Sorry"),
        ("raise Exception('Not implemented yet')", "it is refused"),
    ],
)
def test_a_listed_value_that_does_nothing_is_reported_and_not_recorded(project, other, said):
    skill(
        project, OPS, f"if json.loads(args['promptText'])['op'] == 'add':\n    return 3\n{other}", python=True
    )
    [finding] = draft(project)["findings"]
    assert (finding["prompt"], said in finding["message"]) == ('{"op": "pow"}', True)
    assert "pow" not in project.examples()


def test_a_sample_that_returns_nothing(project):
    skill(
        project,
        "A word, for example `a` or `b`.",
        "return 1 if args['promptText'] == 'a' else None",
        python=True,
    )
    assert [(it["prompt"], it["message"]) for it in draft(project)["findings"]] == [
        ("b", "This sample returns nothing.")
    ]


def test_a_missing_variable_is_named_and_is_no_finding(project):
    skill(project, 'JSON: `{"city": "Paris"}`', f"{PARSE}return process.env.REGION.trim() + input.city;")
    drafted = draft(project)
    assert drafted["findings"] == []
    assert 'env = { REGION = "value" }' in drafted["notes"][0]


def test_a_result_that_only_reads_like_a_refusal_is_no_finding(project):
    code = "return { 200: 'OK', 400: 'Bad Request: invalid syntax' }[args.promptText] ?? 'Other';"
    skill(project, "A status, such as `200` or `400`.", code)
    assert draft(project)["findings"] == []
