"""Renames and moves in VS Code, and their undo."""

import pytest
from playwright.sync_api import expect

from tests.editors.rigs import wait_for_tree
from tests.editors.test_vscode_editing import DESK, SHOP
from tests.support.workspaces import read_tree, skill_files

TESTED = {
    **SHOP,
    "skills/desk/examples.toml": '[[example]]\nname = "a"\nprompt = "a"\ncalls = ["order-total"]\n',
}


def renamed(tree, name):
    return {
        it.replace("order-total", name): data.replace(b"order-total", name.encode())
        for it, data in tree.items()
    }


def test_a_rename_or_a_move_is_saved_and_undone_from_where_it_began(code, workspace):
    misplaced = skill_files(
        "lost", None, {"index.mjs": "export { action } from '../refund/src/index.mjs';\n"}
    )
    window = code({**SHOP, **misplaced})
    before = read_tree(workspace)

    def undo(notice):
        expect(window.notification(notice)).to_contain_text("Ctrl+Z undoes")
        expect(window.unsaved).to_have_count(0)
        window.press("Control+Z")
        wait_for_tree(workspace, before)
        expect(window.unsaved).to_have_count(0)
        expect(window.skill("")).to_contain_text(["Whole agent", "desk", "lost", "order-total", "refund"])
        expect(window.skill("")).to_have_count(5)

    window.show_skills()
    for path, line, name in [("skills/order-total/cskill.md", 1, "sum"), (DESK, 7, "total")]:
        window.open(path)
        window.go_to(line, 5)
        window.rename(name)
        expect(window.notification(f"is now skills/{name},")).to_be_visible()
        assert (workspace / f"skills/{name}/cskill.md").read_text().startswith(f"# {name}\n")
        assert (workspace / DESK).read_text().endswith(f"- {name}\n")
        undo(f"is now skills/{name},")

    window.open("skills/lost/cskill.md")
    window.quick_fix("Move")
    expect(window.skill("lost")).to_contain_text("ready")
    undo("is now skills/lost/src/index.mjs,")


def test_a_rename_to_a_taken_or_invalid_name_is_refused(code, workspace):
    window = code(SHOP)
    before = read_tree(workspace)
    window.open("skills/order-total/cskill.md")
    expect(window.status).to_contain_text("order-total: ready")

    for name, reason in [("refund", "already a `refund`"), ("it's mine", "not a name")]:
        window.go_to(1, 5)
        window.rename(name)
        expect(window.notification(reason)).to_be_visible()

    expect(window.text.locator(".view-line").first).to_have_text("# order-total")
    expect(window.unsaved).to_have_count(0)
    assert read_tree(workspace) == before


def test_a_script_is_renamed_from_its_command_or_in_the_explorer(code, workspace):
    text = "---\nname: pdf\ndescription: Reads PDFs.\n---\n`python scripts/old.py`\n"
    window = code({"pdf/SKILL.md": text, "pdf/scripts/old.py": "print(1)\n"})
    before, page = read_tree(workspace), workspace / "pdf/SKILL.md"
    expect(window.status).to_contain_text("1 skill")
    window.open("pdf/SKILL.md")
    window.go_to(5, 18)

    window.rename("scripts/new.py")
    expect(window.notification("is now pdf/scripts/new.py")).to_be_visible()
    assert page.read_text() == text.replace("old", "new")
    window.press("Control+Z")
    wait_for_tree(workspace, before)

    window.open("pdf/scripts/old.py")
    window.rename_in_explorer("old.py", "mine.py")

    expect(window.editor.locator('.monaco-editor[data-uri$="/mine.py"]')).to_be_visible()
    expect(window.notification("is now pdf/scripts/mine.py")).to_be_visible()
    assert page.read_text() == text.replace("old", "mine")


@pytest.mark.parametrize("start", ["allow-list", "title", "explorer"])
def test_the_names_agree_after_any_undo_or_redo(code, workspace, start):
    window = code(TESTED)
    before = read_tree(workspace)
    path = DESK if start == "allow-list" else "skills/order-total/cskill.md"

    def press(*keys, name):
        window.press(*keys)
        wait_for_tree(workspace, renamed(before, name))
        shown = path.replace("order-total", name)
        expect(window.editor.locator(f'.monaco-editor.focused[data-uri$="/{shown}"]')).to_contain_text(name)
        expect(window.unsaved).to_have_count(0)

    window.open(path)
    if start == "explorer":
        window.rename_in_explorer("order-total", "sum")
    else:
        window.go_to(7 if start == "allow-list" else 1, 5)
        window.rename("sum")
    expect(window.notification("is now skills/sum,")).to_be_visible()
    assert read_tree(workspace) == renamed(before, "sum")

    press("Control+Z", name="order-total")
    # A further press has nothing to undo, or else the Redo would not bring the new name.
    press("Control+Z", "Control+Z", "Control+Y", name="sum")
    press("Control+Y", "Control+Z", name="order-total")
    press("Control+Y", name="sum")

    # Another of its files undoes it too, and keeps what was written in a third since.
    window.open(DESK)
    window.press("Control+End")
    window.page.keyboard.insert_text("- refund\n")
    window.open(path := "skills/desk/examples.toml")
    before[DESK] += b"- refund\n"
    press("Control+Z", name="order-total")
    expect(window.notification("not undone")).to_have_count(0)
