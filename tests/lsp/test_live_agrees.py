"""After any edits, renames, deletions and installs, the live server says what a fresh check says."""

import os
import random
import shutil
import sys

import pytest

from cskill.check.checker import Checker
from cskill.settings.user import UserSettings
from cskill.workspace.discovery import discover
from cskill.workspace.snapshot import Snapshot
from tests.support.lsp_client import path_of
from tests.support.workspaces import DESCRIPTOR, ENTRY, skill_files, write_files

NAMES = ("a", "b", "c")
ENTRIES = [
    ENTRY,
    ENTRY.replace("action", "acti0n"),
    "import { x } from '../../../lib/x.mjs';\n" + ENTRY,
    "import { y } from 'pack';\n" + ENTRY,
    "export { action } from '../../b/src/index.mjs';\n",
    "export const action = ({ mainAgent }) => mainAgent.executeSkill('c', '');\n",
]
CONTENTS = {
    **{f"skills/{name}/src/index.{suffix}": ENTRIES for name in NAMES for suffix in ("mjs", "js")},
    **{f"skills/{name}/cskill.md": [DESCRIPTOR, "# c\n## Input Format\nx\n", "# b\n"] for name in NAMES},
    "skills/a/specs/index.mjs.md": ["A spec."],
    "skills/plan/oskill.md": ["# plan\n## Allowed Skills\n- a\n- c\n"],
    "lib/x.mjs": ["export const x = 1;", "export const z = 1;", "export const x = ;"],
    "node_modules/pack/index.js": ["exports.y = 1;", "exports.z = 1;"],
    "package.json": ['{"type": "module"}', '{"type": "commonjs", "dependencies": {"pack": "1"}}'],
    "cskill.toml": ["runtime = 'main'", "exclude = ['skills/b']", "[rules]\nmissing-action = 'off'"],
}
FOLDERS = [*(f"skills/{name}" for name in NAMES), "skills/a/src", "lib", "node_modules"]


def fresh(root, buffers):
    """Open files' skills are checked even where the settings exclude them, so only helpers are opened."""
    snapshot = Snapshot({str(root / name): text for name, text in buffers.items()})
    with Checker(snapshot, UserSettings()) as checker:
        found = checker.check(discover(snapshot, str(root)))
    return {(os.path.realpath(d.path), d.span.line, d.rule, d.message) for d in found}


def live(client):
    client.skills()
    return {
        (str(path_of(uri)), found["range"]["start"]["line"], found["code"], found["message"])
        for uri, params in client.published.items()
        for found in params["diagnostics"]
    }


def disturb(client, buffers, choose):
    root, name = client.root, choose.choice(list(CONTENTS))
    first, second = (root / folder for folder in choose.sample(FOLDERS, 2))
    match choose.choice(["write"] * 5 + ["remove", "remove folder", "rename", "link", "type"]):
        case "write" if not any(path.is_symlink() for path in (root / name).parents):
            write_files(root, {name: choose.choice(CONTENTS[name])})
        case "remove" if (root / name).is_file():
            (root / name).unlink()
        case "remove folder" if first.is_dir():
            first.unlink() if first.is_symlink() else shutil.rmtree(first)
        case "rename" | "link" as how if first.is_dir() and second.parent == first.parent:
            if not os.path.lexists(second):
                first.rename(second) if how == "rename" else second.symlink_to(first)
        case "type" if buffers:
            client.close(buffers.popitem()[0])
        case "type" if not (root / "lib").is_symlink():
            buffers["lib/x.mjs"] = choose.choice(CONTENTS["lib/x.mjs"]) + " // unsaved"
            client.open("lib/x.mjs", buffers["lib/x.mjs"])


@pytest.mark.skipif(sys.platform != "linux", reason="only inotify reports a change before it returns")
@pytest.mark.parametrize("seed", range(int(os.environ.get("CSKILL_TEST_SEEDS", 2))))
def test_the_live_server_agrees_with_a_fresh_check(serve, seed):
    choose, buffers = random.Random(seed), {}
    client = serve({name: text for skill in NAMES for name, text in skill_files(skill).items()})
    for _ in range(25):
        for _ in range(choose.randint(1, 6)):
            disturb(client, buffers, choose)
        assert live(client) == fresh(client.root, buffers)
