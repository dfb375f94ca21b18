"""A watched test reruns an example after a change to anything that it looked at."""

import os
import queue
import shutil
import subprocess
import threading
import time
import venv

import pytest

from tests.execution.support import install_library
from tests.support.command import CSKILL
from tests.testing.support import FS, example

PATIENCE = 60
HEAD = f"""{FS}import {{ execSync }} from 'node:child_process';
import {{ createRequire }} from 'node:module';
import {{ Worker }} from 'node:worker_threads';
const require = createRequire(import.meta.url);
const is = (path) => fs.readFileSync(path, 'utf8') === 'ok';
const fails = (work) => (async () => work())().then(() => false, () => true);
"""
TRUE = example(result="true")
SETTINGS = '[test]\nshared = ["assets", "../common"]\nwritable = ["cache", "../store"]\n'
FILES = ("assets/a", "../common/a", "cache/a", "../store/a", "../beside/a", "data/a", "skills/other/data")
PACKAGE = "node_modules/dep"
needs_shell = pytest.mark.skipif(os.name == "nt", reason="needs a Unix shell")


class Watching:
    def __init__(self, project, *arguments):
        self._project, self._lines = project, queue.Queue()
        self.process = subprocess.Popen(
            [*CSKILL, "test", "--watch", *arguments],
            cwd=project.root,
            env=os.environ | project.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.reader = threading.Thread(target=lambda: [*map(self._lines.put, self.process.stdout)])
        self.reader.start()

    def round(self):
        """Each example that ran, with its verdict."""
        lines = list(iter(lambda: self._lines.get(timeout=PATIENCE), "Watching for changes. Ctrl+C stops.\n"))
        self.text = "".join(lines)
        print(self.text)
        words = (line.split() for line in lines if line.startswith(("ok ", "FAIL")))
        return {f"{skill} {name}": verdict for verdict, skill, name, *_ in words}

    def after(self, edit):
        """`edit` is a function of the project's folder, or files to write."""
        if callable(edit):
            edit(self._project.root)
        else:
            self._project.write(edit)
        return self.round()


@pytest.fixture
def watch():
    started = []

    def start(project, *arguments):
        started.append(Watching(project, *arguments))
        return started[-1]

    yield start
    for it in started:
        it.process.kill()
        it.process.wait()
        it.reader.join()
        it.process.stdout.close()


def furnish(project):
    project.write({"cskill.toml": SETTINGS, "package.json": "{}", "README.md": ""})
    project.write(dict.fromkeys(FILES, "ok"))
    project.write({f"{PACKAGE}/index.js": "module.exports = true;", f"{PACKAGE}/b.js": "module.exports = 0;"})
    project.skill("other", "return true;", TRUE)


def relink(root):
    (root / "new").symlink_to("README.md")
    (root / "new").replace(root / "link")


def swap_folder(root):
    (root / "../common").rename(root / "../former")
    (root / "../common").mkdir()


BAD = "broken"
NODE_CASES = {
    **{path: (f"is('{path}')", {path: BAD}) for path in FILES},
    "absolute": ("is(BESIDE + '/a')", {"../beside/a": BAD}),
    "promise": ("await fs.promises.readFile('assets/a', 'utf8') === 'ok'", {"assets/a": BAD}),
    "stream": ("`${await fs.createReadStream('data/a').toArray()}` === 'ok'", {"data/a": BAD}),
    "blob": ("await (await fs.openAsBlob('assets/a')).text() === 'ok'", {"assets/a": BAD}),
    "size": ("fs.statSync('skills/other/data').size === 2", {"skills/other/data": BAD}),
    "promised size": ("(await fs.promises.stat('data/a')).size === 2", {"data/a": BAD}),
    "promised status": (
        "require('util').inspect(await fs.promises.stat('data/a')).includes('size: 2,')",
        {"data/a": BAD},
    ),
    "time": ("fs.statSync('data/a').mtimeMs > 0", lambda root: os.utime(root / "data/a", (0, 0))),
    "mode": ("(fs.statSync('data/a').mode & 0o200) > 0", lambda root: (root / "data/a").chmod(0o444)),
    "time of a folder": ("fs.statSync('assets').mtimeMs > 0", lambda root: os.utime(root / "assets", (0, 0))),
    "exists": ("fs.existsSync('skills/other/data')", lambda root: (root / "skills/other/data").unlink()),
    "in vain": ("!fs.existsSync('skills/other/new')", {"skills/other/new": ""}),
    "in vain, in a new folder": ("!fs.existsSync('../common/x/y/z')", {"../common/x/y/z": ""}),
    "in vain, beside": ("!fs.existsSync('../new')", {"../new": ""}),
    "listed": ("fs.readdirSync('skills/other/src').length === 1", {"skills/other/src/new.txt": ""}),
    "listed in depth": ("fs.readdirSync('deep', { recursive: true }).length === 2", {"deep/er/b": ""}),
    "opened folder": ("(it => it.readSync() && !it.readSync())(fs.opendirSync('assets'))", {"assets/b": ""}),
    "new folder": ("fs.readdirSync('data').length === 2", {"data/new": {"dir": True}}),
    "swapped folder": ("is('../common/a')", swap_folder),
    "read and replaced": ("[is('data/a'), fs.rmSync('data', { recursive: true })][0]", {"data/a": BAD}),
    "moved and read": ("fs.renameSync('deep', 'moved') ?? is('moved/er/a')", {"deep/er/a": BAD}),
    "copied and read": ("fs.cpSync('deep', 'c', { recursive: true }) ?? is('c/er/a')", {"deep/er/a": BAD}),
    "appended to": ("fs.appendFileSync('data/a', '') ?? is('data/a')", {"data/a": BAD}),
    "like an editor's file": ("is('data/b.tmp')", {"data/b.tmp": BAD}),
    "examples": (
        "!fs.readFileSync('skills/other/examples.toml').includes('#')",
        {"skills/other/examples.toml": f"{TRUE}#"},
    ),
    "package": ("(await import('dep')).default", {f"{PACKAGE}/index.js": "module.exports = 0;"}),
    "required package": ("require('dep')", {f"{PACKAGE}/index.js": "module.exports = 0;"}),
    "manifest": ("(await import('dep')).default", {f"{PACKAGE}/package.json": '{"main": "b.js"}'}),
    "nearer package": ("require('dep')", {"skills/demo/src/node_modules/dep.js": "module.exports = 0;"}),
    "import in vain": ("await fails(() => import('new'))", {"node_modules/new/index.js": ""}),
    "import in vain, beside": ("await fails(() => import(`${BESIDE_URL}/b.mjs`))", {"../beside/b.mjs": ""}),
    "require in vain": ("await fails(() => require('../../other/b'))", {"skills/other/b.json": "1"}),
}


def needs_neighbours(code):
    if os.name == "nt" and "../beside" in code:
        pytest.skip("on Windows, a copy has no links to the folders beside the project")


def with_case(project, condition, files=None):
    needs_neighbours(condition)
    furnish(project)
    beside = project.root.parent / "beside"
    head = f"{HEAD}const [BESIDE, BESIDE_URL] = ['{beside.as_posix()}', '{beside.as_uri()}'];\n"
    project.write({"deep/er/a": "ok", "data/b.tmp": "ok", **(files or {})})
    project.skill("demo", f"return {condition};", TRUE, head=head)


def assert_only_demo_fails(watching, edit):
    assert watching.round() == {"demo: a": "ok", "other: a": "ok"}
    # An edit of several steps may take more than one round.
    while (ran := watching.after(edit)) != {"demo: a": "FAIL"}:
        assert ran in ({}, {"demo: a": "ok"})
        edit = {}


@pytest.mark.parametrize("case", NODE_CASES)
def test_what_a_skill_looked_at(project, watch, case):
    if os.name == "nt" and case in ("mode", "time of a folder", "in vain, beside"):
        pytest.skip("Windows has no time of change, and its copies have fewer links")
    condition, edit = NODE_CASES[case]
    with_case(project, condition)
    assert_only_demo_fails(watch(project), edit)


@pytest.mark.parametrize(
    ("target", "edit"),
    [("data/a", relink), ("data/a", {"data/a": BAD}), ("../beside/a", {"../beside/a": BAD})],
)
def test_a_link_and_what_lies_behind_it(project, watch, target, edit):
    with_case(project, "is('link')", {"link": {"symlink": target}})
    assert_only_demo_fails(watch(project), edit)


def test_a_folder_that_is_linked_for_its_size(project, watch):
    many = {f"../large/{number}": "ok" for number in range(2001)}
    with_case(project, "is('large/7')", {**many, "large": {"symlink": "../large"}})
    assert_only_demo_fails(watch(project), {"../large/7": BAD})


def test_a_shared_folder_in_the_home_folder(project, watch, tmp_path):
    project.env |= dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path / "home"))
    files = {"cskill.toml": '[test]\nshared = ["~/.fonts"]', "../home/.fonts/a": "ok"}
    with_case(project, "is(process.env.HOME + '/.fonts/a')", files)
    assert_only_demo_fails(watch(project), {"../home/.fonts/a": BAD})


PYTHON_CASES = {
    "read": ("Path('assets/a').read_text() == 'ok'", {"assets/a": BAD}),
    "size": ("os.path.getsize('skills/other/data') == 2", {"skills/other/data": BAD}),
    "size of an entry": ("next(os.scandir('assets')).stat().st_size == 2", {"assets/a": BAD}),
    "in vain": ("not Path('../common/b').exists()", {"../common/b": ""}),
    "listed": ("len(glob.glob('../beside/*')) == 1", {"../beside/b": ""}),
    "module": ("__import__('dep').value", {"../packages/dep.py": "value = False"}),
    "module in vain": ("not importlib.util.find_spec('new')", {"../packages/new.py": ""}),
}


@pytest.mark.parametrize("case", PYTHON_CASES)
def test_what_a_python_skill_looked_at(project, watch, case):
    condition, edit = PYTHON_CASES[case]
    needs_neighbours(condition)
    furnish(project)
    project.write({"../packages/dep.py": "value = True"})
    project.env["PYTHONPATH"] = str(project.root.parent / "packages")
    head = "import glob, importlib.util, os\nfrom pathlib import Path\n"
    project.python_skill("demo", f"{head}def action(args):\n    return {condition}\n", TRUE)
    watching = watch(project)
    assert_only_demo_fails(watching, edit)
    assert watching.after({"README.md": "New."}) == {}


def test_a_python_environment(project, watch):
    furnish(project)
    venv.create(project.root / ".venv", symlinks=os.name != "nt")
    [packages] = (it for it in project.root.glob(".venv/**/site-packages") if "lib64" not in it.parts)
    project.write({packages / "dep.py": "value = True"})
    project.python_skill("demo", "import dep\ndef action(args):\n    return dep.value\n", TRUE)
    assert_only_demo_fails(watch(project), {packages / "dep.py": "value = False"})


UNSEEN_CASES = {
    "program": ("`${execSync('cat assets/*')}` === 'ok'", {"assets/a": BAD}),
    "program, in a package": (
        "`${execSync('cat node_modules/*/b.js')}`.includes('0')",
        {f"{PACKAGE}/b.js": ""},
    ),
    "program, writable": (
        "`${execSync('date >> ../store/log; cat ../store/a*')}` === 'ok'",
        {"../store/a": BAD},
    ),
    "program, by name": ("`${execSync('cat ../beside/a')}` === 'ok'", {"../beside/a": BAD}),
    "program, anywhere": (
        "`${execSync('cat ../beside/*')}` === 'ok'",
        {"../beside/a": BAD, "README.md": "New."},
    ),
    "worker": (
        "await new Promise((end) => new Worker(`require('worker_threads').parentPort.postMessage("
        "require('fs').statSync('assets/a').size === 2)`, { eval: true, env: {} }).on('message', end))",
        {"assets/a": BAD},
    ),
}


@needs_shell
@pytest.mark.parametrize("case", UNSEEN_CASES)
def test_what_cannot_be_followed_runs_in_each_round(project, watch, case):
    condition, edit = UNSEEN_CASES[case]
    with_case(project, condition)
    watching = watch(project)
    assert_only_demo_fails(watching, edit)
    assert watching.after({"README.md": "Newer."}) == {"demo: a": "FAIL"}
    assert "README.md" in watching.text


def test_a_run_that_used_the_network_runs_in_each_round(project, watch):
    furnish(project)
    body = """
        const server = require('node:http').createServer((_, reply) => reply.end());
        await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
        return (await fetch(`http://127.0.0.1:${server.address().port}`)).ok;"""
    project.skill("demo", body, f"{TRUE}network = true", head=HEAD)
    watching = watch(project)
    watching.round()
    assert list(watching.after({"README.md": "New."})) == ["demo: a"]
    assert "Changed: README.md\n" in watching.text


@pytest.mark.parametrize(
    ("needed", "condition", "edit"),
    [
        ("fs.globSync", "fs.globSync('assets/**/*.txt').length === 0", {"assets/new/a.txt": ""}),
        (
            "require('node:sqlite')",
            "!new (require('node:sqlite').DatabaseSync)('db').prepare('select 1 from sqlite_master').get()",
            {"db": "This is no database."},
        ),
    ],
)
def test_what_only_newer_nodes_have(project, watch, needed, condition, edit):
    if subprocess.run([shutil.which("node"), "-e", f"({needed}).length"], capture_output=True).returncode:
        pytest.skip("needs a newer Node")
    with_case(project, condition)
    assert_only_demo_fails(watch(project), edit)


def test_a_database_of_a_python_skill(project, watch):
    furnish(project)
    entry = """
        import sqlite3
        def action(args):
            return not sqlite3.connect('db').execute('select 1 from sqlite_master').fetchall()"""
    project.python_skill("demo", entry, TRUE)
    assert_only_demo_fails(watch(project), {"db": "This is no database."})


@pytest.mark.parametrize("ending", ["process.kill(process.pid, 'SIGKILL')", "for (;;);"])
def test_a_run_that_did_not_end_is_tried_in_each_round(project, watch, ending):
    furnish(project)
    project.skill("demo", f"if (!is('assets/a')) return true; {ending}", TRUE + "timeout = 2", head=HEAD)
    watching = watch(project)
    assert watching.round()["demo: a"] == "FAIL"
    assert watching.after({"README.md": "New."}) == {"demo: a": "FAIL"}
    assert watching.after({"assets/a": BAD}) == {"demo: a": "ok"}


@pytest.mark.parametrize(
    "body",
    [
        "await fails(() => fs.writeFileSync('assets/a', ''));",
        "await fails(() => fs.statSync('a\\0b'));",
        "fs.readdirSync(process.env.TMPDIR + '/../../..');",
        "fs.writeFileSync(fs.mkdtempSync(process.env.TMPDIR + '/a') + '/b', '');",
        "fs.existsSync('/proc/self/stat') && fs.readFileSync('/proc/self/stat');",
    ],
)
def test_what_is_no_edit_starts_no_round(project, watch, body):
    with_case(project, f"(async () => {{ {body} return true; }})()")
    watching = watch(project)
    watching.round()
    assert watching.after({"README.md": "New."}) == {}
    assert "Changed: README.md\n" in watching.text


SETUP = "export const setup = () => ({ value: %s });"
BEFORE_A_RUN = {
    "fixture": ("is('in/a')", 'fixtures = { in = "../../../beside" }', {"../beside/a": BAD}),
    "new file of a fixture": (
        "!fs.existsSync('in/b')",
        'fixtures = { in = "../../assets" }',
        {"assets/b": ""},
    ),
    "attachment": (
        "args.context.attachments[0].size === 2",
        'attachments = ["../../assets/a"]',
        {"assets/a": BAD},
    ),
    "set-up": (
        "args.context.value",
        'setup = "../../assets/setup.mjs"',
        {"assets/setup.mjs": SETUP % "false"},
    ),
    "expected file": ("true", 'files_after = { "data/a" = "ok" }', {"data/a": BAD}),
    "called skill": (
        "(await args.mainAgent.executeSkill('called', 'x')).result !== undefined",
        'runtime = "main"',
        {"skills/called/cskill.md": "# called"},
    ),
}


@pytest.mark.parametrize("case", BEFORE_A_RUN)
def test_what_cskill_read_for_the_run(project, watch, case):
    condition, keys, edit = BEFORE_A_RUN[case]
    furnish(project)
    project.write({"assets/setup.mjs": SETUP % "true"})
    project.skill("called", "return 1;")
    project.skill("demo", f"return {condition};", TRUE + keys, head=HEAD)
    assert_only_demo_fails(watch(project), edit)


def test_settings_and_the_library_rerun_all(app, watch):
    shutil.rmtree(library := app.root / "node_modules")
    entry = install_library(app.root, app.generation, stand_in=True) / "index.mjs"
    furnish(app)
    app.skill("demo", "return true;", TRUE)
    watching = watch(app, "--jobs", "1")
    assert watching.round() == {"demo: a": "ok", "other: a": "ok"}
    assert watching.after({"cskill.toml": f"{SETTINGS}#"}) == {"demo: a": "ok", "other: a": "ok"}
    assert watching.after({entry: f"{entry.read_text()}\nthrow 1;"}) == {
        "demo: a": "FAIL",
        "other: a": "FAIL",
    }
    assert len(watching.after(lambda root: library.rename(root / "gone"))) == 2


@pytest.mark.parametrize("path", ["data/a", "assets/a", "../beside/a", "cache/a"])
@pytest.mark.parametrize("edit", ["write_text", "unlink"])
def test_an_edit_during_a_round(project, watch, path, edit):
    needs_neighbours(path)
    furnish(project)
    # The run's own temporary folder is the one place where a signal is no edit.
    body = f"""
        const [was, signal] = [is('{path}'), process.env.TMPDIR + '/has-read'];
        if (was) fs.writeFileSync(signal, '');
        while (fs.existsSync(signal)) await new Promise((resolve) => setTimeout(resolve, 10));
        return was;"""
    project.skill("demo", body, TRUE, head=HEAD)
    watching = watch(project)
    while not (signals := list(project.temporary.glob(f"*/*/{'C/' * (os.name == 'nt')}cskill-tmp/has-read"))):
        assert watching.process.poll() is None
        time.sleep(0.01)
    getattr(project.root / path, edit)(*[BAD] * (edit == "write_text"))
    signals[0].unlink()
    assert watching.round()["demo: a"] == "ok"
    assert watching.round() == {"demo: a": "FAIL"}


@pytest.mark.parametrize("folder", ["cache", "../store"])
def test_an_examples_own_writes_start_no_round(project, watch, folder):
    furnish(project)
    body = f"""
        fs.appendFileSync('{folder}/log', fs.readdirSync('{folder}').join());
        fs.mkdirSync(fs.mkdtempSync('{folder}/run') + '/in/side', {{ recursive: true }});
        return is('{folder}/a');"""
    project.skill("demo", body, TRUE, head=HEAD)
    project.skill("reader", f"return fs.readdirSync('{folder}').length > 0;", TRUE)
    watching = watch(project)
    assert len(watching.round()) == 3
    for text in ("1", "2"):
        watching.after({"README.md": text})
        assert "Changed: README.md\n" in watching.text
    assert watching.after({f"{folder}/a": BAD})["demo: a"] == "FAIL"


def test_only_what_an_edit_can_affect_is_rerun(any_project, watch):
    project = any_project
    head = "import { n } from '../../../lib.mjs';"
    project.skill("user", "return n;", example(result="1"), head=head)
    project.skill("reader", "return fs.readFileSync('data/a', 'utf8');", example(result='"a"'))
    project.skill("seeded", "return is('data/a');", TRUE + 'fixtures = { data = "../../seed" }', head=HEAD)
    project.write({"lib.mjs": "export const n = 1;", "data/a": "a", "seed/a": "ok", "README.md": ""})
    watching = watch(project, "--jobs", "1")
    assert len(watching.round()) == 3
    entry = project.root / "skills/reader/src/index.mjs"
    assert watching.after({entry: "export const action = () => { throw 1; };"}) == {"reader: a": "FAIL"}
    more = {"skills/user/examples.toml": example("b", result="1") + example(result="1")}
    assert watching.after(more) == {"user: b": "ok"}
    assert watching.after({"lib.mjs": "export const n = 2;"}) == {"user: a": "FAIL", "user: b": "FAIL"}
    assert watching.after({"README.md": "New."}) == {}
    assert watching.after({"data/a": "b"}) == {}
    assert watching.after({"seed/a": BAD}) == {"seeded: a": "FAIL"}
    assert "0 passed, 4 failed.\n" in watching.text


def test_a_setup_may_register_module_hooks_of_its_own(project, watch):
    setup = """
        import { register } from 'node:module';
        export const setup = () => register('./hooks.mjs', import.meta.url);
    """
    hooks = "export const resolve = (name, context, next) => next(name.replace('own:', 'node:'), context);"
    project.write({"host.mjs": setup, "hooks.mjs": hooks, "cskill.toml": "host-setup = 'host.mjs'"})
    project.skill("demo", "return 'EOL' in await import('own:os');", TRUE)
    assert list(watch(project).round().values()) == ["ok"]


def test_a_failed_example_does_not_rest_on_the_folders_above_its_project(project, watch):
    with_case(project, "false")
    watching = watch(project)
    assert watching.round()["demo: a"] == "FAIL"
    (project.root.parent.parent / f"beside-{project.root.parent.name}").touch()
    assert "demo: a" not in watching.after({"README.md": "New."})
