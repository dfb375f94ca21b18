"""Running and debugging in VS Code."""

import tomllib

import pytest
from playwright.sync_api import expect

from tests.editors.rigs import environment, wait_for
from tests.execution.support import install_library
from tests.support.model_server import ModelServer
from tests.support.workspaces import skill_files

ASK = """\
export async function action({ promptText, llmAgent }) {
  console.log("thinking about " + promptText);
  if (promptText === "hang") await new Promise(() => setInterval(() => {}, 1000));
  if (promptText === "fail") refuse();
  return await llmAgent.complete({ prompt: promptText });
}

function refuse() {
  throw new RangeError("not today");
}
"""


def test_a_run_shows_its_model_calls_and_is_saved_as_an_example(code, workspace):
    with ModelServer("Paris") as model:
        window = code(skill_files("ask", ASK), env=environment(**model.env()))
        window.show_skills()
        window.act_on("ask", "Run Skill")
        window.answer("Run ask", "France")
        expect(window.row("Last Run", "Result")).to_contain_text("Paris")
    expect(window.row("Last Run", "Model call")).to_be_visible()
    expect(window.row("Last Run", "Request")).to_contain_text("France")
    expect(window.output).to_contain_text("thinking about France")

    window.row("Last Run", "Save as example").click()
    window.answer("example's name", "capital")

    expect(window.editor).to_contain_text("capital")
    [example] = tomllib.loads((workspace / "skills/ask/examples.toml").read_text())["example"]
    assert example == {
        "name": "capital",
        "prompt": "France",
        "replies": ["Paris"],
        "result": "Paris",
        "asked": ["France"],
    }


def test_a_run_streams_can_be_cancelled_and_leads_to_the_line_that_threw(code):
    window = code(skill_files("ask", ASK))
    window.show_skills()
    window.act_on("ask", "Run Skill")
    window.answer("Run ask", "fail")
    expect(window.row("Last Run", "Failed in action")).to_contain_text("RangeError: not today")
    window.row("Last Run", "refuse").click()
    expect(window.position).to_contain_text("Ln 9,")

    window.act_on("ask", "Run Skill")
    window.answer("Run ask", "hang")
    expect(window.output).to_contain_text("thinking about hang")
    window.row("Last Run", "Cancel").click()
    expect(window.row("Last Run", "Cancelled")).to_be_visible()

    window.act_on("ask", "Run Skill")
    expect(window.box.locator(".monaco-list-row")).to_contain_text(["hang", "fail"])
    window.pick("fail")
    expect(window.row("Last Run", "Failed in action")).to_be_visible()


@pytest.mark.parametrize("is_example", [False, True])
def test_debug_stops_at_a_breakpoint_in_action(code, is_example):
    """An example runs from a scratch copy."""
    entry = "export function action({ promptText }) {\n  const loud = promptText + '!';\n  return loud;\n}\n"
    example = '[[example]]\nname = "an example"\nprompt = "stop here"\nresult = "stop here!"\n'
    window = code(skill_files("echo", entry, {"examples.toml": example}))
    window.break_at("skills/echo/src/index.mjs", 2)
    expect(window.status).to_contain_text("echo: ready")

    window.command("Code Skills: Debug Skill")
    if is_example:
        window.box.get_by_text("an example").click()
    else:
        window.answer("Debug echo", "stop here")

    expect(window.row("Call Stack", "Paused on breakpoint")).to_be_visible()
    expect(window.row("Call Stack", "action")).to_contain_text("2:16")
    window.debugger("Continue")
    expect(window.row("Last Run", "Result")).to_contain_text("stop here!")
    expect(window.page.locator(".debug-toolbar")).to_be_hidden()


def test_the_debuggers_restart_and_stop_end_the_skill_where_it_stands(code, workspace):
    entry = """\
import fs from "node:fs";
export async function action({ llmAgent }) {
  fs.appendFileSync("log", "began\\n");
  fs.appendFileSync("log", "went on\\n");
  return llmAgent.complete({ prompt: "costs money" });
}
"""
    log, paused = workspace / "log", "Paused on breakpoint"

    def wait_for_pause(run):
        wait_for(lambda: log.read_text().count("began") == run, log.read_text)
        expect(window.row("Call Stack", paused)).to_be_visible()

    def wait_for_end():
        expect(window.row("Last Run", "Cancelled")).to_be_visible()
        expect(window.page.locator(".debug-toolbar")).to_be_hidden()

    with ModelServer("spent") as model:
        window = code(skill_files("ask", entry), env=environment(**model.env()))
        window.break_at("skills/ask/src/index.mjs", 4)
        expect(window.status).to_contain_text("ask: ready")
        window.command("Code Skills: Debug Skill")
        window.answer("Debug ask", "go")
        expect(window.row("Call Stack", paused)).to_be_visible()

        window.debugger("Restart")
        wait_for_pause(2)
        window.debugger("Disconnect")
        wait_for_end()

        window.command("Code Skills: Run Again")
        wait_for_pause(3)
        window.command("Debug: Stop")
        wait_for_end()

        assert (log.read_text(), model.requests) == ("began\n" * 3, [])
    expect(window.editor.locator(".squiggly-error")).to_have_count(0)
    expect(window.notification("")).to_have_count(0)


def test_an_orchestrator_and_the_whole_agent_run_with_a_tree_of_their_calls(code, workspace):
    def examples(called):
        replies = f'[{{ call = "{called}", prompt = "hi" }}, {{ answer = "Done by {called}." }}]'
        return f'[[example]]\nname = "plans"\nprompt = "p"\nreplies = {replies}\ncontains = "Done"\n'

    desk = "# desk\n## Instructions\nAnswer.\n## Session Type\nloop\n## Allowed Skills\n- echo\n"
    python = skill_files("snake", None, {"src/index.py": "def action(args):\n    return 1\n"})
    install_library(workspace, "main")
    window = code(
        {
            **skill_files("echo"),
            **skill_files("spare"),
            **python,
            "skills/desk/oskill.md": desk,
            "skills/desk/examples.toml": examples("echo"),
            "skills/examples.toml": examples("spare"),
        }
    )
    window.show_skills()

    window.act_on("desk", "Run Skill")
    window.pick("plans")

    expect(window.row("Last Run", "Planner")).to_have_attribute("aria-level", "1")
    expect(window.row("Last Run", "Skill call")).to_have_attribute("aria-level", "3")
    expect(window.output).to_contain_text("Done by echo.")

    window.act_on("Whole agent", "Test Skill")
    expect(window.page.locator(".test-output-peek-tree .codicon-testing-passed-icon").first).to_be_visible()

    window.open("skills/snake/src/index.py")
    window.command("Code Skills: Debug Skill")
    expect(window.notification("cannot debug `snake`")).to_be_visible()
    expect(window.box).to_be_hidden()
