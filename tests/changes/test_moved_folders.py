"""A folder that moves is the same folder afterwards. Real git says what is ignored."""

import asyncio
import errno
import os
import random
import subprocess

import pytest

from cskill.operations import migrate as operation
from cskill.operations.check import CheckRequest
from cskill.settings.user import UserSettings
from tests.changes.commands import OLD_ENTRY, whole_state
from tests.support.command import cskill
from tests.support.systems import needs_git, posix_only
from tests.support.workspaces import ENTRY, read_tree, skill_files, write_files

OLD = ".AchillesSkills/mail"
DATA = ("secrets.json", "keys/id", "keys/public", "logs/a [1].log", "notes.txt")
PATTERNS = (
    *(".AchillesSkills/**/secrets.json", "/.AchillesSkills/mail/keys/", "**/.AchillesSkills/*/keys/*"),
    *("!.AchillesSkills/mail/keys/public", ".Achilles*/mail/logs", ".*/**/*.log", "*.txt", "!.*/mail/*.txt"),
    *("/skills/mail/notes.txt", "skills/*/keys", "/skills/", ".[A]chillesSkills/*/*.json"),
)
MERGED = skill_files("other", files={"notes.txt": "", "keys/id": ""})


def project(root, files=(), folder=OLD):
    write_files(root, {**skill_files("mail", ENTRY, dict.fromkeys(DATA, "x"), folder), **dict(files)})
    return root


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=True).stdout.decode()


def ignored(root):
    found = git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard").split("\0")
    return {path.replace(".AchillesSkills", "skills") for path in found if "mail" in path}


def migrate(root):
    assert cskill("migrate", "--to", "main", cwd=root).code == 0
    assert not list(root.rglob(".AchillesSkills"))


@posix_only
@pytest.mark.parametrize("others", [{}, MERGED], ids=["renamed", "merged"])
@pytest.mark.parametrize("command", ["migrate --to main", "check --fix --unsafe-fixes"])
def test_it_keeps_its_modes_and_empty_folders_there_and_back(tmp_path, others, command):
    project(
        tmp_path, {f"{OLD}/empty/inside": {"dir": True}, ".AchillesSkills/spare": {"dir": True}, **others}
    )
    for path, mode in {
        ".AchillesSkills": 0o751,
        OLD: 0o750,
        f"{OLD}/keys": 0o700,
        f"{OLD}/keys/id": 0o400,
    }.items():
        (tmp_path / path).chmod(mode)
    before, status = whole_state(tmp_path), (tmp_path / OLD / "keys/id").stat()
    assert cskill(*command.split(), cwd=tmp_path).code == 0
    expected = {path.replace(".AchillesSkills", "skills"): mode for path, mode in before[1].items()}
    assert whole_state(tmp_path)[1] == expected | {
        path: before[1][path] for path in before[1] if path == "skills"
    }
    assert (tmp_path / "skills/mail/keys/id").stat().st_mtime_ns == status.st_mtime_ns
    assert (cskill("undo", cwd=tmp_path).code, whole_state(tmp_path)) == (0, before)


@needs_git
@pytest.mark.parametrize("seed", range(int(os.environ.get("CSKILL_TEST_SEEDS", 12))))
def test_git_ignores_the_same_files(tmp_path, seed):
    chance = random.Random(seed)
    git(project(tmp_path, MERGED if seed % 3 == 0 else {}), "init", "-q")
    for name in (".gitignore", ".git/info/exclude"):
        lines = chance.sample(PATTERNS, chance.randrange(5))
        write_files(tmp_path, {name: chance.choice(["\n", "\r\n"]).join(lines)} if lines else {})
    before, tree = ignored(tmp_path), read_tree(tmp_path)
    migrate(tmp_path)
    assert ignored(tmp_path) == before
    assert (cskill("undo", cwd=tmp_path).code, read_tree(tmp_path)) == (0, tree)


@pytest.mark.parametrize("name", [".gitignore", ".dockerignore"])
def test_a_pattern_gets_a_twin_for_the_files_to_come(tmp_path, name):
    patterns = b"\xef\xbb\xbf# caf\xe9\r\n**/.AchillesSkills/*/token\r\nother/.AchillesSkills/\r\n"
    migrate(project(tmp_path, {name: patterns}, f"app/{OLD}"))
    twin = patterns.replace(b"token\r\n", b"token\r\n/app/skills/*/token\r\n")
    assert (tmp_path / name).read_bytes() == twin


@needs_git
def test_an_ignored_module_that_moves_by_itself_stays_ignored(tmp_path):
    files = {"index.mjs": OLD_ENTRY}
    git(write_files(tmp_path, skill_files("mail", None, {**files, ".gitignore": "/index.mjs"})), "init", "-q")
    migrate(tmp_path)
    assert ignored(tmp_path) == {"skills/mail/src/index.mjs"}


@needs_git
def test_a_module_that_moves_into_an_ignored_folder_stays_in_sight(tmp_path):
    files = skill_files("mail", None, {"index.mjs": OLD_ENTRY, "src/key": "1"})
    git(write_files(tmp_path, {**files, ".gitignore": "src\n"}), "init", "-q")
    migrate(tmp_path)
    assert (ignored(tmp_path), (tmp_path / "skills/mail/src/index.mjs").exists()) == (
        {"skills/mail/src/key"},
        True,
    )


@needs_git
@pytest.mark.parametrize("source", ["worktree", "excludesFile", "ignorecase"])
def test_every_source_of_patterns_counts(tmp_path, source):
    root, pattern = tmp_path / "app", ".AchillesSkills/*/secrets.json"
    git(tmp_path, "init", "-q", "main" if source == "worktree" else "app")
    if source == "worktree":
        git(
            tmp_path / "main",
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@b",
            "commit",
            "--allow-empty",
            "-m",
            "a",
        )
        git(tmp_path / "main", "worktree", "add", str(root))
        write_files(tmp_path, {"main/.git/info/exclude": pattern})
    else:
        git(root, "config", f"core.{source}", "true" if source == "ignorecase" else "../mine")
        write_files(root, {".gitignore": pattern.lower()} if source == "ignorecase" else {"../mine": pattern})
    migrate(project(root))
    assert ignored(root) == {"skills/mail/secrets.json"}


@needs_git
def test_an_undo_keeps_a_secret_ignored_that_came_later(tmp_path):
    git(project(tmp_path, {".gitignore": "skills/*/.env\n"}), "init", "-q")
    migrate(tmp_path)
    write_files(tmp_path, {"skills/mail/.env": "KEY=1"})
    assert cskill("undo", cwd=tmp_path).code == 0
    assert (ignored(tmp_path), (tmp_path / OLD / ".env").exists()) == ({"skills/mail/.env"}, True)


def test_an_undo_takes_along_what_a_skill_has_gained(tmp_path):
    migrate(project(tmp_path))
    write_files(tmp_path, {"skills/mail/later.txt": "mine"})
    assert cskill("undo", cwd=tmp_path).code == 0
    assert (os.listdir(tmp_path), (tmp_path / OLD / "later.txt").read_text()) == ([".AchillesSkills"], "mine")


def test_an_undo_merges_with_a_folder_that_git_has_brought_back(tmp_path):
    before = whole_state(project(tmp_path))
    migrate(tmp_path)
    write_files(tmp_path, skill_files("mail", ENTRY, {"notes.txt": "later"}, OLD))
    assert f"{OLD}/notes.txt has changed since" in cskill("undo", cwd=tmp_path).stderr
    write_files(tmp_path, {f"{OLD}/notes.txt": "x"})
    assert (cskill("undo", cwd=tmp_path).code, whole_state(tmp_path)) == (0, before)


def test_a_skill_that_stays_behind_keeps_its_secrets_ignored(tmp_path):
    migrate(project(tmp_path, {".gitignore": PATTERNS[0]}))
    write_files(tmp_path, skill_files("later", files={"secrets.json": "1"}))
    assert cskill("undo", cwd=tmp_path).code == 0
    assert os.listdir(tmp_path / "skills") == ["later"]
    assert "/skills/**/secrets.json" in (tmp_path / ".gitignore").read_text()


def test_no_ignore_file_of_the_home_folder_is_edited(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    write_files(tmp_path, {".gitignore": "**/.AchillesSkills/*/keys\n"})
    migrate(project(tmp_path / "app"))
    assert (tmp_path / ".gitignore").read_text() == "**/.AchillesSkills/*/keys\n"


@posix_only
def test_a_folder_that_cannot_be_renamed_moves_file_by_file(tmp_path, monkeypatch):
    def rename(source, target, rename=os.rename):
        if os.path.isdir(source):
            raise OSError(errno.EXDEV, "Invalid cross-device link", source)
        rename(source, target)

    (project(tmp_path, {f"{OLD}/empty": {"dir": True}}) / OLD / "keys").chmod(0o700)
    before, request = whole_state(tmp_path), CheckRequest([os.curdir], str(tmp_path.resolve()), "main")
    monkeypatch.setattr(os, "rename", rename)
    asyncio.run(operation.migrate(request, UserSettings(), operation.MigrateOptions(write=True)))
    assert whole_state(tmp_path)[1] == {
        it.replace(".AchillesSkills", "skills"): before[1][it] for it in before[1]
    }
    operation.undo_migration(request, UserSettings())
    assert whole_state(tmp_path) == before


@pytest.mark.parametrize("command", ["migrate --to main", "check --fix --unsafe-fixes"])
@pytest.mark.parametrize(("folder", "arguments"), [(OLD, []), (".", [OLD]), (".", ["mail"])])
def test_it_moves_from_inside_and_by_name(tmp_path, command, folder, arguments):
    before = read_tree(project(tmp_path))
    assert cskill(*command.split(), *arguments, cwd=tmp_path / folder).code == 0
    assert (tmp_path / "skills/mail/cskill.md").exists()
    assert (cskill("undo", "mail", cwd=tmp_path).code, read_tree(tmp_path)) == (0, before)
