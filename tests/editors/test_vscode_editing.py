"""Fixing, completing and creating in VS Code."""

import re
import shutil

from playwright.sync_api import expect

from tests.editors.rigs import wait_for_tree
from tests.support.command import cskill
from tests.support.workspaces import REPOSITORY, read_tree, skill_files

DESK = "skills/desk/oskill.md"
DESK_TEXT = "# desk\n\n## Instructions\nAnswer.\n\n## Allowed Skills\n- order-total\n"
SHOP = {**skill_files("order-total"), **skill_files("refund"), DESK: DESK_TEXT}
FIELDS = {
    "skills/shop/cskill.md": "# shop\n## Input Format\nJSON with:\n"
    "- `status` (`open` | `closed`): which orders\n",
    "skills/shop/examples.toml": """[[example]]\nname = "a"\nprompt = '{"status": "open"}'\n""",
    "skills/shop/src/index.mjs": "export function action({ promptText }) {\n"
    "  const { status } = JSON.parse(promptText);\n  return status;\n}\n",
}


def test_every_error_of_the_demo_is_fixed_by_quick_fixes(code, workspace):
    shutil.copytree(REPOSITORY / "fixtures/demo", workspace, dirs_exist_ok=True)
    window = code({})
    expect(window.status).to_contain_text("9 skills, 3 broken")
    window.show_skills()

    for name, position, fix, state in [
        ("greet-customer", "Ln 1,", "Export", "ready"),
        ("refund-quote", "Ln 1,", "Change to", "ready"),
        ("shipping-eta", "Ln 1,", "Move", "1 error"),
        ("shipping-eta", "Ln 6,", "Change the heading", "ready"),
        ("support-desk", "Ln 8,", "Change to", re.compile(r"ready\s*$")),
    ]:
        window.skill(name).click()
        expect(window.status).to_contain_text(name)
        expect(window.position).to_contain_text(position)
        window.quick_fix(fix)
        expect(window.skill(name)).to_contain_text(state)

    window.command("File: Save All")
    expect(window.unsaved).to_have_count(0)
    checked = cskill("check", "--format", "json", cwd=workspace)
    assert checked.code == 0
    assert {found["rule"] for found in checked.json["diagnostics"]} == {
        "entry-not-generated",
        "python-entry",
        "input-format-drift",
    }


def test_names_in_an_allow_list_are_completed_whole_and_group_the_view(code):
    window = code({**SHOP, DESK: DESK_TEXT.replace("order-total", "order-totals")})
    offered = window.page.locator(".suggest-widget.visible .monaco-list-row")
    window.open(DESK)
    expect(window.editor.locator(".squiggly-warning")).to_be_visible()

    window.go_to(7, 9)
    window.press("Control+Space")
    offered.filter(has_text="order-total").filter(has_not_text="totals").click()
    expect(window.text.locator(".view-line", has_text="order")).to_have_text("- order-total")

    window.show_skills()
    window.command("Code Skills: Group by Orchestrator")
    expect(window.skill("order-total")).to_have_attribute("aria-level", "2")
    expect(window.skill("refund")).to_have_attribute("aria-level", "1")

    window.open(DESK)
    window.go_to(8, 1)
    window.page.keyboard.type("- ")
    offered.filter(has_text="refund").click()
    expect(window.text.locator(".view-line", has_text="refund")).to_have_text("- refund")
    expect(window.skill("refund")).to_have_attribute("aria-level", "2")


def test_a_new_skill_gets_a_free_name_and_a_chosen_folder(code, workspace):
    window = code(
        {**skill_files("echo", folder="one/skills/echo"), **skill_files("own", folder="two/skills/own")}
    )
    expect(window.status).to_contain_text("2 skills")

    window.command("Code Skills: New Skill")
    expect(window.box.locator(".monaco-list-row")).to_have_text(["one/skills", "two/skills"])
    window.pick("two/skills")
    for name, reason in [
        ("echo", "one/skills/echo"),
        ("node_modules", "never looked for"),
        ("com1", "Windows"),
    ]:
        window.answer("New Skill", name)
        expect(window.box.locator(".quick-input-message")).to_contain_text(reason)
    window.answer("New Skill", "greet")
    window.pick("JavaScript")

    expect(window.status).to_contain_text("greet: ready")
    assert sorted(path.name for path in (workspace / "two/skills").iterdir()) == ["greet", "own"]


def test_a_field_is_completed_in_the_prompt_editor_and_renamed_from_the_code(code, workspace):
    window = code(FIELDS)
    before = read_tree(workspace)
    suggestions = window.page.locator(".suggest-widget .monaco-list-row")
    window.open("skills/shop/src/index.mjs")
    window.command("Open Prompt Editor")
    cell = window.notebook.locator(".cell-editor-part .view-lines").last
    expect(window.notebook.get_by_text("In the project")).to_be_visible()
    expect(window.notebook.locator(".monaco-editor.focused")).to_be_visible()
    window.page.keyboard.type('{"')
    expect(suggestions).to_contain_text(["status"])
    window.press("Tab", '"')
    expect(suggestions).to_contain_text(["open", "closed"])
    window.press("Tab")
    expect(cell).to_have_text('{"status": "open"')
    window.press("Home", "ArrowRight", "ArrowRight", "ArrowRight", "Control+K", "Control+I")
    expect(window.page.locator(".monaco-hover", has_text="which orders")).to_be_visible()

    window.open("skills/shop/src/index.mjs")
    window.go_to(2, 13)
    window.rename("state")

    renamed = {name: data.replace(b"status", b"state") for name, data in before.items()}
    entry = FIELDS["skills/shop/src/index.mjs"].replace("{ status }", "{ state: status }")
    wait_for_tree(workspace, {**renamed, "skills/shop/src/index.mjs": entry.encode()})
