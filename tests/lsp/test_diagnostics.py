"""Diagnostics follow the buffers and the disk."""

import os
import shutil

import pytest

from tests.execution.support import wait_until
from tests.support.lsp_client import FULL_CAPABILITIES
from tests.support.workspaces import CONFORMANCE, DESCRIPTOR, ENTRY, read_tree, skill_files, write_files

INDEX = "skills/demo/src/index.mjs"
NO_ACTION = "export const run = () => 1;\n"
USES_HELPER = "import { shout } from '../../../lib/helper.mjs';\nexport const action = () => shout();\n"
HELPER = "export const shout = () => 'HI';\n"
PULL = {"textDocument": {"diagnostic": {}}, "workspace": {"diagnostics": {"refreshSupport": True}}}


def test_every_conformance_case_gives_its_rule(serve, tmp_path):
    client = serve()
    folders = [tmp_path.resolve() / case["name"] for case in CONFORMANCE]
    for case, folder in zip(CONFORMANCE, folders, strict=True):
        write_files(folder, case["files"])
    added = [{"uri": folder.as_uri(), "name": folder.name} for folder in folders]
    client.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": added, "removed": []}})
    client.skills()
    wrong = {}
    for case, folder in zip(CONFORMANCE, folders, strict=True):
        own = [params for uri, params in client.published.items() if uri.startswith(folder.as_uri() + "/")]
        errors = {d["code"] for params in own for d in params["diagnostics"] if d["severity"] == 1}
        if case["rule"] != "undecidable" and (case["rule"] not in errors if case["rule"] else errors):
            wrong[case["name"]] = errors
    assert wrong == {}


def test_closed_skills_are_reported_and_nothing_is_run_or_written(serve):
    effect = "import fs from 'node:fs';\nfs.writeFileSync('ran', '');\n"
    files = {**skill_files("demo", effect + NO_ACTION), **skill_files("empty", None)}
    client = serve(files)
    client.wait_for_rules({INDEX: ["missing-action"], "skills/empty/cskill.md": ["missing-entry"]})
    assert client.diagnostics("skills/empty/cskill.md")[0]["range"]["start"] == {"line": 0, "character": 0}
    assert set(read_tree(client.root)) == set(files)


def test_unsaved_text_counts_until_it_is_closed(serve):
    client = serve(skill_files())
    client.open(INDEX)
    client.wait(lambda: client.published.get(client.uri(INDEX)))
    version = client.change(INDEX, "run", (0, 13), (0, 19))
    client.wait_for_rules({INDEX: ["missing-action"]})
    assert client.published[client.uri(INDEX)]["version"] == version
    client.close(INDEX)
    client.wait_for_rules({})


def test_an_unsaved_helper_updates_the_skills_that_load_it(serve):
    client = serve(
        {**skill_files("a", USES_HELPER), **skill_files("b", USES_HELPER), "lib/helper.mjs": HELPER}
    )
    client.open("lib/helper.mjs", "const a = 1;\nconst a = 2;\n" + HELPER)
    entries = {f"skills/{name}/src/index.mjs": ["syntax-error"] for name in "ab"}
    client.wait_for_rules({**entries, "lib/helper.mjs": ["syntax-error"]})
    (related,) = client.diagnostics("skills/a/src/index.mjs")[0]["relatedInformation"]
    assert related["location"]["uri"] == client.uri("lib/helper.mjs")
    assert related["location"]["range"]["start"]["line"] == 1
    client.change("lib/helper.mjs", HELPER)
    client.wait_for_rules({})


@pytest.mark.parametrize("method", ["events", "poll"])
def test_changes_on_disk_are_noticed_though_the_client_watches_nothing(serve, method):
    client = serve(skill_files(), env={"CSKILL_WATCH": method})
    assert client.settled_rules() == {}
    write_files(client.root, {INDEX: NO_ACTION})
    client.wait_for_rules({INDEX: ["missing-action"]})
    write_files(client.root, {INDEX: ENTRY, "app/skills/new/cskill.md": DESCRIPTOR})
    client.wait_for_rules({"app/skills/new/cskill.md": ["missing-entry"]})


def test_a_renamed_or_deleted_folder_takes_its_diagnostics_along(serve):
    client = serve(skill_files("demo", NO_ACTION))
    client.wait_for_rules({INDEX: ["missing-action"]})
    os.rename(client.root / "skills/demo", client.root / "skills/other")
    client.wait_for_rules({"skills/other/src/index.mjs": ["missing-action"]})
    shutil.rmtree(client.root / "skills")
    client.wait_for_rules({})


def test_a_folder_event_from_the_client_counts_for_all_below_it(serve):
    client = serve(skill_files("demo", NO_ACTION), env={"CSKILL_WATCH": "poll"})
    client.skills()
    shutil.rmtree(client.root / "skills")
    client.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": client.uri("skills"), "type": 3}]})
    assert client.settled_rules() == {}


def test_installing_a_package_clears_its_warning(serve):
    entry = "import pad from 'pad';\n" + ENTRY
    client = serve({**skill_files("demo", entry), "package.json": '{"dependencies": {"pad": "1"}}'})
    client.wait_for_rules({INDEX: ["uninstalled-dependency"]})
    write_files(client.root, {"node_modules/pad/index.js": "module.exports = 1;"})
    client.wait_for_rules({})


def test_an_unedited_buffer_does_not_keep_a_deleted_skill_alive(serve):
    client = serve(skill_files())
    client.open("skills/demo/cskill.md")
    assert list(client.skills()) == ["demo"]
    shutil.rmtree(client.root / "skills/demo")
    wait_until(lambda: client.skills() == {})  # Only Linux tells of a change before the next request.
    assert client.rules() == {}


@pytest.mark.parametrize("history", ["opened", "reloaded", "edited"])
@pytest.mark.parametrize("deleted", ["src/index.mjs", "src"])
def test_a_deleted_file_is_absent_while_it_is_open_until_the_user_types_in_it(serve, history, deleted):
    client = serve(skill_files())
    client.open(INDEX)
    if history == "reloaded":
        write_files(client.root, {INDEX: f"{ENTRY}// More.\n"})
    if history != "opened":
        client.change(INDEX, f"{ENTRY}// More.\n")
    assert client.skills()["demo"]["state"] == "ready"

    (shutil.rmtree if deleted == "src" else os.remove)(client.root / "skills/demo" / deleted)

    wait_until(lambda: client.skills()["demo"]["state"] == "broken")
    client.change(INDEX, f"{ENTRY}// Anew.\n")
    assert client.skills()["demo"]["state"] == "ready"


@pytest.mark.parametrize(("only_saved", "state"), [(True, "broken"), (False, "ready")])
def test_a_file_that_is_missing_when_it_is_opened_is_new_unless_the_client_rules_that_out(
    serve, only_saved, state
):
    client = serve(skill_files(entry=None), options={"opensOnlySavedFiles": only_saved})

    client.open(INDEX, ENTRY)

    assert client.skills()["demo"]["state"] == state
    client.change(INDEX, f"{ENTRY}// Anew.\n")
    assert client.skills()["demo"]["state"] == "ready"


def test_opening_a_utf16_file_does_not_hide_what_the_runtime_makes_of_it(serve):
    client = serve(skill_files(files={"cskill.md": DESCRIPTOR.encode("utf-16")}))
    closed = client.settled_rules()
    assert "missing-input-format" in closed["skills/demo/cskill.md"]
    client.open("skills/demo/cskill.md", DESCRIPTOR)
    assert client.settled_rules() == closed


def test_examples_and_settings_files_get_diagnostics(serve):
    client = serve(
        {**skill_files(files={"examples.toml": "[[example]\n"}), "cskill.toml": "runtme = 'main'\n"}
    )
    client.wait_for_rules(
        {"skills/demo/examples.toml": ["invalid-examples"], "cskill.toml": ["invalid-settings"]}
    )
    client.open("cskill.toml", "[rules]\ninvalid-examples = 'off'\n")
    client.wait_for_rules({})


def test_a_new_skill_updates_those_that_name_it(serve):
    client = serve({"skills/plan/oskill.md": "# plan\n## Instructions\nPlan.\n## Allowed Skills\n- shout\n"})
    client.wait_for_rules({"skills/plan/oskill.md": ["unknown-skill"]})
    write_files(client.root, skill_files("shout"))
    client.wait_for_rules({})


def test_an_open_file_in_a_large_workspace_is_compared_in_the_end(serve):
    files = {f"docs/{number}/page.txt": "" for number in range(400)}
    client = serve(
        {
            **files,
            ".git/HEAD": "",
            "skills/plan/oskill.md": "# plan\n## Instructions\nPlan.\n## Allowed Skills\n- no\n",
        }
    )
    client.open("skills/plan/oskill.md")
    client.wait_for_rules({"skills/plan/oskill.md": ["unknown-skill"]})


def test_files_outside_skills_get_nothing(serve):
    client = serve({**skill_files(), "app.mjs": "const = ;"})
    client.open("app.mjs")
    client.skills()
    assert client.published == {}
    assert client.actions("app.mjs") == {}
    assert client.ask("codeLens", "app.mjs") == []


def pulled(client, name, **params):
    return client.ask("diagnostic", name, **params)


def test_a_client_that_pulls_gets_no_push(serve):
    client = serve({**skill_files("demo", NO_ACTION), **skill_files("empty", None)}, PULL)
    assert client.result["capabilities"]["diagnosticProvider"]["workspaceDiagnostics"]
    client.open(INDEX)
    report = pulled(client, INDEX)
    assert [found["code"] for found in report["items"]] == ["missing-action"]
    assert pulled(client, INDEX, previousResultId=report["resultId"])["kind"] == "unchanged"
    client.change(INDEX, ENTRY)
    assert pulled(client, INDEX, previousResultId=report["resultId"])["items"] == []
    (closed,) = client.request("workspace/diagnostic", {"previousResultIds": []})["items"]
    assert closed["uri"] == client.uri("skills/empty/cskill.md")

    refreshes = len(client.sent("workspace/diagnostic/refresh"))
    shutil.rmtree(client.root / "skills/empty")
    client.wait(lambda: len(client.sent("workspace/diagnostic/refresh")) > refreshes)
    previous = [{"uri": closed["uri"], "value": closed["resultId"]}]
    (cleared,) = client.request("workspace/diagnostic", {"previousResultIds": previous})["items"]
    assert (cleared["uri"], cleared["kind"], cleared["items"]) == (closed["uri"], "full", [])
    assert client.published == {}


@pytest.mark.parametrize(("name", "capabilities"), [("plain", {}), ("Neovim", PULL)])
def test_a_client_that_is_pushed_to_is_not_invited_to_pull(launch, name, capabilities):
    client = launch(skill_files("demo", NO_ACTION)).initialize(capabilities, clientInfo={"name": name})
    assert "diagnosticProvider" not in client.result["capabilities"]
    assert client.settled_rules() == {INDEX: ["missing-action"]}


def test_a_pull_for_a_helper_waits_for_the_skills_that_load_it(serve):
    client = serve({**skill_files("a", USES_HELPER), "lib/helper.mjs": "const = ;"}, PULL)
    assert [found["code"] for found in pulled(client, "lib/helper.mjs")["items"]] == ["syntax-error"]


def test_folders_come_and_go(serve, tmp_path):
    client = serve(skill_files("demo", NO_ACTION))
    other = write_files(tmp_path.resolve() / "other", skill_files("second", None))
    change = {
        "added": [{"uri": other.as_uri(), "name": ""}],
        "removed": [{"uri": client.uri(""), "name": ""}],
    }
    client.wait_for_rules({INDEX: ["missing-action"]})
    client.notify("workspace/didChangeWorkspaceFolders", {"event": change})
    client.wait_for_rules({"../other/skills/second/cskill.md": ["missing-entry"]})


@pytest.mark.parametrize("asks", [False, True])
def test_settings_change_while_running(launch, asks):
    client = launch(
        {"skills/demo/cskill.md": DESCRIPTOR, "skills/demo/src/index.py": "def action(a): return 1\n"}
    )
    settings = {}
    client.handlers["workspace/configuration"] = lambda _: [settings]
    client.initialize(FULL_CAPABILITIES if asks else {})
    assert client.skills()["demo"]["state"] == "ready"
    settings.update(runtime="main", engine="steam")
    client.notify("workspace/didChangeConfiguration", {"settings": None if asks else {"cskill": settings}})
    client.message("cskill.engine must be one of")
    assert client.skills()["demo"]["state"] == "broken"


def test_without_node_it_still_checks_and_says_so_once(serve):
    client = serve(skill_files("demo", NO_ACTION), options={"settings": {"node": "/no/such/node"}})
    client.wait_for_rules({INDEX: ["missing-action"]})
    client.open(INDEX, ENTRY)
    client.skills()
    (message,) = client.sent("window/showMessage")
    assert "/no/such/node" in message["message"]


def test_skills_are_listed_and_changes_announced(serve):
    examples = '[[example]]\nname = "one"\nprompt = "hi"\nresult = "HI"\n'
    files = skill_files(files={"examples.toml": examples})
    client = serve({**files, **skill_files("later", None, {"specs/index.mjs.md": "Shout."})})
    demo, later = client.skills().values()
    assert (demo["state"], demo["path"], demo["entry"]) == ("ready", "skills/demo", client.uri(INDEX))
    assert [(example["name"], example["prompt"]) for example in demo["examples"]] == [("one", "hi")]
    assert (later["state"], later["entry"], later["specs"], later["stale"]) == ("not-generated", None, 1, 1)
    client.open(INDEX, ENTRY + "// a comment changes nothing\n")
    client.skills()
    assert client.sent("cskill/skillsChanged") == []
    client.change(INDEX, NO_ACTION)
    client.wait(lambda: client.sent("cskill/skillsChanged"))
    assert (client.skills()["demo"]["state"], client.skills()["demo"]["errors"]) == ("broken", 1)
