"""Orchestrators, dynamic skills, table skills and the whole agent, through each version of the library."""

import os

import pytest

from tests.support.model_server import ModelServer
from tests.support.systems import posix_only
from tests.testing.support import example

DESK = """# desk

## Description
Handles tickets.

## Instructions
Answer tickets.

## Allowed Skills
- shout
"""
LOOP = DESK + "\n## Session Type\nloop\n"
PREPARED = LOOP + "\n## Preparation\nLook it up.\n\n## Allowed Prep Skills\n- lookup\n"
SHOUTS = '[{ call = "shout", prompt = "hi" }, { answer = "Done." }]'
TABLE = (
    "# Orders Skill\n\n## Table Purpose\nOrders.\n\n## Fields\n\n### title\n\n#### Description\nIts title.\n"
)
ADAPTER = "export const setup = () => ({ dbAdapter: { query: async () => [{ title: 'o-17' }] } });"
SELECT = """'{"operation": "SELECT", "filter": {}}'"""


@pytest.fixture
def desk(app):
    app.skill("shout", "fs.writeFileSync('said', args.promptText); return args.promptText.toUpperCase();")
    app.skill("lookup", "return 'found';")
    return app


def orchestrator(project, descriptor, examples):
    project.write({"skills/desk/oskill.md": descriptor, "skills/desk/examples.toml": examples})


def tree(run):
    levels, lines = {None: -1}, []
    for call in run["calls"]:
        levels[call["id"]] = levels[call["parent"]] + 1
        if call["kind"] != "model":
            lines.append(
                f"{'  ' * levels[call['id']]}{call['kind']} {call['name']} "
                f"{' '.join(call['offered'] or ())}".rstrip()
            )
    return lines


def test_a_loop_with_preparation_is_traced_as_a_tree(desk):
    replies = '[{ call = "lookup", prompt = "x" }, { answer = "found" }, ' + SHOUTS[1:]
    keys = {"result": '"Done."', "calls": '["lookup", "shout"]', "files_after": '{ said = "hi" }'}
    orchestrator(desk, PREPARED, example(replies=replies, **keys))
    desk.passes("desk")
    assert tree(desk.cskill("run", "desk", "--example", "a", "--format", "json").json) == [
        "planner loop shout",
        "  planner loop preparation lookup",
        "    step lookup",
        "      skill lookup",
        "    step final_answer",
        "  step shout",
        "    skill shout",
        "  step final_answer",
    ]
    assert (
        '\n  - step shout "hi"\n    - skill shout took' in desk.cskill("run", "desk", "--example", "a").stderr
    )


def test_an_sop_plan_runs(desk):
    plan = """['''@a shout "hi"\n@lastAnswer final_answer $a''']"""
    orchestrator(desk, DESK, example(replies=plan, result='"HI"', calls='["shout"]'))
    desk.passes("desk")


@pytest.mark.parametrize(
    ("descriptor", "replies"),
    [
        (LOOP, SHOUTS),
        (DESK, """['''@a shout "hi"\n@lastAnswer final_answer $a''', '@lastAnswer final_answer "Done."']"""),
    ],
)
def test_a_tool_that_was_not_offered_is_named_and_fails_calls(desk, descriptor, replies):
    orchestrator(desk, descriptor.replace("- shout", "- lookup"), example(replies=replies, calls='["shout"]'))
    output = desk.fails("desk")
    assert "The planner chose `shout`, which it was not offered. It had lookup." in output
    assert "offered lookup" in output


def test_the_whole_agent_is_asked_and_tested(desk):
    # Main's own planner first picks the orchestrator. Recursive finds it by the words of the prompt.
    replies = SHOUTS
    if desk.generation == "main":
        replies = f'[{{ call = "desk", prompt = "x" }}, {SHOUTS[1:-1]}, {{ answer = "Done." }}]'
    keys = {"replies": replies, "result": '"Done."', "calls": '["desk", "shout"]'}
    desk.write({"skills/desk/oskill.md": LOOP, "skills/examples.toml": example(prompt="tickets", **keys)})
    assert "1 passed" in desk.passes()
    assert "1 passed" in desk.passes("skills/examples.toml")
    asked = desk.cskill("ask", "--example", "a", "--format", "json", cwd="skills/shout").json
    assert (asked["result"], asked["engine"], asked["changedFiles"]) == ("Done.", "library", ["../../said"])


def test_a_planned_run_is_saved_in_a_form_that_every_library_reads(desk):
    orchestrator(desk, LOOP, "")
    choices = (
        '{"tool": "shout", "prompt": "a", "toolPrompt": "a"}',
        '{"tool": "final_answer", "prompt": "b", "toolPrompt": "b"}',
    )
    with ModelServer(*choices) as model:
        assert desk.cskill("run", "desk", "go", "--scratch", "--save", "a", env=model.env()).code == 0
    assert 'replies = [{ call = "shout", prompt = "a" }, { answer = "b" }]' in desk.examples("desk")
    assert 'calls = ["shout"]' in desk.examples("desk")
    desk.passes("desk")


def test_an_orchestrator_keeps_its_skills_in_another_start_folder(desk):
    orchestrator(desk, LOOP, example(replies=SHOUTS, start_dir='"work"', calls='["shout"]'))
    desk.passes("desk")


@pytest.mark.parametrize(
    ("reply", "result"),
    [('"mode": "text", "text": "four"', "four"), ('"mode": "code", "code": "return 2 + 2;"', "4")],
)
def test_a_dynamic_skill_runs(app, reply, result):
    examples = example(replies=f"['{{{reply}}}']", contains=f'"{result}"')
    app.write({"skills/sum/dcgskill.md": "# sum\n\n## Prompt\nAdd.\n", "skills/sum/examples.toml": examples})
    app.passes()


def test_a_table_skill_gets_its_adapter_from_the_setup_and_keeps_its_code(app):
    code = "skills/orders/src/tskill.generated.mjs"
    examples = example(
        prompt="list orders", replies=f"[{SELECT}]", setup='"../../host.mjs"', contains='"o-17"'
    )
    app.write({code: "export const functions = {};", "host.mjs": ADAPTER})
    app.write({"skills/orders/tskill.md": TABLE, "skills/orders/examples.toml": examples})
    os.utime(app.root / code, (1, 1))
    app.passes()
    app.passes("--in-place")
    assert "has no database adapter" in app.cskill("run", "orders", "list").stderr
    (app.root / code).unlink()
    before, done = app.files(), app.cskill("run", "orders", "list")
    assert (done.code, app.files()) == (1, before)
    assert "--scratch" in done.stderr


def test_with_no_library_it_says_how_to_get_one_and_tests_the_rest(project):
    project.skill("shout", "return 1;", example(result="1"))
    orchestrator(project, LOOP, example(result="1"))
    for command in (("run", "desk", "x"), ("ask", "x")):
        done = project.cskill(*command)
        assert done.code == 2
        assert "npm install achillesAgentLib@" in done.stderr
    output = project.fails()
    assert "npm install achillesAgentLib@" in output
    assert "1 passed" in output


def test_the_graph_shows_what_is_offered_allowed_and_called(project):
    project.skill("shout", "return args.mainAgent.executeSkill('inner-cskill', '');")
    for name in ("lookup", "inner"):
        project.skill(name, "return 1;")
    project.write({"skills/desk/oskill.md": PREPARED.replace("- shout", "- shout\n- typo")})
    graph = project.cskill("graph", "--format", "json").json
    assert graph["offered"] == ["desk", "inner"]
    assert graph["edges"] == [
        {"from": "desk", "to": "shout", "kind": "allows"},
        {"from": "desk", "to": "lookup", "kind": "prepares"},
        {"from": "shout", "to": "inner", "kind": "calls"},
    ]
    assert graph["notes"] == ["desk names `typo`, which this agent does not find."]
    assert project.cskill("graph", "--runtime", "recursive", "--format", "json").json["offered"] == ["desk"]
    assert "  desk (orchestrator)\n    allows shout\n      calls inner\n" in project.cskill("graph").stdout


@posix_only
def test_an_empty_allow_list_allows_all_and_names_stay_text_in_mermaid(project):
    project.skill('a"]-->b', "return 1;")
    project.write({"skills/desk/oskill.md": "# desk\n"})
    assert project.cskill("graph", "--format", "mermaid").stdout.split("\n")[2:] == [
        '  s0["a#34;#93;--#62;b"]',
        '  s1{{"desk"}}',
        "  planner --> s0",
        "  planner --> s1",
        "  s1 -->|allows| s0",
        "",
    ]
