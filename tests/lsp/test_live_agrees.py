"""After any edits, renames, deletions and installs, the live server says what a fresh check says."""

import os
import random
import sys

import pytest

from cskill.check.checker import Checker
from cskill.files.snapshot import Snapshot
from cskill.lsp.options import read_settings
from cskill.skills.discovery import discover
from tests.support.churn import CONTENTS, START, disturb
from tests.support.lsp_client import path_of, server_after

HELPER = "lib/x.mjs"
TRIMMING = "from cskill.check import live; live._MANY_SKILLS = live._MOST_MEMOS = 0"


def fresh(root, buffers):
    """Open files' skills are checked even where the settings exclude them, so only helpers are opened."""
    snapshot = Snapshot({str(root / name): text for name, text in buffers.items()})
    with Checker(snapshot, read_settings().user) as checker:
        found = checker.check(discover(snapshot, str(root)))
    return {(os.path.realpath(d.path), d.span.line, d.rule, d.message) for d in found}


def live(client):
    client.skills()
    return {
        (str(path_of(uri)), found["range"]["start"]["line"], found["code"], found["message"])
        for uri, params in client.published.items()
        for found in params["diagnostics"]
    }


def open_or_close(client, buffers, choose):
    if buffers:
        client.close(buffers.popitem()[0])
    else:
        buffers[HELPER] = choose.choice(CONTENTS[HELPER]) + " // unsaved"
        client.open(HELPER, buffers[HELPER])


@pytest.mark.skipif(sys.platform != "linux", reason="only inotify reports a change before it returns")
@pytest.mark.parametrize("seed", range(int(os.environ.get("CSKILL_TEST_SEEDS", 2))))
@pytest.mark.parametrize("limits", ["", TRIMMING], ids=["small", "trimmed"])
def test_the_live_server_agrees_with_a_fresh_check(serve, seed, limits):
    choose, buffers = random.Random(seed), {}
    client = serve(START, command=server_after(limits))
    for _ in range(25):
        for _ in range(choose.randint(1, 6)):
            if choose.random() < 0.15:
                open_or_close(client, buffers, choose)
            else:
                disturb(client.root, choose)
        assert live(client) == fresh(client.root, buffers)


def test_references_follow_edits_in_a_trimmed_workspace(serve):
    caller = "skills/a/src/index.mjs"
    calls = "export const action = ({ mainAgent }) => mainAgent.executeSkill('%s', '');\n"
    client = serve(START | {caller: calls % "b"}, command=server_after(TRIMMING))

    def callers_of(name):
        client.skills()
        place = {
            "textDocument": {"uri": client.uri(f"skills/{name}/cskill.md")},
            "position": {"line": 0, "character": 3},
        }
        found = client.request("textDocument/references", place | {"context": {"includeDeclaration": False}})
        return [it["uri"] for it in found or ()]

    assert (callers_of("b"), callers_of("c")) == ([client.uri(caller)], [])
    client.open(caller, calls % "c")
    assert (callers_of("b"), callers_of("c")) == ([], [client.uri(caller)])
