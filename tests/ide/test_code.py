"""Completion and hover in JavaScript and Python."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cskill.ide.half_typed import continuations, keys_beside, read_typing
from cskill.languages.known import LANGUAGES

JAVASCRIPT = "//- skills/demo/src/index.mjs\n"
PYTHON = "//- skills/demo/src/index.py\n"
OTHER_SKILL = "\n//- skills/shout-loud/cskill.md\n# Shouter\n## Description\nSays it *loud*.\n"


@pytest.mark.parametrize(
    "code",
    [
        "export function action(args) { return args.$0; }",
        "export function action(input) {\n  const text = input.pro$0",
        "export function action(input) {\n  console.log(String(input?.$0\n  return 1;\n}\n",
        "export function action(input) {\n  if (input.$0\n}\n",
        "export const action = async (a) => {\n  const b = a;\n  return `😀 ${b.$0",
        "export function action({ $0 }) {}",
        "export async function action({ signal, $0",
        "export const action = ({ $0",
        "export const action = (a) => { const { user, $0 } = a; };",
        "export const action = (a) => a['$0",
        "function run(a) {\n  for (;;) {\n    a.$0\n\nexport { run as action };",
        "export function action(a) {\n  const brace = /[{'(]/, text = '}';\n  [a.$0",
        "exports.action = (a) => { a.$0 };",
    ],
)
def test_fields_of_args_however_it_is_written(editor, code):
    assert {"promptText", "llmAgent", "context"} <= set(editor(JAVASCRIPT + code).completions())


@pytest.mark.parametrize(
    "code",
    [
        "export function action(args) { return Math.$0; }",
        "export function action(args) { return [].map((args) => args.$0); }",
        "export function action(args) { // args.$0\n}",
        "export function action(args) { return 'args.$0'; }",
        "export function action(args) { return `llmAgent.$0`; }",
        "export function action(args) { return args.promptText.$0; }",
        "function other(args) { args.$0 }",
    ],
)
def test_general_javascript_is_left_alone(editor, code):
    assert editor(JAVASCRIPT + code).completions() == {}


def test_nothing_is_offered_outside_skills(editor):
    outside = editor("//- app.mjs\nexport function action({ llmAgent }) { llmAgent.exec$0utePrompt() }")
    assert (outside.completions(), outside.hover()) == ({}, None)


@pytest.mark.parametrize(
    ("runtime", "present", "absent"),
    [
        ("main", {"mainAgent", "signal"}, {"recursiveAgent", "sessionMemory"}),
        ("recursive", {"recursiveAgent", "sessionMemory"}, {"mainAgent", "signal"}),
        ("any", {"recursiveAgent", "mainAgent"}, {"prompt"}),
    ],
)
def test_fields_are_true_to_the_runtime(editor, runtime, present, absent):
    labels = set(editor(JAVASCRIPT + "export const action = (a) => a.$0", runtime).completions())
    assert present <= labels
    assert not absent & labels


@pytest.mark.parametrize(
    ("body", "runtime", "present", "absent"),
    [
        ("await model.$0", "any", "complete", "getSkills"),
        ("mainAgent.llmAgent.$0", "any", "complete", "getSkills"),
        ("mainAgent?.$0", "any", "executeSkill", "reloadSkills"),
        (
            "const agent = mainAgent ?? rest.recursiveAgent;\nagent.$0",
            "recursive",
            "reloadSkills",
            "executeSkill",
        ),
        ("model.executePrompt('a', { $0", "recursive", "tier", "prompt"),
        ("model.executePrompt('a', { $0", "main", "responseShape", "tier"),
        ("model.complete({ $0 })", "main", "prompt", "responseShape"),
        ("rest.recursiveAgent.executePrompt('a', { $0 })", "any", "skillName", "signal"),
        ("model.executePrompt('a', { responseShape: '$0", "any", "json-code", "fast"),
        ("model.executePrompt('a', { model: '$0' })", "main", "fast", "json"),
        ("mainAgent.executeSkill('shout-$0", "main", "shout-loud", "demo"),
        ("mainAgent.executeSkill(`shout-$0`)", "main", "shout-loud", "demo"),
        ("mainAgent.executeSkill(`$0", "main", "shout-loud", "demo"),
        ("model.executePrompt('a, tier', { responseShape: 'json', $0", "recursive", "tier", "responseShape"),
        (
            "model.executePrompt('a', { $0, 'responseShape': f(a, tier) })",
            "recursive",
            "tier",
            "responseShape",
        ),
        ('rest.recursiveAgent.executePrompt(1, { skillName: "$0" })', "recursive", "ask-user", "demo"),
    ],
)
def test_agents_options_and_values(editor, body, runtime, present, absent):
    code = f"export async function action({{ llmAgent: model, mainAgent, ...rest }}) {{\n{body}\n}}"
    labels = editor(JAVASCRIPT + code + OTHER_SKILL, runtime).completions()
    assert present in labels
    assert absent not in labels


@pytest.mark.parametrize(
    "pattern",
    [
        "{ context, $0",
        "{ $0, context }) => llmAgent",
        "{ context: { user, llmAgent }, $0 }) => 1",
        "{ context = f(1, llmAgent, 2), llm$0 }) => 1",
        "{ /* a, llmAgent, */ context, llmAg$0ent }) => 1",
    ],
)
def test_a_field_that_is_already_destructured_is_not_offered_again(editor, pattern):
    labels = editor(f"{JAVASCRIPT}export const action = ({pattern}").completions()
    assert "llmAgent" in labels
    assert "context" not in labels


def test_a_completion_replaces_what_was_typed(editor):
    typing = editor(JAVASCRIPT + "export const action = (a) => a.mainAgent.executeSkill('😀', '', a.«pro$0»")
    assert typing.completions()["promptText"]["textEdit"] == {
        "range": typing.marked.ranges[0][1],
        "newText": "promptText",
    }


def test_host_fields_and_an_action_in_another_file(editor):
    completions = editor("""
        //- cskill.toml
        host-fields = ["tenant"]
        //- skills/demo/src/index.mjs
        export { run as action } from './impl.mjs';
        //- skills/demo/src/impl.mjs
        export function run(input) {
          input.$0
    """).completions()
    assert {"promptText", "tenant"} <= set(completions)


def test_a_shared_helper_knows_the_agent_by_its_name(editor):
    completions = editor("""
        //- skills/demo/src/index.mjs
        export { action } from '../../../lib/ask.mjs';
        //- lib/ask.mjs
        export const ask = (llmAgent) => llmAgent.$0x;
    """).completions()
    assert "executePrompt" in completions


@pytest.mark.parametrize(
    ("code", "runtime", "expected"),
    [
        ("export const action = (a) => a.«prompt$0Text»;", "any", "The raw prompt"),
        ("export const action = ({ «llm$0Agent» }) => 1;", "any", "Calls the configured model"),
        ("export const action = ({ promptText }) => «prompt$0Text».trim();", "any", "The raw prompt"),
        ("export function action(a) {\n a.llmAgent.«execute$0Prompt»(", "any", "responseShape"),
        ("export const action = (a) => a.mainAgent.«execute$0Prompt»();", "any", "It ignores `skillName`"),
        ("export const action = (a) => a.«session$0Memory»;", "main", "Not in the main runtime"),
        ("export const action = (a) => a.«session$0Memory»;", "any", "In the recursive runtime only"),
        (
            "export const action = (a) => a.mainAgent.executeSkill('«shout$0-loud»');",
            "any",
            "```text\nSays it *loud*.",
        ),
    ],
)
def test_hover(editor, code, runtime, expected):
    hovering = editor(JAVASCRIPT + code + OTHER_SKILL, runtime)
    assert expected in hovering.hover()
    assert hovering.at_cursor("hover")["range"] == hovering.marked.ranges[0][1]


@pytest.mark.parametrize(
    ("code", "label", "inserted"),
    [
        ('def action(args):\n    return args["$0"]\n', "promptText", "promptText"),
        ("async def action(a):\n    if a.get('ma$0\n        pass\n", "mainAgent", "mainAgent"),
        ("def action(a):\n    print(a[$0", "sessionMemory", '"sessionMemory"'),
        ('x = (\ndef action(a):\n    model = a["llmAgent"]\n    model.$0\n', "complete", "complete"),
        ('def action(a):\n    a["llmAgent"].executePrompt("x", $0)', "responseShape", "responseShape="),
        ('def action(a):\n    a["mainAgent"].execute_skill("$0', "shout-loud", "shout-loud"),
        (
            'def action(a):\n    a["recursiveAgent"].executePrompt("", skill_name="$0',
            "shout-loud",
            "shout-loud",
        ),
        ("import json\ndef action(a):\n    return json.du$0", "dumps", "dumps"),
        ("from .impl import shout\ndef action(a):\n    return sh$0", "shout", "shout"),
        ("from .impl import $0", "shout", "shout"),
    ],
)
def test_python_completion(editor, code, label, inserted):
    sibling = "\n//- skills/demo/src/impl.py\ndef shout(): pass\n"
    assert (
        editor(PYTHON + code + sibling + OTHER_SKILL, "main").completions()[label]["textEdit"]["newText"]
        == inserted
    )


def test_python_hover_and_definition_run_nothing(editor):
    python = editor('''
        //- skills/demo/src/index.py
        from .impl import shout
        def action(args):
            return sho$0ut(args["promptText"])
        //- skills/demo/src/impl.py
        open(__file__ + ".ran", "w")
        def «shout»(text, times=1):
            """Says it *loud*."""
    ''')
    assert "shout(text, times=1)" in python.hover()
    assert "Says it *loud*." in python.hover()
    assert python.places("definition") == python.marked.ranges
    field = python.client.ask("hover", "skills/demo/src/index.py", (2, 25))
    assert "The raw prompt" in field["contents"]["value"]
    assert sorted(path.name for path in (python.root / "skills/demo/src").iterdir()) == [
        "impl.py",
        "index.py",
    ]


@given(st.text("ab.'\"`${}()[]/*#\\\n =,", max_size=30), st.integers(0, 30), st.booleans())
def test_any_half_typed_text_keeps_what_precedes_the_word(text, offset, is_python):
    typing = read_typing(text, min(offset, len(text)), LANGUAGES["python" if is_python else "javascript"])
    assert typing.start <= min(offset, len(text)) <= typing.end
    assert all(mended.startswith(text[: typing.start] + "WORD") for mended in continuations(typing, "WORD"))
    assert all(key in text[: typing.start] + text[typing.end :] for key in keys_beside(typing))


@pytest.mark.parametrize(
    ("entry", "helper", "label"),
    [
        ("ask({ it: args.llmAgent })", "export const ask = ({ it }) => it.$0", "executePrompt"),
        (
            "ask(args)",
            "export function ask(call) {\n  call.mainAgent.getSkills().map((it) => it.$0\n}",
            "shortName",
        ),
    ],
)
def test_completion_goes_wherever_the_flow_reaches(editor, entry, helper, label):
    files = "//- skills/demo/cskill.md\n# demo\n//- skills/demo/src/index.mjs\n"
    files += f"import {{ ask }} from '../../../lib.mjs';\nexport const action = (args) => {entry};\n"
    assert label in editor(f"{files}//- lib.mjs\n{helper}").completions()
