"""`cskill.draft`."""

import pytest

from tests.support.lsp_client import FULL_CAPABILITIES, ResponseError
from tests.support.workspaces import read_tree, skill_files, write_files

SKILL, EXAMPLES = "skills/demo", "skills/demo/examples.toml"
DESCRIPTOR = "# demo\n## Description\nA tool.\n## Input Format\nExamples:\n- start\n- stop\n"
ENTRY = "export const action = ({ promptText }) => (promptText === 'stop' ? undefined : 'Running.');"
FILES = skill_files("demo", ENTRY, {"cskill.md": DESCRIPTOR})


def test_a_draft_shows_progress_places_its_findings_and_is_undone(serve):
    client = serve(FILES, FULL_CAPABILITIES)
    before = read_tree(client.root)
    reply = client.finish(client.begin_command("cskill.draft", "token", skill=SKILL))
    [drafted] = reply["skills"]
    assert (drafted["examples"], drafted["uri"]) == (["sample: start"], client.uri(EXAMPLES))
    assert drafted["findings"][0]["location"]["range"]["start"]["line"] == 6
    assert "Read each example" in reply["evidence"][1]
    assert any("1 run" in it["value"].get("message", "") for it in client.sent("$/progress"))
    assert client.execute("cskill.test", skill=SKILL)["passed"] == 1
    assert (client.execute("cskill.undo", skill=SKILL)["command"], read_tree(client.root)) == (
        "draft",
        before,
    )


def test_a_preview_is_written_only_as_it_was_shown(serve):
    client = serve(FILES)
    preview = client.execute("cskill.draft", skill=SKILL, dryRun=True)["preview"]
    assert EXAMPLES not in read_tree(client.root)
    write_files(client.root, {EXAMPLES: "# Mine.\n"})
    with pytest.raises(ResponseError, match="has changed since"):
        client.execute("cskill.draft", skill=SKILL, preview=preview["id"])
    client.open(EXAMPLES, "# Unsaved.\n")
    with pytest.raises(ResponseError, match="unsaved changes"):
        client.execute("cskill.draft", skill=SKILL)
    client.close(EXAMPLES)
    (client.root / EXAMPLES).unlink()
    client.execute("cskill.draft", skill=SKILL, preview=preview["id"])
    assert read_tree(client.root)[EXAMPLES].decode() == preview["files"][0]["after"]


def test_a_cancelled_draft_writes_nothing(serve):
    waits = (
        "export const action = ({ promptText }) => promptText || new Promise(() => setInterval(() => {}));"
    )
    client = serve(skill_files("demo", waits, {"cskill.md": DESCRIPTOR}), FULL_CAPABILITIES)
    before = read_tree(client.root)
    running = client.begin_command("cskill.draft", "token", skill=SKILL)
    client.wait(lambda: any(" run" in it["value"].get("message", "") for it in client.sent("$/progress")))
    client.notify("$/cancelRequest", {"id": running})
    with pytest.raises(ResponseError, match=r"(?i)cancel"):
        client.finish(running)
    assert read_tree(client.root) == before
