"""Drives VS Code, as code-server in Chromium, through what a user sees."""

import contextlib
import json
import re
import subprocess
from pathlib import Path
from urllib.parse import quote

import psutil
from playwright.sync_api import expect

from tests.editors.rigs import HERE, PATIENCE, RIGS, started, wait_for
from tests.support.workspaces import REPOSITORY, write_files

NODE = RIGS / "code-server/bin/node"
CODE_SERVER = [NODE, RIGS / "code-server/share/code-server/out/node/entry.js"]
VSIX = REPOSITORY / "vscode-extension/cskill.vsix"
ISOLATED = {"EXTENSIONS_GALLERY": "{}", "VSCODE_CLI": "1"}
"""No marketplace, and the test's own `PATH` rather than a login shell's."""

QUIET_SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.cursorBlinking": "solid",
    "editor.hover.enabled": "off",
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
    "git.enabled": False,
    "remote.autoForwardPorts": False,
    "security.workspace.trust.startupPrompt": "never",
    "js/ts.tsserver.automaticTypeAcquisition.enabled": False,
    "js/ts.tsserver.useSyntaxServer": "always",
    "telemetry.telemetryLevel": "off",  # The built-in extensions ignore `--disable-telemetry`.
    "workbench.hover.delay": 3_600_000,  # A tooltip could cover the next thing to click.
    "workbench.quickOpen.closeOnFocusLost": False,  # A view that opens late takes the focus.
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
}

HAS_STARTED = "performance.getEntriesByName('code/didCreateWorkbenchContributions/3').length > 0"
"""VS Code finishes starting in idle time, seconds after it looks ready. Until then `isWorkspaceTrusted` is
unset, and a palette opened meanwhile lacks the commands that need it for as long as it stays open."""

CLIPBOARD = ["clipboard-read", "clipboard-write"]

expect.set_options(timeout=PATIENCE * 1000)


def install_extension(vsix, extensions, home):
    command = [*CODE_SERVER, *_folders(home, extensions), "--install-extension", vsix]
    subprocess.run(command, check=True, capture_output=True, timeout=PATIENCE * 2)


def _folders(home, extensions):
    return ["--config", home / "config.yaml", "--user-data-dir", home, "--extensions-dir", extensions]


@contextlib.contextmanager
def open_window(browser, extensions, home, opened, env, *, settings, trusted):
    write_files(
        home,
        {
            "User/settings.json": json.dumps(QUIET_SETTINGS),
            "Machine/settings.json": json.dumps(QUIET_SETTINGS | settings),
        },
    )
    flags = "--auth none --disable-telemetry --disable-update-check --disable-proxy --bind-addr 127.0.0.1:0"
    command = [*CODE_SERVER, *_folders(home, extensions), *flags.split()]
    if trusted:
        command.append("--disable-workspace-trust")
    log = home / "code-server.log"
    with (
        log.open("w") as output,
        started(command, env={**env, **ISOLATED}, stdout=output, stderr=output) as process,
        browser.new_context(viewport={"width": 1280, "height": 760}, permissions=CLIPBOARD) as context,
    ):
        address = wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()), log.read_text)[0]
        context.add_init_script(path=HERE / "keep_notifications.js")
        page = context.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        kind = "folder" if opened.is_dir() else "workspace"
        page.goto(f"{address}/?{kind}={quote(str(opened))}")
        window = Window(page, process)
        window.wait_for_start()
        yield window


class Window:
    def __init__(self, page, process):
        self.page = page
        self.process = process
        self.box = page.locator(".quick-input-widget")
        self.status = page.locator('[id="cskill.cskill.status"]')
        self.position = page.locator('[id="status.editor.selection"]')
        self.editor = page.locator(".editor-group-container.active")
        self.output = page.locator(".output-view .view-lines")
        self.text = self.editor.locator(".monaco-editor .view-lines").first
        self.notebook = page.locator(".notebookOverlay")
        self.cells = self.notebook.locator(".cell-editor-part .view-lines")
        self.dialog = page.locator(".monaco-dialog-box")
        self.unsaved = page.locator(".tab.dirty")

    def wait_for_start(self):
        expect(self.page.locator(".activitybar").get_by_label("Code Skills").first).to_be_visible()
        wait_for(lambda: self.page.evaluate(HAS_STARTED), lambda: "VS Code did not finish starting.")
        assert self.page.evaluate("liftedLimits") == ["PURGE_TIMEOUT", "SPAM_PROTECTION"]

    def wait_for_server(self):
        """Until it has started, or failed to, a key such as F2 does nothing and commands are missing."""
        expect(self.status).to_contain_text(re.compile(r"[1-9]\d* skill|no server|server stopped"))

    def reload(self):
        with self.page.expect_navigation():
            self.command("Developer: Reload Window")
        self.wait_for_start()
        self.wait_for_server()

    @contextlib.contextmanager
    def slow_first_load(self, view):
        """The view's first rows arrive together with what follows them, as on a slow connection.

        Gives a function that waits until a text is among the messages that are held back.
        """
        held = self.page.evaluate_handle((HERE / "hold_messages.js").read_text(), view)

        def messages():
            return held.evaluate("held => held.text()")

        yield lambda text: wait_for(lambda: text in messages(), messages)
        held.evaluate("held => held.release()")

    def wait_until_watched(self, path):
        """The editor's file watcher starts late, and never learns of what changed before."""

        def watches():
            for process in [self.process, *self.process.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
                    if NODE.samefile(process.exe()):
                        for descriptor in Path(f"/proc/{process.pid}/fdinfo").iterdir():
                            yield descriptor.read_text()

        inode = f" ino:{path.stat().st_ino:x} "
        wait_for(lambda: any(inode in watch for watch in watches()), lambda: f"{path} is not watched.")

    def servers(self):
        """The language servers that this window is running."""
        found = []
        for child in self.process.children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                # For a moment after it is forked, a server's helper has the server's command line.
                if child.cmdline()[-1:] == ["server"] and child.ppid() not in [one.pid for one in found]:
                    found.append(child)
        return found

    def command(self, title):
        self.page.keyboard.press("F1")
        self.box.locator("input[type=text]").fill(f">{title}")
        self.pick(title)

    def open(self, path):
        self.page.keyboard.press("Control+P")
        self.box.locator("input[type=text]").fill(path)
        folder, _, name = path.rpartition("/")
        # Until the search has ended, the list still shows the files that were open before.
        self.pick(re.compile(f"{re.escape(name)}.*{re.escape(folder)}"))
        expect(self.editor.locator(f'.monaco-editor[data-uri$="/{path}"]')).to_be_visible()

    def go_to(self, line, column):
        self.page.keyboard.press("Control+G")
        self.box.locator("input[type=text]").fill(f":{line}:{column}")
        self.page.keyboard.press("Enter")
        expect(self.position).to_contain_text(f"Ln {line}, Col {column}")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def break_at(self, path, line):
        self.open(path)
        self.go_to(line, 1)
        self.press("F9")
        expect(self.editor.locator(".codicon-debug-breakpoint")).to_be_visible()

    def debugger(self, button):
        self.page.locator(".debug-toolbar").get_by_role("button", name=button).last.click()

    def change(self, text):
        """A row of the Changes view."""
        return self.row("Changes", text)

    def pick(self, text):
        self.box.locator(".monaco-list-row", has_text=text).first.click()

    def answer(self, question, text):
        """Types into the box that shows `question`."""
        expect(self.box.get_by_text(question).first).to_be_visible()
        self.box.locator("input:not([type=checkbox])").fill(text)
        self.page.keyboard.press("Enter")

    def show_skills(self):
        self.status.click()

    def row(self, view, text):
        pane = self.page.locator(".pane", has=self.page.locator(".pane-header", has_text=view))
        return pane.locator(".monaco-list-row", has_text=text)

    def skill(self, name):
        return self.row("Skills", re.compile(rf"^\s*{name}"))

    @contextlib.contextmanager
    def actions_shown(self):
        """A row shows its actions only under the mouse, which it loses when it moves or is drawn anew."""
        style = self.page.add_style_tag(content=".monaco-list-row .actions { display: block !important }")
        yield
        style.evaluate("style => style.remove()")

    def act_on(self, name, action):
        """Clicks an inline action in the Skills view."""
        with self.actions_shown():
            self.skill(name).get_by_role("button", name=action).click()

    def lens(self, title):
        return self.editor.locator(".codelens-decoration a", has_text=title).first

    def quick_fix(self, title):
        """From the hover. Ctrl+. is dropped if the light bulb asks, or an extension starts, meanwhile."""
        self.command("Go to Next Problem (Error, Warning, Info)")
        self.page.mouse.move(0, 0)  # Over the editor, it would close the hover.
        expect(self.editor.locator(".marker-widget")).to_be_visible()
        self.press("Control+K", "Control+I")
        self.editor.locator(".monaco-hover .action", has_text="Quick Fix").click()
        action = self.page.locator(".action-widget .monaco-list-row", has_text=title).first
        # The menu ignores clicks until the mouse has moved.
        action.hover(force=True)
        action.click()

    def rename(self, name):
        self.press("F2")
        box = self.editor.locator(".rename-box input")
        expect(box).to_be_focused()
        box.fill(name)
        self.press("Enter")

    def rename_in_explorer(self, old, new):
        """The open file's folders are unfolded there."""
        self.page.locator(".explorer-folders-view .monaco-list-row", has_text=old).first.click(button="right")
        self.page.get_by_role("menuitem", name="Rename").hover()
        self.press("Enter")
        self.page.locator(".explorer-folders-view input").fill(new)
        self.press("Enter")

    def notification(self, text):
        return self.page.locator(".notification-list-item", has_text=text)

    def press_in_notification(self, text, button):
        self.notification(text).get_by_role("button", name=button, exact=True).click()
