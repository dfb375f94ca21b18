"""How the extension finds, installs and keeps its server."""

import json
import re
import sys

import pytest
from playwright.sync_api import expect

from tests.editors.rigs import SERVER, SHOUT_SPEC, environment, wait_for
from tests.support.workspaces import skill_files, write_files

WORKING = skill_files("echo")

OLD_SERVER = f"""#!{sys.executable}
from pygls.lsp.server import LanguageServer

LanguageServer("cskill", "0.0.1").start_io()
"""


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


def marking_server(path, mark):
    """The real server, which leaves a mark when it is started."""
    return write_program(path, f'#!/bin/sh\ntouch "{mark}"\nexec "{SERVER}" "$@"\n')


def test_with_no_server_the_bundled_one_is_installed(code):
    window = code(WORKING, env=environment(server_on_path=False))
    expect(window.status).to_contain_text("no server")

    window.press_in_notification("needs the cskill server", "Install")

    expect(window.status).to_contain_text("1 skill", timeout=600_000)
    [server] = window.servers()
    assert "globalStorage" in server.cmdline()[-2]
    window.show_skills()
    window.act_on("echo", "Run Skill")
    window.answer("Run echo", "from the wheel")
    expect(window.row("Last Run", "Result")).to_contain_text("FROM THE WHEEL")


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (OLD_SERVER, "is too old for this extension"),
        ("#!/bin/sh\necho 'No module named cskill' >&2\nexit 1\n", "did not start"),
    ],
    ids=["mismatched", "dying"],
)
def test_an_unfit_server_gets_one_message_with_a_way_out(code, tmp_path, program, message):
    window = code(WORKING, settings={"cskill.server.path": write_program(tmp_path / "unfit", program)})

    expect(window.notification(message).get_by_role("button", name="Use Bundled Server")).to_be_visible()
    expect(window.notification("")).to_have_count(1)
    expect(window.status).to_contain_text("server stopped")

    write_program(tmp_path / "unfit", f'#!/bin/sh\nexec "{SERVER}" "$@"\n')
    window.show_skills()
    window.page.get_by_role("button", name="Restart Server").click()
    expect(window.skill("echo")).to_contain_text("ready")


def test_a_crashed_server_is_restarted_once_and_then_on_request(code, workspace):
    window = code(WORKING)
    expect(window.status).to_contain_text("1 skill")
    [first] = window.servers()
    window.open("skills/echo/src/index.mjs")
    expect(window.status).to_contain_text("echo: ready")
    (workspace / "skills/echo/src/index.mjs").unlink()
    expect(window.status).to_contain_text("echo: broken")

    first.kill()
    expect(window.notification("is being restarted")).to_be_visible()
    write_files(workspace, skill_files("second"))
    window.show_skills()
    expect(window.skill("second")).to_be_visible()
    # The new server is told of the open tab, and must not take its text for a new file.
    expect(window.skill("echo")).to_contain_text("broken")
    [second] = window.servers()

    second.kill()
    window.press_in_notification("crashed again", "Restart")
    write_files(workspace, skill_files("third"))
    expect(window.skill("third")).to_be_visible()
    assert len(window.servers()) == 1


def test_restricted_mode_checks_but_starts_nothing_of_the_workspace(code, workspace, tmp_path):
    mark = tmp_path / "started"
    planted = marking_server(workspace / ".venv/bin/cskill", mark)
    chosen = json.dumps({"cskill.server.path": planted, "cskill.node": planted})
    broken = skill_files("broken", entry="export const action = 1;\n")
    window = code({**SHOUT_SPEC, **broken, ".vscode/settings.json": chosen}, trusted=False)

    window.open("skills/broken/src/index.mjs")
    expect(window.editor.locator(".squiggly-error")).to_be_visible()
    window.show_skills()
    with window.actions_shown():
        expect(window.skill("shout").get_by_role("button", name="Generate from Specs")).to_be_disabled()
    assert not mark.exists()


def test_a_skill_md_starts_the_server_which_is_told_of_its_scripts(code, workspace, tmp_path):
    heard, folder = tmp_path / "heard", ".claude/skills/pdf"
    server = write_program(tmp_path / "listening", f'#!/bin/sh\ntee "{heard}" | "{SERVER}" "$@"\n')
    texts = {
        "SKILL.md": "---\nname: pdf\ndescription: Reads PDFs.\n---\nRead it.\n",
        "read.py": "print('a Python script')\n",
        "fill.js": "console.log('a JavaScript script');\n",
        "split": "#!/bin/bash\necho 'a shell script'\n",
    }
    files = {f"{folder}/{name}": text for name, text in texts.items()}
    window = code(files, settings={"cskill.server.path": server})
    expect(window.status).to_contain_text("1 skill")

    for path, text in files.items():
        window.open(path)
        wait_for(lambda text=text: json.dumps(text) in heard.read_text(), heard.read_text)

    window.wait_until_watched(workspace / folder)
    write_files(workspace, {f"{folder}/new.sh": "true\n"})
    wait_for(lambda: re.search(r"didChangeWatchedFiles[^\n]*/new\.sh", heard.read_text()), heard.read_text)


def test_granting_trust_switches_to_the_projects_server(code, workspace, tmp_path):
    mark = tmp_path / "started"
    marking_server(workspace / ".venv/bin/cskill", mark)
    window = code(WORKING, trusted=False)
    expect(window.status).to_contain_text("1 skill")
    assert not mark.exists()

    window.command("Workspaces: Manage Workspace Trust")
    window.page.get_by_text("Trust", exact=True).click()
    expect(window.page.get_by_text("You trust this folder")).to_be_visible()
    window.page.locator(".monaco-modal-editor-block").get_by_role("button", name="Close").first.click()

    wait_for(mark.exists)
    window.show_skills()
    window.act_on("echo", "Run Skill")
    window.answer("Run echo", "trusted")
    expect(window.row("Last Run", "Result")).to_contain_text("TRUSTED")
