"""The prompt editor in VS Code."""

import json
import shutil
import tomllib

from playwright.sync_api import expect

from tests.editors.rigs import environment, wait_for
from tests.support.model_server import ModelServer
from tests.support.workspaces import REPOSITORY, read_tree, skill_files, write_files


def test_pasted_lines_reach_the_skill_whose_conversation_goes_on_and_is_saved(code, workspace):
    entry = """\
let turns = 0;
export const action = ({ promptText, tenant }) => `${++turns}: ${JSON.stringify(promptText)} for ${tenant}`;
"""
    window = code(skill_files("chat", entry))
    # An earlier turn may still be unfolded.
    cells, result = window.cells, window.row("Last Run", "Result").last
    window.show_skills()
    window.act_on("chat", "Run Skill")
    expect(window.box.get_by_text("Run chat")).to_be_visible()
    window.page.evaluate("navigator.clipboard.writeText('one\\ntwo')")

    window.press("Control+V")

    expect(cells.last.locator(".view-line")).to_have_text(["one", "two"])
    expect(window.notebook.get_by_text("In the project").last).to_be_visible()
    window.notebook.get_by_role("button", name="Run All").click()
    expect(result).to_contain_text('1: "one\\ntwo" for undefined')

    cells.first.click()
    window.press("Control+A")
    window.page.keyboard.insert_text('{"tenant": "acme"}')
    window.notebook.get_by_role("button", name="Run All").click()
    expect(result).to_contain_text('1: "one\\ntwo" for acme')

    window.notebook.get_by_text("Next turn").click()
    expect(window.notebook.get_by_text("Turn 2 of chat")).to_be_visible()
    cells.last.click()
    window.page.keyboard.insert_text("three")
    window.press("Control+Enter")
    expect(result).to_contain_text('2: "three" for acme')

    window.row("Last Run", "Save as example").click()
    window.answer("example's name", "talks")
    expect(window.text).to_contain_text("talks")
    [example] = tomllib.loads((workspace / "skills/chat/examples.toml").read_text())["example"]
    assert (example["prompt"], example["context"]) == ("one\ntwo", {"tenant": "acme"})
    assert example["then"] == [{"prompt": "three", "result": '2: "three" for acme'}]


def test_an_example_is_changed_in_a_scratch_copy_unless_the_user_picks_the_project(code, workspace):
    entry = """\
import fs from "node:fs";
export function action({ promptText }) {
  fs.writeFileSync("note", promptText);
  return promptText;
}
"""
    examples = '[[example]]\nname = "notes"\nprompt = "a"\nresult = "a"\n'
    window = code(skill_files("note", entry, {"examples.toml": examples}))
    result = window.row("Last Run", "Result")
    window.show_skills()
    window.act_on("note", "Run Skill")
    window.pick("notes")
    window.row("Last Run", "Change or continue").click()
    expect(window.notebook.get_by_text("Turn 1 of note")).to_be_visible()

    window.cells.last.click()
    window.page.keyboard.type("b")
    window.notebook.get_by_role("button", name="Run All").click()
    expect(result).to_contain_text("ab")
    assert not (workspace / "note").exists()

    window.notebook.get_by_text("In a scratch copy").last.click()
    window.pick("In the project")
    expect(window.notebook.get_by_text("In the project").last).to_be_visible()
    window.notebook.get_by_role("button", name="Run All").click()
    wait_for((workspace / "note").exists)


def test_an_example_of_the_demo_opens_whole_and_touches_no_real_file_and_no_model(code, workspace):
    shutil.copytree(REPOSITORY / "fixtures/demo", workspace, dirs_exist_ok=True)
    shutil.copytree(workspace / "tests/seed", workspace / "data")
    before = read_tree(workspace)
    with ModelServer('{"queue": "real"}') as model:
        window = code({}, env=environment(**model.env()))
        result = window.row("Last Run", "Result")
        window.show_skills()
        window.act_on("close-order", "Run Skill")
        window.pick("closes an order once")
        expect(result).to_contain_text(['"ok": true', '"ok": false'])

        window.act_on("close-order", "Run Skill")
        example = window.box.locator(".monaco-list-row", has_text="closes an order once")
        example.hover()
        example.get_by_label("Open in the Prompt Editor").click()
        expect(window.notebook.locator(".monaco-editor.focused")).to_be_visible()
        window.press("Control+Enter")
        expect(window.notebook.get_by_text("Next turn")).to_be_visible()
        expect(window.row("Last Run", "closes an order once")).to_be_visible()
        expect(result).to_contain_text(['"ok": false'])

        window.act_on("triage-ticket", "Run Skill")
        window.pick("follows the model")
        expect(result).to_contain_text(["billing"])
        window.row("Last Run", "Change or continue").click()
        expect(window.notebook.locator(".monaco-editor.focused")).to_contain_text("charged twice")
        window.press("End", "!", "Control+Enter")
        expect(window.row("Last Run", "Prompt")).to_contain_text("twice.!")
        expect(result).to_contain_text(["billing"])
    assert (read_tree(workspace), model.requests) == (before, [])


def test_saved_prompts_keep_their_place_and_go_on_with_code_that_changed_outside(code, workspace):
    entry = "let turns = 0;\nexport const action = () => `turn ${++turns} of OLD`;\n"
    cells = [{"kind": "note", "text": "Try it."}, *({"kind": "prompt", "text": text} for text in "abc")]
    released = {"version": 1, "skill": "file:///elsewhere/skills/chat", "cells": cells}
    window = code({**skill_files("chat", entry), "try.cskill-prompts": json.dumps(released)})
    result, saved = window.row("Last Run", "Result").last, workspace / "try.cskill-prompts"

    def take_turn(number, version):
        write_files(workspace, {"skills/chat/src/index.mjs": entry.replace("OLD", version)})
        window.cells.filter(has_text="abc"[number - 1]).click()
        window.press("Control+Enter")

    window.page.locator(".explorer-folders-view .monaco-list-row", has_text="try.cskill").click()
    expect(window.notebook.get_by_text("In a scratch copy").last).to_be_visible()
    take_turn(1, "first")
    expect(result).to_contain_text("turn 1 of first")
    take_turn(2, "second")
    expect(result).to_contain_text("turn 2 of second")

    window.notebook.get_by_text("In a scratch copy").last.click()
    window.pick("In the project")
    expect(window.notebook.get_by_text("In the project").last).to_be_visible()
    take_turn(1, "third")
    expect(result).to_contain_text("turn 1 of third")
    take_turn(2, "fourth")
    window.dialog.get_by_role("button", name="Go On with the Old Code").click()
    expect(result).to_contain_text("turn 2 of third")
    expect(window.row("Last Run", "Note")).to_contain_text("skills/chat/src/index.mjs changed")
    take_turn(3, "fifth")
    window.dialog.get_by_role("button", name="Start Again").click()
    expect(result).to_contain_text("turn 3 of fifth")

    window.command("File: Save All")
    expect(window.unsaved).to_have_count(0)
    assert json.loads(saved.read_text()) == {
        "version": 2,
        "skill": "skills/chat",
        "scratch": False,
        "cells": cells,
    }
