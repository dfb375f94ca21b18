"""An author's day in VS Code, with the packed extension."""

import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.editors import vscode
from tests.support.lsp_client import Client
from tests.support.workspaces import REPOSITORY, skill_files, write_files


def test_a_squiggle_is_fixed_by_its_quick_fix(code, workspace):
    window = code(skill_files("echo", entry="function action({ promptText }) {\n  return promptText;\n}\n"))
    expect(window.status).to_contain_text("1 skill, 1 broken")
    window.show_skills()
    window.skill("echo").click()
    expect(window.editor.locator(".squiggly-error")).to_be_visible()

    window.quick_fix(re.compile("export", re.IGNORECASE))

    expect(window.editor.locator(".squiggly-error")).to_have_count(0)
    expect(window.skill("echo")).to_contain_text("ready")
    window.lens("Run").click()
    window.answer("Run echo", "saved first")
    expect(window.row("Last Run", "Result")).to_contain_text("saved first")
    assert "export" in (workspace / "skills/echo/src/index.mjs").read_text()


def test_the_models_methods_come_before_the_editors_guesses(code):
    window = code(skill_files("ask", "export function action({ llmAgent }) {\n  return llmAgent\n}\n"))
    window.open("skills/ask/src/index.mjs")
    expect(window.status).to_contain_text("ask: ready")
    line = window.editor.locator(".view-line", has_text="return")
    line.click()

    window.page.keyboard.type(".")

    first = window.page.locator('.suggest-widget .monaco-list-row[data-index="0"]')
    expect(first).to_contain_text("executePrompt")
    first.click()
    expect(line).to_have_text(re.compile(r"^\s*return\sllmAgent\.executePrompt$"))


@pytest.fixture
def with_a_lent_model(tmp_path):
    """The extension, beside another that gives the editor a language model."""
    vsix, extensions = tmp_path / "provider.vsix", tmp_path / "extensions"
    with zipfile.ZipFile(vsix, "w") as archive:
        for path in (REPOSITORY / "tests/editors/model_provider").iterdir():
            archive.write(path, f"extension/{path.name}")
    for package in (vsix, vscode.VSIX):
        vscode.install_extension(package, extensions, tmp_path / "installer")
    return extensions


def test_the_editors_own_model_answers_a_skill(code, with_a_lent_model):
    entry = "export const action = ({ promptText, llmAgent }) => llmAgent.complete({ prompt: promptText });\n"
    window = code(skill_files("ask", entry), extensions=with_a_lent_model)
    window.show_skills()
    window.command("Code Skills: Configure Model")
    window.pick("The editor's language model")
    window.pick("Parrot")
    expect(window.notification("now uses Parrot")).to_be_visible()

    window.act_on("ask", "Run Skill")
    window.answer("Run ask", "a cracker")

    expect(window.row("Last Run", "Result")).to_contain_text("You said: a cracker")


def test_from_an_empty_folder_to_a_tested_skill(code, workspace):
    window = code({})
    window.page.locator(".activitybar").get_by_label("Code Skills").first.click()
    welcome = window.page.locator(".welcome-view", has_text="no skills here yet")
    expect(welcome).to_be_visible()
    assert not window.servers()

    welcome.get_by_role("button", name="New Skill").click()
    window.answer("skill's name", "greet")
    window.pick("JavaScript")
    expect(window.status).to_contain_text("greet: ready")

    window.lens("Test").click()

    expect(window.page.locator(".test-output-peek-tree .codicon-testing-passed-icon").first).to_be_visible()
    assert (workspace / "skills/greet/cskill.md").is_file()


def test_several_workspace_folders(code, workspace, tmp_path):
    def choose_folders(*names):
        project.write_text(json.dumps({"folders": [{"path": name} for name in (workspace.name, *names)]}))

    project = tmp_path / "both.code-workspace"
    write_files(tmp_path / "other", skill_files("echo", "export const action = () => 'from the other';\n"))
    choose_folders("other")
    window = code(skill_files("echo"), opened=project)
    expect(window.status).to_contain_text("2 skills")
    window.show_skills()

    window.act_on("echo.*other", "Run Skill")
    window.answer("Run echo", "which")
    expect(window.row("Last Run", "Result")).to_contain_text("from the other")

    window.wait_until_watched(project)
    choose_folders()
    expect(window.status).to_contain_text("1 skill")


def test_no_palette_command_has_the_id_of_a_server_command(workspace):
    """The client library would fail to register the server's, and the extension would not start."""
    with zipfile.ZipFile(vscode.VSIX) as archive:
        manifest = json.loads(archive.read("extension/package.json"))
    palette = {command["command"] for command in manifest["contributes"]["commands"]}
    server = Client(workspace).initialize()
    server.stop()
    served = set(server.result["capabilities"]["executeCommandProvider"]["commands"])

    assert {"cskill.run", "cskill.generate", "cskill.test"} <= served
    assert {command for command in palette | served if command.startswith("cskill.ui.")} == palette
    assert not palette & served
