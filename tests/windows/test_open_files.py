"""Windows cannot replace, move or delete a file that another program has open."""

import os
import stat

import pytest

from cskill.files import busy
from cskill.files.atomic_file import write_atomically
from tests.codegen.projects import GOOD, NEW, Project
from tests.support.command import cskill
from tests.support.systems import windows_only
from tests.support.workspaces import DESCRIPTOR, ENTRY, read_tree, skill_files, write_files

UNEXPORTED = ENTRY.removeprefix("export ")
SHARE_READ = 1


def test_a_fix_is_written_while_a_reader_holds_the_file(root):
    write_files(root, skill_files(entry=UNEXPORTED))
    with open(root / "skills/demo/src/index.mjs", "rb"):
        assert cskill("check", "--fix", cwd=root).code == 0
    assert read_tree(root / "skills/demo/src") == {
        "index.mjs": f"{UNEXPORTED}\nexport {{ action }};\n".encode()
    }


async def test_generated_code_is_written_while_a_reader_holds_the_file(root):
    project = Project(root)
    await project.make_stale()
    with open(project.folder / "src/index.mjs", "rb"):
        assert (await project.generate(NEW)).ok
        assert NEW in project.read()
        assert project.command("--undo").code == 0
    assert GOOD in project.read()
    assert os.listdir(project.folder / "src") == ["index.mjs"]


@windows_only
def test_a_reader_that_lets_go_is_waited_for(root, monkeypatch):
    path = write_files(root, {"a": "old"}) / "a"
    before = path.stat().st_ino
    with open(path, "rb") as reader:
        monkeypatch.setattr(busy.time, "sleep", lambda _: reader.close())
        write_atomically(str(path), b"new")
    assert read_tree(root) == {"a": b"new"}
    assert path.stat().st_ino != before


@windows_only
def test_a_file_that_cannot_be_moved_stops_the_whole_fix(root):
    write_files(root, skill_files("a", UNEXPORTED))
    write_files(root, skill_files(entry=None, files={"index.mjs": ENTRY, "cskill.md": DESCRIPTOR}))
    before = read_tree(root)
    with open(root / "skills/demo/index.mjs", "rb"):
        done = cskill("check", "--fix", "--unsafe-fixes", cwd=root)
    assert (done.code, read_tree(root)) == (2, before)
    assert "index.mjs" in done.stderr and "Nothing was written" in done.stderr


@windows_only
def test_a_file_that_is_locked_against_writing_stops_the_whole_fix(root):
    import _winapi

    before = read_tree(write_files(root, skill_files("a", UNEXPORTED) | skill_files("b", UNEXPORTED)))
    path = str(root / "skills/b/src/index.mjs")
    handle = _winapi.CreateFile(path, _winapi.GENERIC_READ, SHARE_READ, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        done = cskill("check", "--fix", cwd=root)
    finally:
        _winapi.CloseHandle(handle)
    assert (done.code, read_tree(root)) == (2, before)
    assert "index.mjs" in done.stderr and "Nothing was written" in done.stderr


@windows_only
def test_a_read_only_file_is_refused_and_nothing_is_left_beside_it(root):
    path = write_files(root, {"a": "old"}) / "a"
    with open(path, "rb"):
        path.chmod(stat.S_IREAD)
        with pytest.raises(PermissionError) as refusal:
            write_atomically(str(path), b"new")
    assert (refusal.value.filename, read_tree(root)) == (str(path), {"a": b"old"})
