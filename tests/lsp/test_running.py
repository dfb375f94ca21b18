"""Running and testing through the server."""

import socket

import psutil
import pytest

from tests.execution.support import install_library
from tests.support.lsp_client import FULL_CAPABILITIES, ResponseError, path_of
from tests.support.model_server import ModelServer
from tests.support.workspaces import DESCRIPTOR, ENTRY, read_tree, skill_files, write_files

INDEX = "skills/demo/src/index.mjs"
THROWS = "function fail() {\n  throw new RangeError('too far');\n}\nexport const action = () => fail();\n"
HANGS = "export function action() { console.log('started'); for (;;); }\n"
ASKS = "export const action = ({ llmAgent }) => (console.error('?'), llmAgent.complete({ prompt: 'a' }));\n"
EXAMPLES = """\
# Kept.
[[example]]
name = "shouts"
prompt = "hi"
result = "HI"

[[example]]
name = "whispers"
prompt = "ho"
result = "ho"
"""


def events(client, kind):
    return [event for event in client.sent("cskill/runEvent") if event["kind"] == kind]


def test_a_run_gets_its_prompt_and_context_and_sees_the_current_files(serve):
    client = serve(skill_files("demo", "export const action = (a) => [a.promptText, a.context];"))
    context = {"jsonrpc": "2.0", "id": 1, "not a name": None}
    reply = client.execute("cskill.run", skill="skills/demo", prompt="é😀", context=context)
    assert (reply["ok"], reply["engine"], reply["result"][0]) == (True, "builtin", "é😀")
    assert context.items() <= reply["result"][1].items()
    write_files(client.root, {INDEX: ENTRY})
    client.open(INDEX, "unsaved")
    reply = client.execute("cskill.run", skill="skills/demo/cskill.md", prompt="hi")
    assert (reply["result"], reply["notes"]) == (
        "HI",
        ["The unsaved changes in src/index.mjs were not used."],
    )


@pytest.mark.parametrize(
    ("argument", "reason"),
    [
        ({}, "`skill`"),
        ({"skill": "untitled:1"}, "file URI"),
        ({"skill": "elsewhere"}, "not in a skill"),
        ({"skill": INDEX, "prompt": 5}, "`prompt`.* a string"),
        ({"skill": INDEX, "timeout": -1}, "`timeout`"),
        ({"skill": INDEX, "runtime": "old"}, "one of recursive"),
        ({"skill": INDEX, "example": "shout"}, "Did you mean `shouts`"),
    ],
)
def test_a_bad_argument_is_named(serve, argument, reason):
    with pytest.raises(ResponseError, match=reason):
        serve(skill_files(files={"examples.toml": EXAMPLES})).execute("cskill.run", **argument)


def test_a_failed_run_marks_its_line_until_the_next_edit(serve):
    client = serve(skill_files("demo", THROWS))
    client.open(INDEX)
    error = client.execute("cskill.run", skill=INDEX)["error"]
    assert (error["phase"], error["name"]) == ("action", "RangeError")
    assert [frame["location"]["range"]["start"]["line"] for frame in error["frames"]] == [1, 3]
    (mark,) = client.diagnostics(INDEX)
    assert (mark["code"], mark["range"]["start"]["line"]) == ("run-failed", 1)
    assert "RangeError: too far" in mark["message"]
    client.change(INDEX, " ", (0, 0))
    assert client.diagnostics(INDEX) == []


def test_a_mark_in_a_closed_file_goes_when_the_file_changes(serve):
    client = serve(skill_files("demo", THROWS))
    client.execute("cskill.run", skill=INDEX)
    client.wait_for_rules({INDEX: ["run-failed"]})
    write_files(client.root, {INDEX: "\n" + THROWS})
    client.wait_for_rules({})


def test_a_run_streams_never_blocks_diagnostics_and_can_be_cancelled(serve):
    client = serve(skill_files("demo", HANGS))
    running = client.begin_command("cskill.run", skill=INDEX, id="7")
    assert client.wait(lambda: events(client, "stdout")) == [
        {"id": "7", "kind": "stdout", "text": "started\n"}
    ]
    client.open("skills/demo/cskill.md", "# demo\n")
    client.wait_for_rules({"skills/demo/cskill.md": ["missing-input-format"]})
    client.notify("$/cancelRequest", {"id": running})
    reply = client.finish(running)
    assert (reply["error"]["phase"], reply["stdout"]) == ("cancelled", "started\n")
    assert client.diagnostics(INDEX) == []


def test_a_skill_cannot_reach_the_protocols_streams(serve):
    entry = """import fs from 'node:fs';
    export function action() {
        fs.writeSync(1, 'Content-Length: 2\\r\\n\\r\\n{}');
        fs.readFileSync(0);
        process.exit(3);
    }"""
    client = serve(skill_files("demo", entry))
    assert client.execute("cskill.run", skill=INDEX)["error"]["phase"] == "crash"
    assert list(client.skills()) == ["demo"]


def test_a_run_is_saved_as_an_example_with_the_models_replies(serve):
    with ModelServer("because") as model:
        client = serve(skill_files("demo", ASKS, {"examples.toml": "# Kept.\n"}), env=model.env())
        reply = client.execute("cskill.run", skill=INDEX, prompt="hi", id="1")
    assert (events(client, "stderr")[0]["text"], events(client, "model")[0]["reply"]) == (
        "?\n",
        "because",
    )
    client.open("skills/demo/examples.toml", "# Unsaved.\n")
    with pytest.raises(ResponseError, match="unsaved changes"):
        client.execute("cskill.saveExample", id=reply["id"], name="asks")
    client.close("skills/demo/examples.toml")
    location = client.execute("cskill.saveExample", id=reply["id"], name="asks")["location"]
    lines = path_of(location["uri"]).read_text().split("\n")
    assert (lines[0], lines[location["range"]["start"]["line"]]) == ("# Kept.", "[[example]]")
    assert client.execute("cskill.test", skill=INDEX)["passed"] == 1
    assert client.execute("cskill.run", skill=INDEX, example="asks")["result"] == "because"


def test_examples_are_tested_all_or_by_name(serve):
    client = serve(skill_files(files={"examples.toml": EXAMPLES}))
    reply = client.execute("cskill.test", skill=INDEX, id="t")
    assert (reply["ok"], reply["passed"], reply["failed"], reply["skills"][0]["path"]) == (
        False,
        1,
        1,
        "skills/demo",
    )
    assert [(event["name"], event["ok"]) for event in events(client, "example")] == [
        ("shouts", True),
        ("whispers", False),
    ]
    assert client.execute("cskill.test", skill=INDEX, examples=["shouts"])["ok"]


def test_the_inspector_listens_and_waits(serve):
    client = serve(skill_files())
    running = client.begin_command("cskill.run", skill=INDEX, id="1", inspect=True)
    (event,) = client.wait(lambda: events(client, "inspector"))
    assert event["url"].startswith(f"ws://127.0.0.1:{event['port']}/")
    socket.create_connection(("127.0.0.1", event["port"])).close()
    client.notify("$/cancelRequest", {"id": running})
    assert client.finish(running)["error"]["phase"] == "cancelled"


def test_a_run_that_its_debugger_kills_is_cancelled_and_marks_nothing(serve):
    client = serve(skill_files())
    running = client.begin_command("cskill.run", skill=INDEX, id="1", inspect=True)
    (event,) = client.wait(lambda: events(client, "inspector"))
    for child in psutil.Process(client.process.pid).children(recursive=True):
        if any(it.laddr.port == event["port"] for it in child.net_connections()):
            child.kill()
    assert client.finish(running)["error"]["phase"] == "cancelled"
    assert client.settled_rules() == {}


def test_a_skill_that_throws_below_a_plan_stands_under_its_step_and_has_its_line(serve):
    plan = '@a echo "1"\n@b demo $a\n@lastAnswer final_answer $b'
    desk = "# desk\n## Instructions\nAnswer.\n"
    client = serve({**skill_files("demo", THROWS), **skill_files("echo"), "skills/desk/oskill.md": desk})
    install_library(client.root, "main")
    replies = [plan, '@lastAnswer final_answer "no"']

    calls = client.execute("cskill.run", skill="skills/desk", prompt="go", replies=replies)["calls"]

    names = {call["id"]: (call["kind"], call["name"]) for call in calls}
    steps = [("step", "echo"), ("step", "demo")]
    assert [names[call["parent"]] for call in calls if call["kind"] == "skill"] == steps
    assert [kind for kind, _ in names.values()][2:6] == ["step", "skill", "step", "skill"]
    [failure] = [call["failure"] for call in calls if "failure" in call]
    place = failure["frames"][0]["location"]
    assert (place["uri"], place["range"]["start"]["line"]) == (client.uri(INDEX), 1)


def lenses(client, name):
    return {lens["command"]["title"]: lens for lens in client.ask("codeLens", name)}


def test_without_a_prompt_box_run_offers_the_examples(serve):
    client = serve(skill_files(files={"examples.toml": EXAMPLES}))
    offered = ["Run: shouts", "Run: whispers", "Test"]
    assert list(lenses(client, INDEX)) == offered
    assert list(client.actions("skills/demo/cskill.md")) == [*offered, "Write specs from the code"]
    assert [
        lens["range"]["start"]["line"] for lens in client.ask("codeLens", "skills/demo/examples.toml")
    ] == [1, 1, 6, 6]
    assert client.invoke(lenses(client, INDEX)["Run: shouts"]) == {"ok": True, "background": True}
    assert client.message("demo returned") == {"type": 3, "message": "demo returned: HI"}
    client.invoke(lenses(client, INDEX)["Test"])
    assert "whispers" in client.message("1 of 2 examples passed")["message"]


def test_with_a_prompt_box_there_is_one_run_lens_unless_lenses_are_off(serve):
    client = serve(skill_files(files={"examples.toml": EXAMPLES}), options={"promptBox": True})
    assert list(lenses(client, INDEX)) == ["Run", "Test"]
    client.notify("workspace/didChangeConfiguration", {"settings": {"cskill.codeLens": False}})
    assert lenses(client, INDEX) == {}


@pytest.mark.parametrize("capabilities", [{}, FULL_CAPABILITIES])
def test_a_long_result_is_shown_in_full(serve, capabilities):
    client = serve(skill_files(), capabilities)
    client.handlers["window/showDocument"] = lambda _: {"success": True}
    client.execute("cskill.run", skill=INDEX, prompt="line\n" * 500, background=True)
    shown = client.message("demo returned")["message"]
    if capabilities:
        shown = path_of(client.sent("window/showDocument")[0]["uri"]).read_text()
    assert "LINE\n" * 500 in shown


def test_background_work_replies_at_once_and_its_progress_can_cancel_it(serve):
    client = serve(skill_files("demo", HANGS), FULL_CAPABILITIES)
    assert client.execute("cskill.run", skill=INDEX, background=True)["background"]
    (begin,) = client.wait(lambda: client.sent("$/progress"))
    assert begin["value"] == {"kind": "begin", "title": "Running demo", "cancellable": True}
    client.notify("window/workDoneProgress/cancel", {"token": begin["token"]})
    client.message("cancelled")
    assert client.sent("$/progress")[-1]["value"] == {
        "kind": "end"
    }  # First, or Helix would wipe the message.


def test_an_untrusted_workspace_is_checked_but_nothing_runs(serve):
    files = skill_files(
        "demo", "export const run = () => 1;", {"examples.toml": EXAMPLES, "specs/index.mjs.md": "x"}
    )
    client = serve({**files, "skills/other/cskill.md": DESCRIPTOR}, options={"trusted": False})
    assert client.settled_rules()[INDEX] == ["missing-action"]
    before = read_tree(client.root)
    for command in ("run", "test", "draft", "generate", "applyPreview", "undoGenerate"):
        with pytest.raises(ResponseError, match="not trusted"):
            client.execute(f"cskill.{command}", skill=INDEX, background=True)
    assert lenses(client, INDEX) == {}
    assert [action for action in client.actions(INDEX).values() if "edit" not in action] == []
    assert read_tree(client.root) == before


def test_large_runs_are_forgotten_before_small_ones_would_be(serve):
    client = serve(skill_files("demo", "export const action = (a) => 'x'.repeat(a.promptText);"))

    def can_save(identifier):
        try:
            return client.execute("cskill.saveExample", id=identifier, name=identifier)["ok"]
        except ResponseError as error:
            return "no longer known" not in str(error)

    client.execute("cskill.run", skill="skills/demo", prompt="1", id="first")
    client.execute("cskill.run", skill="skills/demo", prompt="1", id="second")
    assert can_save("first")
    for identifier in ("large", "last"):
        client.execute("cskill.run", skill="skills/demo", prompt="9000000", id=identifier)
    assert not can_save("large")
    client.execute("cskill.run", skill="skills/demo", prompt="2", id="small")
    assert can_save("small")


def test_the_agent_is_asked_tested_and_drawn(serve):
    replies = 'replies = [{ call = "demo", prompt = "hi" }, { answer = "Done." }]'
    examples = f'[[example]]\nname = "a"\nprompt = "p"\n{replies}\ncalls = ["demo"]\n'
    client = serve(skill_files() | {"skills/examples.toml": examples})
    install_library(client.root, "main")
    assert client.execute("cskill.ask", example="a", id="1")["result"] == "Done."
    assert [event["offered"] for event in events(client, "planner")] == [["demo"]]
    assert client.execute("cskill.test", skill="skills/examples.toml")["passed"] == 1
    assert client.execute("cskill.graph")["offered"] == ["demo"]


def test_an_example_runs_in_a_scratch_copy_and_can_be_updated(serve):
    entry = "import fs from 'node:fs';\nexport const action = () => (fs.writeFileSync('log', ''), 'HI');"
    client = serve(skill_files("demo", entry, {"examples.toml": EXAMPLES}))
    assert client.execute("cskill.run", skill="skills/demo", example="shouts")["result"] == "HI"
    reply = client.execute("cskill.test", skill="skills/demo", update=True, coverage=True)
    assert (reply["ok"], reply["updated"][0]["examples"]) == (True, ["whispers"])
    assert reply["coverage"] == [{"path": INDEX, "lines": 1, "covered": 1, "missed": []}]
    assert not (client.root / "log").exists()


def test_examples_are_updated_and_measured_by_code_actions(serve):
    client, file = serve(skill_files(files={"examples.toml": EXAMPLES})), "skills/demo/examples.toml"
    client.invoke(client.actions(file, 8)["Update what it expects: whispers"])
    assert '+result = "HO"' in client.message("1 of 1 examples passed")["message"]
    client.invoke(client.actions(file)["Test with coverage"])
    client.message(f"{INDEX}: 1 of 1 lines ran.")
    counts = client.execute("cskill.test", skill=INDEX, coverage=True)["lineCounts"]
    assert list(counts) == [client.uri(INDEX)] and counts[client.uri(INDEX)]["1"] > 0


def test_a_watching_client_is_given_only_what_a_change_can_affect(serve):
    client = serve({**skill_files(files={"examples.toml": EXAMPLES}), **skill_files("other")})

    def tested(name=None):
        changes = {"changes": [{"uri": client.uri(name), "type": 2}]} if name else {}
        reply = client.execute("cskill.test", skill=INDEX, examples=["shouts"], watch=True, **changes)
        return [example["name"] for example in reply["skills"][0]["examples"]]

    assert tested() == ["shouts"]
    assert tested("skills/other/src/index.mjs") == []
    assert tested("skills/demo/examples.toml") == []
    assert tested(INDEX) == ["shouts"]


def test_the_list_of_skills_has_what_the_views_need(serve):
    files = {
        **skill_files("demo", "export { action } from '../../../helper.mjs';"),
        "helper.mjs": "\n\nexport const action = ;",
        "skills/desk/oskill.md": "# desk\n## Instructions\nAnswer.\n## Allowed Skills\n- demo\n- absent\n",
        "skills/examples.toml": '[[example]]\nname = "open\n',
    }
    client = serve(files)
    demo, desk = client.skills()["demo"], client.skills()["desk"]
    assert (demo["errors"], demo["firstProblem"]["uri"]) == (1, client.uri("helper.mjs"))
    assert (desk["allows"], desk["firstProblem"]["range"]["start"]["line"]) == ([demo["uri"]], 5)
    [agent] = client.request("cskill/skills", {})["agents"]
    assert "not valid TOML" in agent["exampleProblems"][0]["message"]
    assert (desk["warnings"], agent["warnings"]) == (1, 1)
    assert list(client.actions("skills/desk/oskill.md")) == ["Run"]


def test_a_skills_first_problem_is_the_one_that_explains_its_state(serve):
    drifting = "# demo\n## Input Format\nJSON with:\n- `status` (string)\n"
    entry = "export const action = ({ promptText }) => JSON.parse(promptText).state;\n"
    specs = {"specs/index.mjs.md": "New.\n", "specs/.backup/index.mjs.md": "Old.\n"}
    lacking = skill_files(
        "lacks", f"import 'pad';\n{entry}", {"cskill.md": drifting.replace("demo", "lacks")}
    )
    package = {"package.json": '{"dependencies": {"pad": "1"}}'}
    client = serve({**skill_files("demo", entry, {"cskill.md": drifting, **specs}), **lacking, **package})
    assert "skills/demo/cskill.md" in client.settled_rules()
    assert [(it["state"], client.name_of(it["firstProblem"]["uri"])) for it in client.skills().values()] == [
        ("stale", "skills/demo/specs/index.mjs.md"),
        ("needs-install", "skills/lacks/src/index.mjs"),
    ]
