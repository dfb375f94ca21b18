"""These tests share one server, and give it a new workspace folder each."""

import pytest

from tests.support.lsp_client import FULL_CAPABILITIES, Client, path_of
from tests.support.markers import parse_markers
from tests.support.workspaces import write_files


class Editor:
    def __init__(self, client, marked):
        self.client = client
        self.marked = marked
        self.root = client.root

    def at_cursor(self, feature, **params):
        return self.client.ask(feature, self.marked.cursor_file, self.marked.cursor, **params)

    def completions(self):
        found = self.at_cursor("completion")
        return {item["label"]: item for item in found["items"]} if found else {}

    def hover(self):
        found = self.at_cursor("hover")
        return found and found["contents"]["value"]

    def places(self, feature, **params):
        """In the form of `marked.ranges`."""
        found = self.at_cursor(feature, **params) or []
        return [(path_of(at["uri"]).relative_to(self.root).as_posix(), at["range"]) for at in found]

    def text(self, name):
        return (self.root / name).read_bytes().decode()


@pytest.fixture(scope="package")
def shared_client(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    client = Client(home, env={f"XDG_{name}_HOME": str(home) for name in ("CONFIG", "CACHE", "STATE")})
    yield client.initialize(FULL_CAPABILITIES, rootUri=None)
    assert client.stop() == ""


@pytest.fixture
def editor(shared_client, tmp_path):
    """Writes a marked text as a workspace, and opens the file that has the cursor."""
    client, opened = shared_client, []
    client.root = tmp_path.resolve()
    folder = [{"uri": client.uri(""), "name": "test"}]

    def editor(text, runtime=None):
        marked = parse_markers(text)
        write_files(client.root, {"cskill.toml": f"runtime = '{runtime or 'any'}'\n", **marked.files})
        client.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": folder, "removed": []}})
        if marked.cursor_file:
            client.open(marked.cursor_file)
            opened.append(marked.cursor_file)
        client.skills()
        return Editor(client, marked)

    yield editor
    for name in opened:
        client.close(name)
    client.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [], "removed": folder}})
