"""Fixes as code actions, and new skills."""

import pytest

from tests.support.lsp_client import FULL_CAPABILITIES, ResponseError, path_of
from tests.support.workspaces import DESCRIPTOR, ENTRY, skill_files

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
def test_fixes_mend_their_faults(serve, capabilities):
    files = {f"{rule}/{name}": text for rule, fault in FAULTS.items() for name, text in fault.items()}
    client = serve(files, capabilities)
    for rule in FAULTS:
        action = first_fix(client, rule)
        moves = rule in ("missing-entry", "former-descriptor")
        assert ("edit" in action) == (bool(capabilities) or not moves)
        assert ("changes" in action.get("edit", {})) == (not capabilities and not moves)
        client.invoke(action)
    assert client.settled_rules() == {}
    assert (client.root / "missing-entry" / INDEX).read_bytes().startswith(b"import '../../../lib.mjs';\r\n")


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
