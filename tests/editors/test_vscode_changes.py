"""Generated code, written specs and migrations: each is a diff to accept."""

import json
import os
import re

from playwright.sync_api import expect

from tests.editors.rigs import SHOUT_CODE, SHOUT_SPEC, endpoint, wait_for
from tests.support.command import cskill
from tests.support.model_server import HANG, KEY, Events, ModelServer, events_for
from tests.support.workspaces import read_tree, skill_files, write_files

ENTRY, SPEC = "skills/shout/src/index.mjs", "skills/shout/specs/index.mjs.md"


def test_from_a_spec_to_a_tested_skill(code, workspace, tmp_path):
    entry = workspace / "skills/shout/src/index.mjs"
    with ModelServer(f"// first try\n{SHOUT_CODE}", SHOUT_CODE) as model:
        window = code(SHOUT_SPEC)
        window.show_skills()
        expect(window.skill("shout")).to_contain_text("not generated")

        window.act_on("shout", "Generate from Specs")
        window.press_in_notification("model", "Configure Model")
        window.pick("OpenAI-compatible")
        window.answer("base URL", model.url)
        window.answer("model's name", "test-model")
        window.answer("API key", KEY)
        expect(window.notification("now uses test-model")).to_be_visible()

        window.open("skills/shout/specs/index.mjs.md")
        window.lens("Generate").click()
        expect(window.editor.locator(".editor.modified")).to_contain_text("first try")
        expect(window.change("The examples ran")).to_contain_text("100%")
        window.editor.get_by_role("button", name="Reject Changes").click()
        expect(window.editor.locator(".editor.modified")).to_be_hidden()
        assert not entry.exists()

        window.act_on("shout", "Generate from Specs")
        window.editor.get_by_role("button", name="Accept Changes").click()
        expect(window.skill("shout")).to_contain_text("ready")
        assert entry.read_text() == SHOUT_CODE
        assert [request.headers["authorization"] for request in model.requests] == [f"Bearer {KEY}"] * 2

    window.act_on("shout", "Run Skill")
    window.answer("Run shout", "hello")
    expect(window.row("Last Run", "Result")).to_contain_text("HELLO!")
    assert not [name for name, data in read_tree(tmp_path / "vscode").items() if KEY.encode() in data]


def test_edited_code_is_replaced_only_with_consent_and_comes_back_with_undo(code, workspace):
    own = "export const action = () => 'written by hand';\n"
    files = {
        "specs/index.mjs.md": "Shout.\n",
        "specs/.backup/index.mjs.md": "Whisper.\n",
        "specs/mark.mjs.md": "Export `mark`.\n",
    }
    entry = workspace / "skills/shout/src/index.mjs"
    with ModelServer(f"{SHOUT_CODE}export const mark = '!';\n") as model:
        window = code(skill_files("shout", own, files), settings=endpoint(model))
        window.open("skills/shout/src/index.mjs")
        expect(window.status).to_contain_text("shout: stale")
        window.lens("Generate (2 stale)").click()
        expect(window.editor.locator(".multiDiffEntry")).to_have_count(2)
    accept = window.editor.get_by_role("button", name="Accept Changes")

    accept.click()
    window.dialog.get_by_role("button", name="Cancel").click()
    expect(window.dialog).to_be_hidden()
    assert entry.read_text() == own

    accept.click()
    window.dialog.get_by_role("button", name="Replace").click()
    expect(window.change("Wrote")).to_contain_text("src/mark.mjs")
    assert entry.read_text().startswith(SHOUT_CODE)

    window.change("Undo").click()
    expect(window.change("Restored 1 file, removed 1 file")).to_be_visible()
    assert entry.read_text() == own


def test_a_generation_asks_the_users_endpoint_and_can_be_cancelled(code, workspace):
    unfinished = Events([events_for("openai", ["export function"])[0], HANG])
    with ModelServer(unfinished) as model, ModelServer(SHOUT_CODE) as the_workspaces:
        files = {**SHOUT_SPEC, ".vscode/settings.json": json.dumps(endpoint(the_workspaces))}
        window = code(files, settings={**endpoint(model), "cskill.model.max-tokens": 1234})
        before = read_tree(workspace)
        window.show_skills()
        window.act_on("shout", "Generate from Specs")
        wait_for(model.asked.is_set)
        expect(window.notification("Generating shout")).to_contain_text(re.compile("src/index.mjs.*15 char"))
        assert model.requests[0].body["max_tokens"] == 1234

        window.press_in_notification("Generating shout", "Cancel")

        expect(window.notification("")).to_have_count(0)
        assert read_tree(workspace) == before
        assert not the_workspaces.requests


def test_accepted_code_takes_the_place_of_unsaved_text_which_is_kept(code, workspace):
    new = f"// the new code\n{SHOUT_CODE}"
    with ModelServer(SHOUT_CODE, new) as model:
        assert cskill("generate", cwd=write_files(workspace, SHOUT_SPEC), env=model.env()).code == 0
        window = code({SPEC: "Shout.\n"}, settings=endpoint(model))
        window.open(ENTRY)
        window.press("Control+End")
        window.page.keyboard.type("// my unsaved words")
        window.lens("Generate (1 stale)").click()
        expect(window.editor.locator(".editor.modified")).to_contain_text("the new code")
    expect(window.editor.locator(".editor.original")).to_contain_text("my unsaved words")

    window.change("Accept").click()
    expect(window.dialog).to_contain_text("has unsaved changes")
    window.dialog.get_by_role("button", name="Replace").click()

    expect(window.change("Kept your unsaved text")).to_contain_text("index.mjs")
    expect(window.editor.locator(f'.monaco-editor[data-uri$="/{ENTRY}"]')).to_contain_text("the new code")
    expect(window.unsaved).to_have_count(0)
    window.change("Run").click()
    window.answer("Run shout", "hi")
    expect(window.row("Last Run", "Result")).to_contain_text("HI!")
    assert (workspace / ENTRY).read_text() == new
    window.change("Kept your unsaved text").click()
    expect(window.text).to_contain_text("my unsaved words")


def test_an_open_question_locks_nothing_and_a_review_outlasts_a_reload(code, workspace):
    own = "export const action = () => 'written by hand';\n"
    files = {**SHOUT_SPEC, ENTRY: own, "skills/shout/specs/.backup/index.mjs.md": "Whisper.\n"}
    wrong = "export const action = () => 'wrong';\n"
    replies = [wrong] * 3 + [f"// rejected\n{SHOUT_CODE}", f"// accepted\n{SHOUT_CODE}"]
    with ModelServer(*replies) as model:
        window = code(files, settings=endpoint(model))
        window.show_skills()
        window.act_on("shout", "Generate from Specs")
        expect(window.change("No code could be made")).to_be_visible()
        expect(window.text.locator(".view-line", has_text="HI!").first).to_be_visible()
        expect(window.change("Configure model")).to_have_count(0)
        window.change("Show the rejected src/index.mjs").click()
        expect(window.text).to_contain_text("'wrong'")

        window.act_on("shout", "Generate from Specs")
        window.change("Accept").click()
        expect(window.dialog).to_contain_text("Replace it?")
        # The failure no longer holds, and another generation is not refused as under way.
        expect(window.change("No code could be made")).to_have_count(0)
        expect(window.page.locator(".tab", has_text="failed")).to_have_count(0)
        other = cskill("generate", "--undo", cwd=workspace, env=window.process.environ())
        assert "no generation to undo" in other.stdout + other.stderr
        window.dialog.get_by_role("button", name="Cancel").click()
        window.change("Reject").click()
        expect(window.change("")).to_have_count(0)
        expect(window.notification("")).to_have_count(0)

        window.act_on("shout", "Generate from Specs")
        expect(window.editor.locator(".editor.modified")).to_contain_text("accepted")
    assert (workspace / ENTRY).read_text() == own

    window.reload()

    expect(window.editor.locator(".editor.modified")).to_contain_text("accepted")
    window.editor.get_by_role("button", name="Accept Changes").click()
    window.dialog.get_by_role("button", name="Replace").click()
    expect(window.change("Wrote")).to_be_visible()
    assert (workspace / ENTRY).read_text() == replies[-1]


def test_a_migration_is_reviewed_accepted_and_undone(code, workspace):
    old = "export const action = (args) => args.prompt;\n"
    files = skill_files("old", old, {"cskill.md": None, "cgskill.md": "# old\n## Input Format\nText.\n"})
    files["skills/old/examples.toml"] = "[[example]]\nname = 'echo'\nprompt = 'a'\nresult = 'a'\n"
    window = code({**files, "host.mjs": "new RecursiveSkilledAgent();\n", "package.json": "{}"})
    before = read_tree(workspace)
    expect(window.status).to_contain_text("1 skill")

    window.command("Code Skills: Migrate to the Latest Library")

    expect(window.editor.locator(".multiDiffEntry", has_text="promptText")).to_be_visible()
    expect(window.change("RecursiveSkilledAgent")).to_contain_text("host.mjs:1")
    expect(window.change("1 example vouches")).to_be_visible()
    assert read_tree(workspace) == before
    window.change("Accept").click()
    expect(window.change("Migrated 2 files")).to_be_visible()
    expect(window.skill("old")).to_contain_text("ready")
    window.command("Code Skills: Migrate to the Latest Library")
    expect(window.change("Nothing to rewrite")).to_be_visible()
    window.change("Undo").click()
    expect(window.change("Migrated 2 files")).to_have_count(0)
    expect(window.change("Restored 2 files")).to_be_visible()
    assert read_tree(workspace) == before


def test_the_last_change_is_undone_whoever_made_it_and_unsaved_text_is_kept(code, workspace):
    with ModelServer(SHOUT_CODE, f"// the new code\n{SHOUT_CODE}") as model:
        assert cskill("generate", cwd=write_files(workspace, SHOUT_SPEC), env=model.env()).code == 0
        window = code({SPEC: "Shout.\n"}, settings=endpoint(model))
        window.show_skills()
        window.act_on("shout", "Generate from Specs")
        window.change("Accept").click()
        expect(window.change("Wrote")).to_be_visible()
    entry = window.editor.locator(f'.monaco-editor[data-uri$="/{ENTRY}"]')
    expect(entry).to_contain_text("the new code")
    assert cskill("new", "greet", cwd=workspace, env=window.process.environ()).code == 0
    expect(window.skill("greet")).to_be_visible()

    window.command("Code Skills: Undo Last Change")

    expect(window.change("Removed")).to_contain_text("cskill new")
    expect(window.skill("greet")).to_have_count(0)
    expect(window.change("Wrote")).to_be_visible()

    entry.click()
    window.page.keyboard.insert_text("// my unsaved words")
    expect(window.unsaved).to_have_count(1)
    window.command("Code Skills: Undo Last Change")
    window.dialog.get_by_role("button", name="Replace").click()

    expect(window.change("Restored")).to_contain_text("cskill generate")
    expect(window.change("Wrote")).to_have_count(0)
    expect(window.unsaved).to_have_count(0)
    expect(entry).not_to_contain_text("the new code")
    assert (workspace / ENTRY).read_text() == SHOUT_CODE
    window.change("Kept your unsaved text").click()
    expect(window.text).to_contain_text("my unsaved words")


def test_specs_are_written_from_the_code_and_follow_an_edit(code, workspace):
    first, second = "Shout the prompt.\n", "Shout the prompt, never in a whisper.\n"
    replies = [f"```markdown\n{first}```", SHOUT_CODE, f"```markdown\n{second}```", SHOUT_CODE]
    files = {name: text for name, text in SHOUT_SPEC.items() if name != SPEC}
    with ModelServer(*replies) as model:
        window = code({**files, ENTRY: SHOUT_CODE}, settings=endpoint(model))
        window.open(ENTRY)
        expect(window.status).to_contain_text("shout: ready")

        window.command("Code Skills: Write Specs from the Code")
        expect(window.editor.locator(".editor.modified")).to_contain_text("Shout the prompt.")
        expect(window.change("Proved")).to_be_visible()
        window.change("Accept").click()
        expect(window.change("Wrote specs/index.mjs.md")).to_be_visible()
        assert (workspace / SPEC).read_text() == first

        window.open(ENTRY)
        window.press("Control+End")
        # In one piece: a lone slash is a problem too for a moment, and the quick fix would go there.
        window.page.keyboard.insert_text("// Never whisper.")
        expect(window.editor.locator(".squiggly-info")).to_be_visible()
        window.quick_fix("Update the spec from this edit")
        expect(window.editor.locator(".editor.modified")).to_contain_text("never in a whisper")
    window.change("Accept").click()

    wait_for(lambda: (workspace / SPEC).read_text() == second)
    assert (workspace / ENTRY).read_text() == f"{SHOUT_CODE}// Never whisper."


def test_views_are_whole_when_they_change_during_their_first_load(code, tmp_path):
    files = {name: text for name, text in SHOUT_SPEC.items() if name != SPEC}
    # The run's end must be its view's only change, as a later refresh would repair the view.
    os.mkfifo(pipe := tmp_path / "pipe")
    wait = "import fs from 'node:fs';\nexport const action = (it) => fs.readFileSync(it.promptText, 'utf8');"
    with ModelServer("```markdown\nShout.\n```", SHOUT_CODE) as model:
        window = code({**files, ENTRY: SHOUT_CODE, **skill_files("wait", wait)}, settings=endpoint(model))
        window.open(ENTRY)
        expect(window.status).to_contain_text("shout: ready")
        window.show_skills()

        with window.slow_first_load("cskill.changes") as wait_until_held:
            window.command("Code Skills: Write Specs from the Code")
            wait_until_held("New specs")
        expect(window.change("Accept")).to_be_visible()

    with window.slow_first_load("cskill.lastRun") as wait_until_held:
        window.act_on("wait", "Run Skill")
        window.answer("Run wait", str(pipe))
        wait_until_held("Running")
        pipe.write_text("HELLO!")
        wait_until_held('"cskill.run","finished"')
    expect(window.row("Last Run", "Result")).to_contain_text("HELLO!")


def test_a_spec_beside_existing_code_is_offered_the_ways_to_start(code, workspace):
    with ModelServer("```markdown\nShout, as the code does.\n```", SHOUT_CODE) as model:
        window = code({**SHOUT_SPEC, ENTRY: SHOUT_CODE}, settings=endpoint(model))
        window.open(SPEC)
        window.lens("Generate (1 not tracked)").click()
        expect(window.change("Generate the code again")).to_be_visible()

        window.change("Update the spec from the code").click()
        expect(window.editor.locator(".editor.modified")).to_contain_text("as the code does")
    window.change("Reject").click()

    window.act_on("shout", "Generate from Specs")
    window.change("Mark the code as up to date").click()
    expect(window.change("Recorded src/index.mjs")).to_be_visible()
    window.open(SPEC)
    expect(window.lens("Generate (0 stale)")).to_be_visible()
    assert [(workspace / name).read_text() for name in (SPEC, ENTRY)] == [SHOUT_SPEC[SPEC], SHOUT_CODE]


def test_a_skill_with_no_examples_drafts_them(code, workspace):
    descriptor = "# shop\n\n## Input Format\nJSON with:\n- `status` (string, required; `open` | `lost`)\n"
    entry = """\
export function action({ promptText }) {
  const { status } = JSON.parse(promptText);
  if (status !== "open") throw new Error(`Unknown status: ${status}`);
  return "3 orders";
}
"""
    examples = workspace / "skills/shop/examples.toml"
    window = code(skill_files("shop", entry, {"cskill.md": descriptor}))
    window.show_skills()
    window.open("skills/shop/src/index.mjs")

    window.lens("Draft examples").click()

    expect(window.editor.locator(".editor.modified")).to_contain_text("3 orders")
    expect(window.change("A draft records what the skill does")).to_be_visible()
    assert not examples.exists()
    window.change("Accept").click()
    expect(window.change("Undo the skill's last change")).to_be_visible()
    assert cskill("test", cwd=workspace).code == 0

    window.change("cskill.md:5").click()
    expect(window.position).to_contain_text("Ln 5,")
    expect(window.lens("Test")).to_be_visible()

    window.change("Undo the skill's last change").click()
    expect(window.change("Removed 1 file")).to_be_visible()
    expect(window.change("Undo the skill's last change")).to_be_hidden()
    assert not examples.exists()
    window.act_on("shop", "Draft Examples")
    expect(window.change("Drafted examples")).to_be_visible()
