"""The commands of a `SKILL.md` skill in VS Code."""

import re
import tomllib

from playwright.sync_api import expect

from tests.support.command import cskill

SKILL = ".claude/skills/rows"
FRONT = "---\nname: {}\ndescription: Counts rows.\n---\n"
TEXT = """\
```sh
python scripts/count.py data.csv
python scripts/count.py <file>
python scripts/count.py --share
```
Or `python scripts/count.py --none`, or `python scripts/count.py $(check)`.
"""
SCRIPT = """\
import sys
if sys.argv[1] == "--share":
    print(1 / 0)
print(0 if sys.argv[1] == "--none" else len(open(sys.argv[1]).readlines()), "in all")
open("counted", "w").close()
"""
FILES = {
    f"{SKILL}/SKILL.md": FRONT.format("rows") + TEXT,
    f"{SKILL}/scripts/count.py": SCRIPT,
    ".claude/skills/prose/SKILL.md": FRONT.format("prose"),
    "data.csv": "a\nb\n",
    "one.csv": "a\n",
}


def test_a_lens_runs_its_command_in_a_copy_which_is_saved_or_continued(code, workspace):
    window = code(FILES)
    window.show_skills()
    window.open(f"{SKILL}/SKILL.md")
    runs = window.editor.locator(".codelens-decoration a", has_text=re.compile("^Run$"))
    output = window.row("Last Run", re.compile(r"^\s*Output")).last
    expect(window.lens("count.py $(check)")).to_be_visible()

    runs.nth(1).click()
    expect(output).to_contain_text("2 in all")
    expect(window.row("Last Run", "Finished")).to_contain_text("exit code 0")
    expect(window.row("Last Run", "Changed in the copy")).to_contain_text("counted")
    expect(window.output).to_contain_text("Finished")
    expect(window.output.locator(".view-line", has_text=re.compile(r"2\sin\sall"))).to_have_count(1)

    runs.nth(2).click()
    expect(window.row("Last Run", "Failed")).to_contain_text("exit code 1: ZeroDivisionError")
    window.row("Last Run", "count.py:3").click()
    expect(window.position).to_contain_text("Ln 3,")

    window.open(f"{SKILL}/SKILL.md")
    window.lens(re.compile("^Run…$")).click()
    expect(window.box.locator("input[type=text]")).to_be_focused()
    window.page.keyboard.type("one.csv\n")
    expect(output).to_contain_text("1 in all")
    window.row("Last Run", "Save as example").click()
    window.answer("example's name", "one row")
    expect(window.editor).to_contain_text("one row")
    [example] = tomllib.loads((workspace / SKILL / "examples.toml").read_text())["example"]
    assert (example["command"], example["files"]) == ("python scripts/count.py one.csv", {"one.csv": "a\n"})

    window.act_on("rows", "Run Skill")
    window.pick("count.py --none")
    expect(output).to_contain_text("0 in all")
    window.row("Last Run", "Change or continue").click()
    expect(window.notebook.get_by_text("In a scratch copy")).to_be_visible()
    expect(window.notebook.get_by_text("Command", exact=True)).to_be_visible()
    expect(window.notebook.get_by_text("Turn 1 of rows")).to_be_visible()
    expect(window.notebook.get_by_text(re.compile("Debug|Context"))).to_have_count(0)
    window.notebook.get_by_role("button", name="Run All").click()
    window.notebook.get_by_text("Next turn").click()
    expect(window.notebook.get_by_text("Turn 2 of rows")).to_be_visible()
    window.notebook.locator(".cell-editor-part .view-lines").last.click()
    window.press("Control+Space")
    expect(window.page.locator(".suggest-widget.visible")).to_contain_text("count.py --share")
    window.press("Escape")
    window.page.keyboard.insert_text("ls")
    window.press("Control+Enter")
    expect(output).to_contain_text("counted")
    assert not (workspace / "counted").exists()


def test_a_skill_md_is_drafted_tested_and_made(code, workspace):
    window = code(FILES)
    window.show_skills()
    with window.actions_shown():
        expect(window.skill("rows").get_by_role("button")).to_have_count(2)
        expect(window.skill("prose").get_by_role("button")).to_have_count(0)
    expect(window.skill("Whole agent")).to_have_count(0)

    window.act_on("rows", "Draft Examples")
    expect(window.editor.locator(".editor.modified")).to_contain_text("0 in all")
    window.change("Accept").click()
    expect(window.change("Undo the skill's last change")).to_be_visible()
    expect(window.change("Commands that fail")).to_be_visible()
    window.change("SKILL.md:8").click()
    expect(window.position).to_contain_text("Ln 8,")
    window.lens("Test").click()
    expect(window.page.locator(".test-output-peek-tree .codicon-testing-passed-icon").first).to_be_visible()
    window.page.locator(".activitybar").get_by_label("Testing").first.click()
    window.command("Test: Run All Tests with Coverage")
    expect(window.row("Test Coverage", "count.py")).to_contain_text("80.00%")

    window.command("Code Skills: New Skill")
    expect(window.box.locator(".monaco-list-row")).to_have_text([".claude/skills", "skills"])
    window.pick(".claude/skills")
    window.answer("skill's name", "greet")
    expect(window.box.locator(".monaco-list-row").first).to_contain_text("SKILL.md")
    window.press("Enter")
    expect(window.status).to_contain_text("greet: ready")
    assert cskill("test", ".claude/skills/greet", cwd=workspace).code == 0
