import contextlib
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.editors import vscode
from tests.editors.rigs import environment
from tests.support.workspaces import write_files

LOOPBACK_ONLY = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "my agent"
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=LOOPBACK_ONLY)


@pytest.fixture(scope="session")
def extensions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extensions")
    vscode.install_extension(vscode.VSIX, folder, tmp_path_factory.mktemp("installer"))
    return folder


@pytest.fixture
def code(browser, extensions, workspace, tmp_path):
    """Opens the workspace, with the given files, in a VS Code that has seen nothing before."""
    with contextlib.ExitStack() as stack:

        def start(files, *, settings=None, trusted=True, env=None, extensions=extensions, opened=workspace):
            write_files(workspace, files)
            window = stack.enter_context(
                vscode.open_window(
                    browser,
                    extensions,
                    tmp_path / "vscode",
                    opened,
                    env or environment(),
                    settings=settings or {},
                    trusted=trusted,
                )
            )
            stack.callback(window.page.screenshot, path=tmp_path / "last.png")
            if any(workspace.rglob("*.md")):  # With no skill, no server starts.
                window.wait_for_server()
            return window

        yield start
