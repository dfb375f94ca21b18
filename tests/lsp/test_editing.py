"""Fixes as code actions, and new skills."""

import json

import pytest

from tests.support.lsp_client import FULL_CAPABILITIES, ResponseError, path_of
from tests.support.workspaces import DESCRIPTOR, ENTRY, read_tree, skill_files

INDEX = "skills/demo/src/index.mjs"
MISPLACED = skill_files("demo", None, {"index.mjs": "import '../../lib.mjs';\r\n" + ENTRY}) | {"lib.mjs": ""}
FAULTS = {
    "missing-action": skill_files("demo", "/* 😀 */ function action() { return 1; }\r\n"),
    "missing-input-format": skill_files(files={"cskill.md": "# demo\r\n\r\n## Input\r\nText.\r\n"}),
    "unresolved-import": skill_files("demo", "import './util';\n" + ENTRY, {"src/util.mjs": ""}),
    "missing-entry": MISPLACED,
    "former-descriptor": skill_files(files={"cskill.md": None, "cgskill.md": DESCRIPTOR}),
}


def first_fix(client, rule):
    client.skills()
    for uri, params in client.published.items():
        for found in params["diagnostics"]:
            if found["code"] == rule:
                return next(
                    iter(client.actions(uri, found["range"]["start"]["line"], only=["quickfix"]).values())
                )
    raise AssertionError(f"no {rule} in {client.rules()}")


@pytest.mark.parametrize("capabilities", [{}, FULL_CAPABILITIES], ids=["plain", "full"])
def test_fixes_remove_their_faults(serve, capabilities):
    files = {f"{rule}/{name}": text for rule, fault in FAULTS.items() for name, text in fault.items()}
    client = serve(files, capabilities)
    for rule in FAULTS:
        action = first_fix(client, rule)
        moves = rule in ("missing-entry", "former-descriptor")
        assert ("edit" in action) == (bool(capabilities) or not moves)
        assert ("changes" in action.get("edit", {})) == (not capabilities and not moves)
        client.invoke(action)
    client.wait_for_rules({})
    assert (client.root / "missing-entry" / INDEX).read_bytes().startswith(b"import '../../../lib.mjs';\r\n")


def test_a_fix_is_offered_the_moment_that_a_file_opens(serve):
    client, descriptor = serve(MISPLACED, FULL_CAPABILITIES), "skills/demo/cskill.md"
    for _ in range(20):
        client.open(descriptor)
        assert "Move `index.mjs` to `src/index.mjs`" in client.actions(descriptor)
        client.close(descriptor)


def test_an_edit_is_for_the_version_of_the_buffer(serve):
    client = serve(skill_files(), FULL_CAPABILITIES)
    client.open(INDEX)
    version = client.change(INDEX, "\n\nfunction action() { return 1; }\n")
    (change,) = first_fix(client, "missing-action")["edit"]["documentChanges"]
    assert change["textDocument"] == {"uri": client.uri(INDEX), "version": version}
    assert change["edits"][0]["range"]["start"]["line"] >= 2


def test_the_server_moves_no_file_from_under_unsaved_work(serve):
    client = serve(MISPLACED)
    client.open("skills/demo/index.mjs", ENTRY + "// Unsaved.\n")
    with pytest.raises(ResponseError, match=r"Save index\.mjs first"):
        client.invoke(first_fix(client, "missing-entry"))
    assert not (client.root / INDEX).exists()


def test_an_editor_that_cannot_move_a_folder_is_not_given_half_a_rename(serve):
    client = serve(skill_files(), {"workspace": {"workspaceEdit": {"documentChanges": True}}})
    with pytest.raises(ResponseError, match="renames its folder"):
        client.ask("rename", "skills/demo/cskill.md", (0, 3), newName="other")


def test_options_go_only_to_a_client_that_declares_them(serve):
    literals = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}
    rich = {"textDocument": {"rename": {"prepareSupport": True}, "codeAction": literals}}
    offered = [serve((), declared).result["capabilities"] for declared in ({}, rich)]
    assert [(it["renameProvider"], it["codeActionProvider"]) for it in offered] == [
        (True, True),
        ({"prepareProvider": True}, {"codeActionKinds": ["quickfix", "source"]}),
    ]


def test_a_client_that_takes_only_commands_gets_its_fixes_as_commands(serve):
    client = serve(FAULTS["missing-action"], {"textDocument": {"codeAction": {}}})
    fix = first_fix(client, "missing-action")
    client.execute(fix["command"], **fix["arguments"][0])
    assert client.settled_rules() == {}


def test_new_skills(serve):
    client = serve()
    for form, main in {
        "javascript": "src/index.mjs",
        "spec": "specs/index.mjs.md",
        "python": "src/index.py",
    }.items():
        reply = client.execute("cskill.new", name=form, form=form)
        assert path_of(reply["open"]) == client.root / "skills" / form / main
    states = {name: skill["state"] for name, skill in client.skills().items()}
    assert states == {"javascript": "ready", "spec": "not-generated", "python": "ready"}
    with pytest.raises(ResponseError, match="already exists"):
        client.execute("cskill.new", name="spec")


def test_a_migration_is_previewed_spares_unsaved_text_and_is_undone(serve):
    index, old = "skills/demo/src/index.mjs", "export const action = (args) => args.prompt;"
    client = serve(skill_files(entry=old))
    assert "args.promptText" in client.execute("cskill.migrate", dryRun=True)["diff"]
    client.open(index, "unsaved")
    with pytest.raises(ResponseError, match="unsaved changes"):
        client.execute("cskill.migrate")
    client.close(index)
    assert client.execute("cskill.migrate")["changed"] == [index]
    client.execute("cskill.migrate", undo=True)
    assert (client.root / index).read_text() == old


def test_a_migration_runs_the_examples_unless_told_not_to(serve):
    examples = {"examples.toml": "[[example]]\nname = 'a'\nprompt = 'a'\nresult = true\n"}
    client = serve(
        skill_files(entry="export const action = (args) => !!args.recursiveAgent;", files=examples)
    )
    reply = client.execute("cskill.migrate", dryRun=True)
    assert reply["evidence"] == ["1 example vouches for the migration."]
    reply = client.execute("cskill.migrate", preview=reply["preview"]["id"], runExamples=False)
    assert (reply["changed"], reply["examples"]["same"]) == ([INDEX], 0)


def test_a_quick_fix_also_changes_another_skills_call(serve):
    calls = "import * as it from '../../demo/src/index.mjs';\nexport const action = () => it.action(0, 'a');"
    client = serve(
        skill_files(entry="export const action = (agent, text) => text;") | skill_files("b", calls)
    )
    client.open(INDEX)
    client.diagnostics(INDEX)
    edit = json.dumps(client.actions(INDEX)["Take them from one object"]["edit"])
    assert "skills/b/src/index.mjs" in edit


def test_the_last_change_to_a_skill_is_undone_by_a_code_action(serve):
    client, title = serve(skill_files()), "Undo the last change (cskill run --save)"
    client.execute(
        "cskill.saveExample", id=client.execute("cskill.run", skill=INDEX, prompt="a")["id"], name="a"
    )
    assert title in client.actions(INDEX)
    client.invoke(client.actions("skills/demo/examples.toml")[title])
    client.message("Undid `run --save`")
    assert (set(read_tree(client.root)), title in client.actions(INDEX)) == (set(skill_files()), False)


def test_any_change_is_undone_and_unsaved_text_is_asked_about(serve):
    client, index = serve(skill_files("old")), "skills/fresh/src/index.mjs"
    client.execute("cskill.new", name="fresh")
    client.open(index, "unsaved")
    refused = client.execute("cskill.undo", ask=False)
    assert (refused["ok"], refused["command"]) == (False, "new")
    assert f"{index} has unsaved changes. Replace it?" in refused["question"]
    done = client.execute("cskill.undo", skill=index, force=True)
    assert (done["ok"], index in done["restored"]) == (True, True)
    assert path_of(done["givenUp"][0]["copy"]).read_text() == "unsaved"
    assert set(read_tree(client.root)) == set(skill_files("old"))
    with pytest.raises(ResponseError, match="nothing to undo"):
        client.execute("cskill.undo")


@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_quick_fix_moves_a_folder_whole_and_keeps_its_secrets_ignored(serve, is_ignored):
    files = skill_files(files={"key": "1"}, folder=".AchillesSkills/demo")
    client = serve({**files, ".gitignore": ".AchillesSkills/*/key\n" * is_ignored}, FULL_CAPABILITIES)
    action = client.actions(".AchillesSkills/demo/cskill.md")["Rename the folder to `skills`"]
    if is_ignored:
        client.invoke(action)
        assert (client.root / ".gitignore").read_text().endswith("\n/skills/*/key\n")
        assert (client.root / "skills/demo/key").exists()
    else:
        [move] = action["edit"]["documentChanges"]
        assert (move["oldUri"], move["newUri"]) == (client.uri(".AchillesSkills"), client.uri("skills"))


@pytest.mark.parametrize(
    ("command", "argument", "says"),
    [
        ("run", {}, "`skill` .* must be a file URI"),
        ("run", {"skill": "skills/demo", "timeout": True}, "`timeout` .* must be a positive number"),
        ("run", {"skill": "skills/demo", "engine": "fast"}, "`engine` .* must be one of library, builtin"),
        ("run", {"skill": "skills/demo", "attachments": ["http://a/b"]}, "each item a file URI"),
        ("test", {"skill": "skills/demo", "jobs": 0}, "`jobs` .* must be a whole number"),
        ("test", {"skill": "skills/demo", "changes": [{"type": 2}]}, "`uri` .* must be a file URI"),
        ("generate", {"skill": "skills/demo", "dryRun": "yes"}, "`dryRun` .* must be true or false"),
        ("new", {"name": "a\0"}, "`name` .* must be a name or a path"),
    ],
)
def test_a_wrong_argument_is_named(serve, command, argument, says):
    with pytest.raises(ResponseError, match=says):
        serve(skill_files()).execute(f"cskill.{command}", **argument)


def test_a_migration_is_a_code_action_and_applies_only_what_was_shown(serve):
    old = "export const action = (args) => args.prompt;"
    client = serve(skill_files(entry=old))
    preview = client.execute("cskill.migrate", dryRun=True)["preview"]
    assert [(file["path"], file["before"]) for file in preview["files"]] == [(INDEX, old)]
    (client.root / INDEX).write_text(old + "\n")
    with pytest.raises(ResponseError, match="changed since this preview"):
        client.execute("cskill.migrate", preview=preview["id"])
    client.handlers["window/showMessageRequest"] = lambda params: params["actions"][0]
    client.skills()
    client.invoke(client.actions("skills/demo/cskill.md")["Migrate to main"])
    client.message("1 file changed")
    assert "args.promptText" in (client.root / INDEX).read_text()


def test_a_new_skill_needs_a_name_that_is_free_and_usable(serve):
    client = serve(skill_files("echo", folder="other/skills/echo"))
    for name, reason in {
        "ECHO": "other/skills/echo",
        "node_modules": "never looked",
        "Nul": "Windows",
    }.items():
        for is_trial in (True, False):
            with pytest.raises(ResponseError, match=reason):
                client.execute("cskill.new", name=name, dryRun=is_trial)
    assert client.execute("cskill.new", name="free", dryRun=True)["ok"]
    assert not (client.root / "skills").exists()
    assert client.execute("cskill.new", name="apart/skills/echo")["ok"]
