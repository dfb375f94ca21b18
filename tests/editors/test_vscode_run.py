"""Running and debugging in VS Code."""

import tomllib

from playwright.sync_api import expect

from tests.editors.rigs import environment
from tests.support.model_server import ModelServer
from tests.support.workspaces import skill_files

ASK = """\
export async function action({ promptText, llmAgent }) {
  console.log("thinking about " + promptText);
  if (promptText === "hang") await new Promise((resolve) => setTimeout(resolve, 600_000));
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
    assert example == {"name": "capital", "prompt": "France", "replies": ["Paris"], "result": "Paris"}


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


def test_debug_stops_at_a_breakpoint_in_action(code):
    entry = "export function action({ promptText }) {\n  const loud = promptText + '!';\n  return loud;\n}\n"
    window = code(skill_files("echo", entry))
    window.open("skills/echo/src/index.mjs")
    expect(window.status).to_contain_text("echo: ready")
    window.editor.locator(".view-line", has_text="const").click()
    window.page.keyboard.press("F9")
    expect(window.editor.locator(".codicon-debug-breakpoint")).to_be_visible()

    window.command("Code Skills: Debug Skill")
    window.answer("Debug echo", "stop here")

    expect(window.row("Call Stack", "Paused on breakpoint")).to_be_visible()
    expect(window.row("Call Stack", "action")).to_contain_text("2:16")
    window.page.locator(".debug-toolbar").get_by_role("button", name="Continue").click()
    expect(window.row("Last Run", "Result")).to_contain_text("stop here!")
    expect(window.page.locator(".debug-toolbar")).to_be_hidden()
