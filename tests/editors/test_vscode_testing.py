"""Examples in the Test Explorer."""

import re

from playwright.sync_api import expect

from tests.support.workspaces import skill_files, write_files

EXAMPLES = "skills/echo/examples.toml"
ENTRY = """\
export function action({ promptText }) {
  if (promptText === "never") {
    return "not covered";
  }
  return promptText.toUpperCase();
}
"""
RIGHT = '[[example]]\nname = "right"\nprompt = "a"\nresult = "A"\n'
WRONG = '[[example]]\nname = "wrong"\nprompt = "b"\nresult = "not this"\n'


def open_explorer(window, *skills):
    """Returns a function that finds a row by its label, which ends with its state."""
    window.page.locator(".activitybar").get_by_label("Testing").first.click()
    explorer = window.page.locator(".test-explorer")
    for skill in skills:
        explorer.locator(".monaco-list-row", has_text=skill).locator(".monaco-tl-twistie").click()
    return lambda label: explorer.get_by_label(re.compile(label))


def test_a_wrong_result_is_a_diff_and_can_become_the_expectation(code, workspace):
    window = code(skill_files("echo", ENTRY, {"examples.toml": RIGHT + WRONG}))
    row = open_explorer(window, "echo")

    window.page.get_by_role("button", name="Run Tests", exact=True).click()

    expect(row(r"right \(Passed\)")).to_be_visible()
    row(r"wrong \(Failed\)").click()
    expect(window.editor.locator(".zone-widget .editor.original")).to_contain_text("not this")
    window.editor.get_by_text("Update Expectation").click()
    expect(row(r"wrong \(Passed\)")).to_be_visible()
    assert (workspace / EXAMPLES).read_text() == RIGHT + WRONG.replace("not this", "B")

    window.command("Test: Run All Tests with Coverage")
    covered = window.row("Test Coverage", "index.mjs")
    expect(covered).to_contain_text(re.compile(r"[1-9]\d\.\d+%"))
    covered.click()
    expect(window.editor.locator(".coverage-deco-miss").first).to_be_attached()


def test_a_mistake_in_the_examples_fails_their_run(code, workspace):
    window = code(skill_files("echo", ENTRY, {"examples.toml": RIGHT + WRONG.replace("result", "reslut")}))
    row = open_explorer(window, "echo")

    window.page.get_by_role("button", name="Run Tests", exact=True).click()

    expect(row(r"right \(Passed\)")).to_be_visible()
    expect(row(r"reslut.* \(Errored\)")).to_contain_text("Mistake in the file")
    expect(row(r"echo \(Errored\)")).to_be_visible()

    write_files(workspace, {EXAMPLES: RIGHT.replace('"a"', '"a')})
    expect(row("right")).to_have_count(0)
    window.open("skills/echo/src/index.mjs")
    window.lens("Test").click()
    expect(row(r"not valid TOML.* \(Errored\)")).to_contain_text("Mistake in the file")
    expect(window.page.locator(".part.panel")).to_contain_text("not valid TOML")
    expect(window.notification("")).to_have_count(0)


def test_an_example_is_debugged_and_runs_again_on_change(code, workspace):
    window = code(skill_files("echo", ENTRY, {"examples.toml": RIGHT}))
    window.break_at("skills/echo/src/index.mjs", 5)
    row = open_explorer(window, "echo")

    window.command("Test: Debug All Tests")

    expect(window.row("Call Stack", "action")).to_contain_text("5:")
    window.debugger("Continue")
    expect(window.page.locator(".debug-toolbar")).to_be_hidden()
    open_explorer(window)
    expect(row(r"right \(Passed\)")).to_be_visible()

    window.command("Test: Debug All Tests")
    expect(window.row("Call Stack", "action")).to_contain_text("5:")
    window.command("Debug: Stop")
    open_explorer(window)
    expect(row(r"right \(Skipped\)")).to_be_visible()

    window.command("Test: Clear All Results")
    # A row keeps its label when its result is cleared.
    summary = window.page.locator(".test-explorer")
    expect(summary).to_contain_text("No test results")
    window.command("Test: Start Continuous Run")
    expect(summary).to_contain_text("1/1")
    window.wait_until_watched(workspace / "skills/echo/src")
    write_files(workspace, {"skills/echo/src/index.mjs": ENTRY.replace("toUpperCase", "trim")})
    expect(row(r"right \(Failed\)")).to_be_visible()
