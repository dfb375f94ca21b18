"""Programs that follow a release's manual keep working, and what it stored still opens."""

import json
import re
from hashlib import sha256

import pytest

from tests.codegen.projects import GOOD, HELPER, MINE, NEW, NEW_SPEC, SPEC, USES_HELPER, by_target, target_of
from tests.release.surface import surface
from tests.support.command import cskill
from tests.support.model_server import ModelServer
from tests.support.workspaces import REPOSITORY, read_tree, skill_files, write_files

RELEASED = REPOSITORY / "fixtures/released"
RELEASES = sorted(path for path in RELEASED.iterdir() if path.is_dir())
since_3671df3 = pytest.mark.parametrize(
    "release", [it for it in RELEASES if it.name != "7b1ebde"], ids=lambda it: it.name
)
ENTRY = "skills/shout/src/index.mjs"


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def stored_cases(release):
    return json.loads((release / "stored.json").read_text("utf-8"))


@pytest.fixture
def restore(release, tmp_path, monkeypatch):
    """Lays out a stored case, with the state files under the names that the release gave them."""
    root = tmp_path.resolve() / "workspace"
    monkeypatch.setenv("CSKILL_STATE_DIR", str(tmp_path / "state"))
    keys = {
        "generation": sha256(str(root / "skills/shout").encode()).hexdigest()[:24],
        "sessions": sha256(json.dumps([str(root), "chat"]).encode()).hexdigest()[:32],
    }

    def restore(name, skill="skills/shout"):
        case = stored_cases(release)[name]
        write_files(root, case["workspace"])
        status = (root / skill if (root / skill).exists() else root).stat()
        for path, text in case["state"].items():
            place = path.replace("KEY", keys.get(path.partition("/")[0], ""))
            place = place.replace("INODE", f"{status.st_dev}-{status.st_ino}")
            if skill != "skills/shout":
                text = re.sub(r'"inode": \d+', f'"inode": {status.st_ino}', text)
            write_files(tmp_path / "state", {place: text.replace("ROOT", str(root))})
        return root

    return restore


def test_nothing_that_the_manual_showed_is_missing(tmp_path):
    now = surface(tmp_path)
    for part, pinned in json.loads((RELEASED / "surface.json").read_text("utf-8")).items():
        assert sorted(set(pinned) - set(now[part])) == [], part


def test_the_record_still_tells_fresh_from_stale(restore):
    root = restore("undo")
    assert cskill("generate", "--check", cwd=root).code == 0
    write_files(
        root, {"skills/shout/specs/index.mjs.md": SPEC, "skills/shout/specs/.backup/index.mjs.md": SPEC}
    )
    assert cskill("generate", "--check", cwd=root).code == 1


def test_accepted_code_stays_protected(restore):
    root = restore("accepted")
    write_files(root, {"skills/shout/specs/index.mjs.md": NEW_SPEC + "More."})
    done = cskill("generate", "--format", "json", cwd=root, env={"CSKILL_MODEL_URL": "http://127.0.0.1:9"})
    assert done.json["skills"][0]["protected"] == [{"path": "src/index.mjs", "reason": "accepted"}]
    assert (root / ENTRY).read_text() == MINE


@pytest.mark.parametrize("case", ["undo", "journal"])
@pytest.mark.parametrize("command", [["undo"], ["generate", "--undo"]], ids=" ".join)
def test_undo_restores_the_earlier_code(restore, case, command):
    root = restore(case)
    assert (root / ENTRY).read_text() == NEW
    assert cskill(*command, cwd=root).code == 0
    assert (root / ENTRY).read_text() == GOOD
    assert (root / "skills/shout/specs/.backup/index.mjs.md").read_text() == SPEC


def test_a_preview_is_applied_without_a_model(restore):
    root = restore("preview")
    assert cskill("generate", cwd=root).code == 0
    assert (root / ENTRY).read_text() == NEW


def test_check_tells_of_a_killed_generation(restore):
    assert "`cskill generate` was interrupted" in cskill("check", cwd=restore("journal")).stderr


@since_3671df3
def test_undo_follows_a_skill_that_was_renamed(restore):
    root = restore("renamed", "skills/yell")
    assert cskill("undo", "--format", "json", cwd=root).json["restored"] == ["skills/yell/src/index.mjs"]
    assert (root / "skills/yell/src/index.mjs").read_text() == GOOD
    assert cskill("undo", cwd=root).code == 1


@since_3671df3
def test_a_preview_of_specs_is_applied_without_a_model(restore):
    root = restore("spec-preview")
    assert cskill("spec", "--no-verify", cwd=root).code == 0
    assert (root / "skills/shout/specs/index.mjs.md").read_text() == SPEC


@since_3671df3
def test_a_draft_is_not_paid_for_again(restore):
    root = restore("drafts")
    with ModelServer(by_target({"src/index.mjs": USES_HELPER})) as model:
        assert cskill("generate", cwd=root, env=model.env()).code == 0
    assert [target_of(request) for request in model.requests] == ["src/index.mjs"]
    assert (root / "skills/shout/src/loud.mjs").read_text() == HELPER


@since_3671df3
@pytest.mark.parametrize("case", ["migration", "killed-migration"])
@pytest.mark.parametrize("command", [["undo"], ["migrate", "--undo"]], ids=" ".join)
def test_a_migration_is_taken_back(release, restore, case, command):
    root = restore(case)
    assert ("`cskill migrate` was interrupted" in cskill("check", cwd=root).stderr) == (
        case == "killed-migration"
    )
    assert cskill(*command, cwd=root).code == 0
    before = stored_cases(release)["unmigrated"]["workspace"]
    assert read_tree(root) == {path: text.encode() for path, text in before.items()}
    assert not (root / "skills").exists()
    assert cskill("undo", cwd=root).code == 1


def test_a_session_goes_on(restore):
    done = cskill("run", "shout", "second", "--session", "chat", cwd=restore("session"))
    assert done.stdout == "first,second\n"


def test_saved_examples_pass(restore):
    report = cskill("test", "--format", "json", cwd=restore("examples")).json
    assert (report["ok"], report["passed"]) == (True, 2)


def test_settings_of_version_1_apply(tmp_path):
    project = """version = 1
runtime = "main"
exclude = ["vendor"]
host-fields = ["user"]
host-skills = ["billing"]
[rules]
missing-return = "error"
[per-path-rules]
"skills/old/**" = { missing-return = "off" }
[limits]
file-size = 9000
nesting = 90
modules = 9
timeout = 7
output = 900
call-depth = 2
"""
    own = """version = 1
node = "node"
[model]
url = "http://127.0.0.1:9"
name = "m"
key = "k"
api = "anthropic"
"""
    entry = "export function action({ user, mainAgent }) { mainAgent.executeSkill('billing', user); }"
    files = {"cskill.toml": project, "config/cskill/config.toml": own}
    for folder in ("skills/new", "skills/old", "vendor/skills/other"):
        files |= skill_files(entry=entry, folder=folder)
    env = {"XDG_CONFIG_HOME": str(write_files(tmp_path, files) / "config")}
    found = cskill("check", "--format", "json", cwd=tmp_path, env=env).json["diagnostics"]
    assert [(one["skill"], one["rule"], one["severity"]) for one in found] == [
        ("skills/new", "missing-return", "error")
    ]
    facts = cskill("doctor", "--format", "json", cwd=tmp_path, env=env).json["facts"]
    values = {fact["name"]: fact["value"] for fact in facts}
    assert (values["model"], values["time-out"], values["runtime"]) == ("m", "7 s", "main")
    assert values["model URL"] == "http://127.0.0.1:9/v1/messages (anthropic protocol)"
