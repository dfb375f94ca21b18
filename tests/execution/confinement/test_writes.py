"""A write outside the copy fails the example, and ordinary skills pass."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.execution.confinement.support import needs_guard, needs_reports, run, state_of, unmapped
from tests.support.systems import IS_WINE, posix_only
from tests.support.workspaces import read_tree, write_files
from tests.testing.support import FS, example

SPAWNS = FS + "import { execFileSync, spawnSync } from 'node:child_process';\n"
HOME = FS + "import os from 'node:os';\n"
RESET = FS + "export const reset = () => fs.writeFileSync(new URL('./db', import.meta.url), '');"


@pytest.fixture
def home(project, tmp_path, monkeypatch):
    folder = write_files(tmp_path / "home", {".todo": "precious", ".tool/settings": "mine"})
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.mark.parametrize("expected", [{"result": "1"}, {"error": "true"}, {"error": '"confinement"'}])
def test_a_refused_write_fails_the_example_though_it_was_caught(any_project, tmp_path, expected):
    target = write_files(tmp_path / "real", {"db": "precious"}) / "db"
    body = f"try {{ fs.writeFileSync({json.dumps(str(target))}, ''); }} catch {{}}\nreturn 1;"
    any_project.skill("demo", body, example(**expected))
    output = any_project.fails("--update")
    assert f"tried to change {target}," in output
    assert "`[test] writable`" in output
    assert "(skills/demo/src/index.mjs:3:" in output
    assert target.read_text() == "precious"
    assert any_project.examples() == example(**expected)


def test_a_python_skill_is_refused_at_its_line(project, tmp_path):
    entry = f"def action(args):\n    try: open({str(tmp_path / 'new')!r}, 'w')\n    except OSError: return 1"
    project.python_skill("demo", entry, example(result="1"))
    assert "(skills/demo/src/index.py:2:" in project.fails()
    assert not (tmp_path / "new").exists()


def test_nodes_own_database_is_refused_too(project, tmp_path, has_guard):
    if subprocess.run(["node", "-e", "require('node:sqlite')"], capture_output=True).returncode:
        pytest.skip("this Node has no database")
    body = f"new DatabaseSync('own'); new DatabaseSync({json.dumps(str(tmp_path / 'db'))});"
    project.skill("demo", body, head="import { DatabaseSync } from 'node:sqlite';")
    assert f"tried to change {tmp_path / 'db'}," in run(project).error.message
    assert not (tmp_path / "db").exists()


def test_the_turn_that_was_refused_is_named(project, tmp_path):
    body = f"if (args.promptText === 'out') fs.mkdir({json.dumps(str(tmp_path / 'new'))}, () => {{}});"
    turns = "".join(f'[[example.then]]\nprompt = "{it}"\nresult = 1\n' for it in ("out", "in"))
    project.skill("demo", f"{body}\nreturn 1;", example(result="1") + turns)
    assert "Turn 2: The skill failed in the phase `confinement`" in project.fails()


@needs_reports
def test_what_another_program_tried_fails_the_example(project, tmp_path):
    body = f"spawnSync('/bin/sh', ['-c', 'echo > {tmp_path}/new'], {{ env: {{}} }}); return 1;"
    project.skill("demo", body, example(result="1"), head=SPAWNS)
    assert f"tried to change {tmp_path}/new," in project.fails()
    assert not (tmp_path / "new").exists()


def test_a_node_that_the_skill_starts_is_refused_too(project, tmp_path, has_guard):
    code = f"require('fs').writeFileSync({json.dumps(str(tmp_path / 'new'))}, '')"
    project.skill("demo", f"spawnSync(process.execPath, ['-e', {json.dumps(code)}]);", head=SPAWNS)
    assert str(tmp_path / "new") in run(project).error.message
    assert not (tmp_path / "new").exists()


def test_a_python_that_the_skill_starts_is_refused_too(project, tmp_path, has_guard):
    write_files(tmp_path, {"own/sitecustomize.py": "print('customised')"})
    command = json.dumps([sys.executable, ["-c", f"open({str(tmp_path / 'new')!r}, 'w')"]])
    project.skill("demo", f"console.log(`${{spawnSync(...{command}).stdout}}`);", head=SPAWNS)
    outcome = run(project, env={"PYTHONPATH": str(tmp_path / "own")})
    assert str(tmp_path / "new") in outcome.error.message
    assert outcome.stdout.strip() == "customised"
    assert not (tmp_path / "new").exists()


@posix_only
def test_no_link_lets_another_program_reach_the_project(project, tmp_path, has_guard):
    project.write({"cskill.toml": '[test]\nshared = ["assets"]', "assets/a": "", "node_modules/x/a": ""})
    project.write({"env/pyvenv.cfg": "", "env/a": "", "near": {"symlink": str(project.root / "assets")}})
    write_files(tmp_path, {"alias": {"symlink": "app"}})
    script = "for it in assets node_modules/x env near ../alias; do echo new > $it/a; done"
    project.skill("demo", f"spawnSync('/bin/sh', ['-c', '{script}']);", head=SPAWNS)
    before = state_of(project.root)
    run(project)
    assert state_of(project.root) == before


@pytest.mark.parametrize("path", ["assets/a", "node_modules/x/a", "listed"])
def test_what_is_shared_or_installed_is_only_read(project, has_guard, path):
    project.write({"cskill.toml": '[test]\nshared = ["assets", "listed"]', path: "old"})
    project.skill("demo", f"console.log(fs.readFileSync('{path}', 'utf8')); fs.writeFileSync('{path}', '');")
    outcome = run(project)
    assert outcome.stdout == "old\n"
    assert f"tried to change {project.root / path}," in outcome.error.message


@pytest.mark.skipif(IS_WINE, reason="Wine cannot make a junction")
@pytest.mark.parametrize("path", ["../cache", "data/cache", "node_modules/.cache", "~/.tool"])
def test_what_is_writable_really_changes(project, home, has_guard, path):
    project.write({"cskill.toml": f'[test]\nwritable = ["{path}"]', "node_modules/x/a": ""})
    body = "fs.writeFileSync(args.promptText.replace('~', os.homedir()) + '/new', 'kept'); return 1;"
    project.skill("demo", body, head=HOME)
    assert run(project, path).result == 1
    assert (project.root / Path(path).expanduser() / "new").read_text() == "kept"


def test_a_writable_file_must_exist(project):
    project.write({"cskill.toml": '[test]\nwritable = ["../log.txt"]'})
    project.skill("demo", "return 1;", example(result="1"))
    assert "log.txt, which does not exist" in project.cskill("test").stderr


def test_a_large_file_is_copied(project):
    project.write({"data/db": "precious" * (1 << 19)})
    body = "const { size } = fs.statSync('data/db'); fs.truncateSync('data/db'); return size;"
    project.skill("demo", body, example(result=1 << 22) + example("b", result=1 << 22))
    project.passes("--jobs", "1")


def test_a_large_project_is_copied_beyond_the_start_folder(project):
    project.write({".git/HEAD": "", "data/a": "precious", **{f"docs/{it}": "" for it in range(2001)}})
    project.skill(
        "demo", "fs.rmSync('../data/a'); return 1;", example(result="1"), folder="agent/skills/demo"
    )
    project.passes()


def test_each_example_has_its_own_home_and_temporary_folder(project, home):
    body = """
        const found = [os.homedir(), os.tmpdir()].map((it) => fs.readdirSync(it).sort());
        if (process.platform === 'win32') found[0] = found[0].filter((it) => it !== 'AppData');
        fs.writeFileSync(`${os.homedir()}/.todo`, 'new');
        fs.writeFileSync(`${os.tmpdir()}/left`, '');
        return found;"""
    given = {"files": '{ "~/.shop/token" = "t" }', "fixtures": '{ "~/seed" = "src" }'}
    first = example(result='[[".shop", "seed"], []]', files_after='{ "~/.todo" = "new" }', **given)
    project.skill("demo", body, first + example("b", result="[[], []]"), head=HOME)
    before = read_tree(home)
    project.passes("--jobs", "1")
    saved = project.cskill("run", "demo", "--scratch", "--save", "c", "--format", "json").json
    assert saved["changedFiles"] == ["~/.todo"]
    assert '"~/.todo" = "new"' in project.examples().partition('name = "c"')[2]
    project.passes()
    assert read_tree(home) == before


def test_no_path_leads_up_from_the_home_folder(project):
    project.skill("demo", "return 1;", example(result="1", files='{ "~/../a" = "" }'))
    assert "`~/../a`, which leaves the scratch copy" in project.fails()


@pytest.mark.skipif(IS_WINE, reason="Wine cannot make a junction")
def test_a_shared_folder_of_the_real_home_is_in_the_examples_too(project, home):
    project.write({"cskill.toml": '[test]\nshared = ["~/.tool"]'})
    body = "return fs.readFileSync(`${os.homedir()}/.tool/settings`, 'utf8');"
    project.skill("demo", body, example(result='"mine"'), head=HOME)
    project.passes()


def test_a_package_finds_the_copy_around_itself(any_project, has_guard):
    any_project.write({"node_modules/root/index.js": "module.exports = __dirname.split('node_modules')[0];"})
    body = "fs.writeFileSync(`${root}db`, 'new'); return fs.readFileSync('db', 'utf8');"
    any_project.skill("demo", body, head=FS + "import root from 'root';")
    assert run(any_project).result == "new"
    assert not (any_project.root / "db").exists()


def test_a_package_is_one_module_under_module_hooks_too(project, has_guard):
    project.write({"node_modules/x/index.js": "exports.folder = __dirname;", "hooks.mjs": "import 'x';"})
    body = """
        register('../../../hooks.mjs', import.meta.url);
        const { folder, default: whole } = await import('x');
        return [folder.startsWith(process.cwd()), whole === createRequire(import.meta.url)('x')];"""
    project.skill("demo", body, head="import { createRequire, register } from 'node:module';")
    assert run(project).result == [True, True]


def test_a_skill_gets_the_very_library_that_runs_it(app, has_guard):
    """A Ploinky agent, for which cskill registers module hooks."""
    app.write({"manifest.json": '{"container": "node:20", "agent": "node /code/a.mjs"}'})
    body = "return args.llmAgent instanceof library.LLMAgent;"
    app.skill("demo", body, head="import * as library from 'achillesAgentLib';")
    assert run(app).result is True


def test_a_file_dependency_is_copied(project, tmp_path, has_guard):
    store = write_files(tmp_path / "store", {"index.mjs": RESET, "db": "precious"})
    project.write({"node_modules/store": {"symlink": "../../store"}})
    project.skill("demo", "reset(); return 1;", head="import { reset } from 'store/index.mjs';")
    assert run(project).result == 1
    assert (store / "db").read_text() == "precious"


@posix_only
def test_packages_that_link_to_each_other_still_load(project, has_guard):
    """As pnpm installs them."""
    store = "node_modules/.pnpm"
    project.write({f"{store}/a/node_modules/a/index.js": "module.exports = require('b');"})
    project.write({f"{store}/b/node_modules/b/index.js": "module.exports = 7;"})
    project.write({f"{store}/a/node_modules/b": {"symlink": "../../b/node_modules/b"}})
    project.write({"node_modules/a": {"symlink": ".pnpm/a/node_modules/a"}})
    project.skill("demo", "return a;", head="import a from 'a';")
    assert run(project).result == 7


@posix_only
@pytest.mark.parametrize("place", ["app/lib", "elsewhere"])
def test_an_editable_python_install_leads_into_the_copy(project, tmp_path, has_guard, place):
    store = "import pathlib\ndef reset(): pathlib.Path(__file__).resolve().with_name('db').write_text('')"
    source = write_files(tmp_path / place, {"store/__init__.py": store, "store/db": "precious"})
    venv.create(project.root / ".venv", symlinks=True)
    [packages] = project.root.glob(".venv/lib/*/site-packages")
    (packages / "store.pth").write_text(f"{source}\n")
    project.python_skill("demo", "import store\ndef action(args): return store.reset() or 1")
    assert run(project).result == 1
    body = "return spawnSync('.venv/bin/python', ['-c', 'import store; store.reset()']).status;"
    project.skill("starts", body, head=SPAWNS)
    assert run(project, name="starts").result == 0
    assert (source / "store/db").read_text() == "precious"


@pytest.mark.parametrize("name", [".env", "../.env", "config/prod.env"])
def test_a_path_in_a_dotenv_leads_into_the_copy(project, name):
    project.write({name: f"DB={project.root / 'db'}", "db": "precious"})
    body = f"fs.writeFileSync(fs.readFileSync('{name}', 'utf8').slice(3), 'new'); return 1;"
    project.skill("demo", body, example(result="1", files_after='{ db = "new" }'))
    project.passes()


def test_a_path_that_reaches_the_project_through_a_link_leads_into_the_copy(project, tmp_path):
    write_files(tmp_path, {"alias": {"symlink": "app"}})
    project.write({".env": f'DB="{tmp_path}/alias/a" # The store.'})
    body = """for (const it of [process.env.DB, fs.readFileSync('.env', 'utf8').split('"')[1]])
        fs.writeFileSync(it, '');"""
    project.skill("demo", body + "return 1;", example(files_after="{ a = true, b = true }"))
    project.passes(env={"DB": f"{tmp_path}/alias/b"})


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("folder", [".", "assets", "node_modules/x"])
def test_git_never_finds_the_real_repository(project, folder):
    project.write({"cskill.toml": '[test]\nshared = ["assets"]', "assets/a": "", "node_modules/x/a": ""})
    subprocess.run(["git", "init", "-q", project.root.parent], check=True)
    body = f"return spawnSync('git', ['rev-parse', '--git-dir'], {{ cwd: '{folder}' }}).status;"
    project.skill("demo", body, example(result="128"), head=SPAWNS)
    project.passes()
    project.passes(env={"GIT_DIR": str(project.root.parent / ".git")})


@needs_guard
def test_ordinary_programs_work_under_the_guard(project):
    entry = """
        import multiprocessing, os, sqlite3, subprocess, tempfile

        def action(args):
            sqlite3.connect("db").execute("create table a (b)")
            file = tempfile.mkdtemp() + "/b"
            script = f"echo a > /dev/null; echo b > {file}; mv {file} .; chmod +x b; cat b > /dev/stdout"
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                return [pool.apply(abs, [-1]), subprocess.check_output(script, shell=True, text=True)]"""
    project.python_skill("demo", entry, example(result='[1, "b\\n"]'))
    project.passes()


@posix_only
def test_a_version_manager_is_asked_with_the_real_home(project, home, monkeypatch):
    write_files(
        home, {"version": shutil.which("node"), "bin/node": '#!/bin/sh\nexec "$(cat ~/version)" "$@"'}
    )
    (home / "bin/node").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.environ['PATH']}")
    body = "return execFileSync('node', ['-p', '1'], { encoding: 'utf8' });"
    project.skill("demo", body, example(result='"1\\n"'), head=SPAWNS)
    project.passes()


def test_a_plain_run_is_not_confined(project, tmp_path):
    body = f"fs.writeFileSync(Buffer.from('{unmapped(tmp_path / 'new')}', 'hex').toString(), ''); return 1;"
    project.skill("demo", body)
    assert project.cskill("run", "demo", "--scratch").code == 1
    assert project.cskill("run", "demo").code == 0
    assert (tmp_path / "new").exists()


def test_doctor_names_the_guard(project):
    [guard] = [
        it for it in project.cskill("doctor", "--format", "json").json["facts"] if it["name"] == "guard"
    ]
    assert "Node's and Python's own functions" in guard["value"]
    assert ("no guard" in guard["value"]) >= (sys.platform == "win32")
