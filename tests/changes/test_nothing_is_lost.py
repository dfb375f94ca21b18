"""Every command that writes keeps what the file system knows of a file, and survives a kill."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from cskill.changes.apply import journal_for
from cskill.changes.model import ChangeSet, FileChange
from cskill.changes.roll_back import roll_back
from tests.codegen.projects import GOOD, MINE, NEW, NEW_SPEC, SPEC, Project
from tests.support.command import CSKILL, KILL, cskill, signalled_at_rename
from tests.support.model_server import ModelServer
from tests.support.systems import needs_git
from tests.support.workspaces import ENTRY, read_tree, skill_files, write_files

INDEX = "skills/shout/src/index.mjs"
MISPLACED = skill_files(
    entry=None,
    files={
        "demo.mjs": "import './back.mjs';\n" + ENTRY,
        "back.mjs": "import './demo.mjs';\n",
        "specs/demo.mjs.md": SPEC,
    },
)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "workspace")


def fix(project):
    project.write({"src/index.mjs": GOOD.removeprefix("export ")})
    return INDEX, lambda: cskill("check", "--fix", cwd=project.root)


def save(project):
    project.write({"src/index.mjs": GOOD})
    return "skills/shout/examples.toml", lambda: cskill("run", "shout", "--save", "a", cwd=project.root)


def generate(project):
    project.command(replies=[GOOD])
    project.write({"specs/index.mjs.md": NEW_SPEC})
    return INDEX, lambda: project.command(replies=[NEW])


def undo(project):
    generate(project)[1]()
    return INDEX, lambda: project.command("--undo")


@pytest.mark.parametrize("is_linked", [False, True])
@pytest.mark.parametrize("prepare", [fix, save, generate, undo])
def test_a_rewrite_keeps_owner_mode_and_hard_links(project, tmp_path, prepare, is_linked):
    name, command = prepare(project)
    path, twin = project.root / name, tmp_path / "twin"
    if os.name != "nt" and os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    if is_linked:
        os.link(path, twin)
    before, text = path.stat(), path.read_bytes()
    assert command().code == 0
    after = path.stat()
    assert path.read_bytes() != text
    assert (after.st_uid, after.st_gid, after.st_mode) == (before.st_uid, before.st_gid, before.st_mode)
    assert not is_linked or twin.samefile(path)
    assert not [name for name in read_tree(project.root) if name.endswith("tmp")]


def test_a_linked_file_that_a_kill_left_half_overwritten_is_restored(tmp_path):
    path = write_files(tmp_path, {"a.txt": b"the old, longer text"}).resolve() / "a.txt"
    journal = journal_for(ChangeSet("new", [FileChange(str(path), b"the old, longer text", b"new text")]))
    write_files(tmp_path, {"a.txt": b"new text longer text", journal.staged(str(path)): b"new text"})
    assert roll_back(journal) == ([str(path)], [])
    assert read_tree(tmp_path) == {"a.txt": b"the old, longer text"}


@pytest.mark.parametrize("rename", range(2, 7))
def test_a_killed_fix_is_reported_and_then_made_whole(tmp_path, rename):
    flags = ("check", "--fix", "--unsafe-fixes", "--no-cache")
    whole, killed = (write_files(tmp_path / name, MISPLACED) for name in ("whole", "killed"))
    cskill(*flags, cwd=whole)
    assert signalled_at_rename(rename, KILL, *flags, cwd=killed) == -KILL
    assert "interrupted" in cskill("check", cwd=killed).stderr
    assert "interrupted" not in cskill("check", cwd=whole).stderr
    assert "Rolled back" in cskill(*flags, cwd=killed).stderr
    assert read_tree(killed) == read_tree(whole)
    assert "skills/demo/specs/index.mjs.md" in read_tree(whole)


def test_a_killed_new_can_be_repeated(tmp_path):
    assert signalled_at_rename(3, KILL, "new", "greet", cwd=tmp_path) == -KILL
    assert cskill("new", "greet", cwd=tmp_path).code == 0
    assert len(read_tree(tmp_path)) == 3


def test_without_a_state_folder_only_writes_that_can_lose_nothing_are_made(tmp_path):
    root = write_files(tmp_path, MISPLACED | skill_files("other", ENTRY.removeprefix("export ")))
    env = {"CSKILL_STATE_DIR": str(root / "skills/demo/cskill.md")}
    assert cskill("new", "greet", cwd=root, env=env).code == 0
    assert cskill("check", "skills/other", "--fix", cwd=root, env=env).code == 0
    before = read_tree(root)
    done = cskill("check", "--fix", "--unsafe-fixes", cwd=root, env=env)
    assert (done.code, read_tree(root)) == (2, before)
    assert "CSKILL_STATE_DIR" in done.stderr


@pytest.mark.parametrize("flags", [["--accept"], ["--force"]])
def test_the_backup_loses_no_text(project, flags):
    texts = {"specs/.backup/gone.mjs.md": "The only copy.", "specs/.backup/index.mjs.md": "An earlier text."}
    project.write({"src/index.mjs": MINE, **texts})
    assert project.command(*flags, replies=[GOOD]).code == 0
    assert project.read("specs/.backup/gone.mjs.md") == "The only copy."
    project.command("--undo")
    kept = {**read_tree(project.root), **read_tree(os.environ["XDG_STATE_HOME"])}
    assert b"An earlier text." in kept.values()


def test_parallel_saves_all_stay(tmp_path):
    write_files(tmp_path, skill_files())
    with ThreadPoolExecutor(6) as pool:
        codes = list(pool.map(lambda n: cskill("run", "demo", n, "--save", n, cwd=tmp_path).code, "abcdea"))
    assert sorted(codes) == [0, 0, 0, 0, 0, 2]
    assert cskill("test", "--format", "json", cwd=tmp_path).json["passed"] == 5


@pytest.mark.parametrize(
    ("flags", "folder"),
    [
        (["--start-dir", "spare"], "."),
        (["--start-dir", "."], "spare"),
        ([], "skills/demo"),
        (["--runtime", "main", "--model", "deep", "--engine", "builtin", "--timeout", "9"], "."),
    ],
)
def test_a_saved_example_repeats_the_surroundings_of_its_run(tmp_path, flags, folder):
    entry = "export const action = (a) => [a.mainAgent.startDir, process.cwd(), a.model, Object.keys(a)];"
    write_files(tmp_path, {**skill_files(entry=entry), "spare": {"dir": True}})
    skill = tmp_path / "skills/demo"
    assert cskill("run", skill, "--save", "a", *flags, cwd=tmp_path / folder).code == 0
    assert cskill("test", cwd=tmp_path).code == 0


@pytest.mark.parametrize("flags", [["--start-dir", ".."], ["--session", "chat"]])
def test_what_an_example_cannot_say_is_refused_before_the_run(tmp_path, flags):
    entry = "import fs from 'fs';\nexport const action = () => fs.mkdirSync('ran') ?? 1;"
    before = read_tree(root := write_files(tmp_path / "app", skill_files(entry=entry)))
    done = cskill("run", "demo", "--save", "a", *flags, cwd=root)
    assert (done.code, read_tree(root), (root / "ran").exists()) == (2, before, False)


@needs_git
@pytest.mark.parametrize("old", [b"// caf\xe9\f\n" + GOOD.encode(), GOOD.encode("utf-16")])
def test_a_generated_patch_applies_whatever_the_old_encoding(project, old):

    project.write({"src/index.mjs": old, "specs/.backup/index.mjs.md": "Earlier."})
    with ModelServer(NEW) as server:
        command, env = [*CSKILL, "generate", "--diff"], {**os.environ, **server.env()}
        patch = subprocess.run(command, cwd=project.root, env=env, capture_output=True, check=True).stdout
    subprocess.run(["git", "apply"], cwd=project.root, input=patch, check=True)
    assert project.read() == NEW
