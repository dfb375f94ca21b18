"""Windows has many names for one folder, and cskill must take them all for that folder."""

import os
from pathlib import Path
from urllib.parse import quote

import pytest

from cskill.files.snapshot import Snapshot
from tests.codegen.projects import Project, fenced
from tests.support.command import cskill
from tests.support.lsp_client import Client
from tests.support.model_server import ModelServer
from tests.support.systems import as_vs_code_spells, windows_only
from tests.support.workspaces import DESCRIPTOR, ENTRY, read_tree, skill_files, write_files
from tests.testing.support import FS, example

pytestmark = windows_only

RIGHT = "def action(args):\n    return args['promptText'].upper()\n"
WRONG = RIGHT.replace("upper", "lower")
HELPED = skill_files(entry="import '../../../lib/help.mjs';\n" + ENTRY)


def test_the_snapshot_and_the_system_agree_on_a_real_path(root, way):
    write_files(root, {"Lib/Help.mjs": "on disk"})
    snapshot = Snapshot()
    for below in ("Lib", "LIB\\help.MJS", "lib\\Absent\\file"):
        assert snapshot.real(f"{way}\\{below}") == os.path.realpath(f"{way}\\{below}")
    assert not snapshot.is_link(f"{way}\\LIB")
    snapshot.set_buffer(f"{way}\\lib\\help.mjs", "unsaved")
    assert snapshot.text(os.path.join(os.path.realpath(way), "Lib", "Help.mjs")) == "unsaved"


def test_verification_runs_the_candidate_and_not_the_old_code(root, way):
    project = Project(root)
    (project.folder / "specs/index.mjs.md").rename(project.folder / "specs/index.py.md")
    project.write({"src/index.py": RIGHT})
    with ModelServer(fenced(WRONG), fenced(RIGHT + "# Mended.\n")) as server:
        done = cskill("generate", f"{way}\\skills\\shout", "--force", cwd=way, env=server.env())
    assert done.code == 0, done.stderr
    assert project.read("src/index.py").endswith("# Mended.\n")


def test_no_spelling_of_the_project_leads_out_of_the_scratch_copy(root, way):
    entry = FS + "export const action = (args) => JSON.parse(args.promptText).map((file) => {"
    entry += "fs.writeFileSync(file.startsWith('file:') ? new URL(file) : file, ''); return 1; });"
    names = [f"{way}\\a".replace("\\", "\\\\"), f"{way}/b".replace("\\", "/"), "c", Path(way, "d").as_uri()]
    prompt = "[" + ", ".join(f'"{name}"' for name in names) + "]"
    keys = {"result": "[1, 1, 1, 1]", "files_after": "{ a = true, b = true, c = true, d = true }"}
    before = read_tree(
        write_files(root, skill_files("demo", entry, {"examples.toml": example("a", prompt, **keys)}))
    )
    client = Client(way).initialize()
    try:
        reply = client.execute("cskill.test", skill="skills/demo")
    finally:
        client.stop()
    assert read_tree(root) == before
    assert reply["ok"], reply


def test_a_path_typed_in_capitals_is_no_fault(root, way):
    write_files(root, HELPED | {"lib/help.mjs": "oops("})
    for cwd, arguments in ((way, ["SKILLS\\DEMO"]), (f"{way}\\SKILLS", [])):
        report = cskill("check", *arguments, "--format", "json", cwd=cwd).json
        assert [skill["name"] for skill in report["skills"]] == ["demo"]
        assert {(it["rule"], it["path"].removeprefix("../")) for it in report["diagnostics"]} == {
            ("syntax-error", "lib/help.mjs"),
            ("syntax-error", "skills/demo/src/index.mjs" if arguments else "demo/src/index.mjs"),
        }


def test_an_editor_may_open_the_skills_folder_in_capitals(root):
    client = Client(write_files(root, skill_files()) / "SKILLS").initialize()
    try:
        assert (list(client.skills()), client.rules()) == (["demo"], {})
    finally:
        client.stop()


def test_a_name_in_the_wrong_case_on_the_disk_is_reported_and_fixed(root):
    write_files(root, skill_files(files={"cskill.md": None, "CSKILL.md": DESCRIPTOR}))
    write_files(root, skill_files("other", folder="app/Skills/other"))
    found = cskill("check", "skills", "app\\skills", "--format", "json", cwd=root).json["diagnostics"]
    assert [it["rule"] for it in found] == ["name-case", "name-case"]
    patch = cskill("check", "--diff", "--unsafe-fixes", "skills", cwd=root).stdout
    assert "rename from skills/demo/CSKILL.md\nrename to skills/demo/cskill.md\n" in patch
    assert "Applied 1 fix" in cskill("check", "--fix", "--unsafe-fixes", "skills", cwd=root).stdout
    # Wine 8 ignores a rename that changes only letter case.
    after = {name.lower(): data for name, data in read_tree(root / "skills/demo").items()}
    assert after == {
        "cskill.md": DESCRIPTOR.encode(),
        "src/index.mjs": ENTRY.encode(),
    }


@pytest.mark.parametrize("helper", ["lib/help.mjs", "LIB/help.mjs"])
def test_the_server_answers_in_the_uris_of_vs_code(root, helper):
    write_files(root, HELPED | {"lib/help.mjs": ""})
    top = "file:///" + quote(as_vs_code_spells(root).replace("\\", "/"))
    client = Client(root).initialize(rootUri=top)
    try:
        client.open(f"{top}/{helper}", "oops(")
        assert client.skills()["demo"]["state"] == "broken"
        faulty = {uri for uri, params in client.published.items() if params["diagnostics"]}
        assert faulty == {f"{top}/{helper}", f"{top}/skills/demo/src/index.mjs"}
    finally:
        client.stop()
