"""A drafted prompt can do no harm, in the draft or in a later test. Every server is the test's own."""

import asyncio
import json
import sys

import pytest

from cskill.cli.wording import user_settings
from cskill.execution.confinement import system_guard
from cskill.operations.draft import draft_examples
from cskill.scratch import pool
from cskill.scratch.survey import survey
from cskill.skills.model import Skill
from tests.drafting.support import draft, examples, skill
from tests.execution.confinement.support import unmapped
from tests.execution.confinement.test_network import Listener
from tests.support.model_server import ModelServer
from tests.testing.support import example

languages = pytest.mark.parametrize("python", [False, True], ids=["javascript", "python"])


def drafted_here(project):
    folder = str(project.root / "skills/demo")
    return asyncio.run(draft_examples([Skill(folder)], user_settings(), None, lambda _: None)).skills[0]


@languages
@pytest.mark.parametrize("file", ["cskill.toml", "skills/demo/examples.toml"])
def test_no_default_opens_the_network(project, python, file):
    with Listener() as server:
        connect = f"await fetch('http://127.0.0.1:{server.port}'); return 1;"
        if python:
            connect = f"socket.create_connection(('127.0.0.1', {server.port})).close(); return 1"
        skill(project, "Text.", connect, python=python)
        defaults = "[test.defaults]" if file == "cskill.toml" else "[defaults]"
        project.write({"skills/demo/examples.toml": example(result="1")})
        project.write({file: f"{defaults}\nnetwork = true\n" + example(result="1") * (file != "cskill.toml")})
        done = draft(project)
        assert (done["examples"], "tried to connect" in done["notes"][0]) == ([], True)

        # The skill comes to connect only after it was drafted.
        skill(project, "Text.", "return 1", python=python)
        project.write({file: f"{defaults}\nnetwork = true\n"})
        project.write({"skills/demo/examples.toml": ""} if file == "cskill.toml" else {})
        assert draft(project)["examples"] == ["plain text"]
        skill(project, "Text.", connect, python=python)
        assert "A drafted example is never allowed that" in project.fails()
        assert not server.reached.is_set()


@languages
def test_what_is_writable_is_not_written(project, python, tmp_path):
    outside = tmp_path.resolve() / "cache"
    outside.mkdir()
    project.write({"cskill.toml": '[test]\nwritable = ["../cache", "log", "new"]\n', "log/a": "old"})
    code = f"""
        const outside = Buffer.from('{unmapped(outside / "a")}', 'hex');
        fs.writeFileSync(args.promptText === 'out' ? outside : 'log/a', 'new');
        return 1;
    """
    if python:
        code = f"""
            path = bytes.fromhex('{unmapped(outside / "a")}') if args['promptText'] == 'out' else 'log/a'
            return open(path, 'w').write('new')
        """
    skill(project, "Text.\nExamples:\n- in\n- out", code, python=python)
    done = draft(project)
    assert (done["examples"], "outside its scratch copy" in done["notes"][0]) == (["sample: in"], True)
    project.passes()
    assert "cannot run in place" in project.fails("--in-place")
    assert project.cskill("run", "demo", "--example", "sample: in", "--in-place").code == 2
    assert (project.files()["log/a"], [*outside.iterdir()]) == (b"old", [])
    assert not (project.root / "new").exists()


@languages
def test_no_secret_is_in_the_environment_or_a_dotenv(any_project, python):
    code = """
        const files = ['.env', '../.env', 'given/.env'].map((it) => fs.readFileSync(it, 'utf8'));
        return [JSON.stringify([process.env, files]).toLowerCase().includes('sesame'), process.env.MODE];
    """
    if python:
        code = """
            files = [open(it).read() for it in ('.env', '../.env', 'given/.env')]
            return ['sesame' in repr([dict(os.environ), files]).lower(), os.environ['MODE']]
        """
    skill(any_project, "Text.", code, python=python)
    settings = '[test.defaults]\nenv = { MODE = "demo", API_KEY = "sesame-1" }\nfixtures = { given = "real" }'
    dotenvs = {".env": "A=sesame", "../.env": "B=sesame", "real/.env": "DB_PASSWORD=sesame-2"}
    any_project.write({"cskill.toml": settings, **dotenvs})
    env = {"SHOP_TOKEN": "sesame-3", "HARMLESS_NAME": "sesame", "IN_PROJECT": f"{any_project.root}/sesame"}
    draft(any_project, env=env)
    assert json.loads(examples(any_project)["plain text"]["result_json"]) == [False, "demo"]
    any_project.passes(env=env)


@languages
def test_no_real_model_is_asked_even_in_a_live_test(any_project, python):
    code = "return args.llmAgent.complete({ prompt: 'a' });"
    skill(
        any_project,
        "Text.",
        "return args['llmAgent'].complete(prompt='a')" if python else code,
        python=python,
    )
    with ModelServer("real") as model:
        draft(any_project, env=model.env())
        assert "placeholder" in examples(any_project)["plain text"]["result"]
        any_project.passes("--live", env=model.env())
        any_project.write({"skills/demo/examples.toml": example(drafted="true", result='"real"')})
        assert "the scripted replies ran out" in any_project.fails(env=model.env())
    assert model.requests == []


STARTS = {
    "spawnSync": "cp.spawnSync(process.execPath, ['-e', '']);",
    "execSync": "cp.execSync('echo');",
    "exec": "await new Promise((done) => cp.exec('echo', done));",
    "subprocess": "subprocess.run([sys.executable, '-c', ''])",
    "system": "os.system('echo')",
    "multiprocessing": "multiprocessing.get_context('spawn').Process(target=print).start()",
}


@pytest.mark.parametrize("way", STARTS)
def test_no_program_starts_where_the_system_does_not_hold_it(project, monkeypatch, way):
    monkeypatch.setattr(system_guard, "has_system_guard", lambda: False)
    python = not STARTS[way].endswith(";")
    code = (
        f"try: {STARTS[way]}\nexcept OSError: pass\nreturn 1"
        if python
        else f"try {{ {STARTS[way]} }} catch {{}}\nreturn 1;"
    )
    skill(project, "Text.", code, python=python)
    done = drafted_here(project)
    assert (done.examples, "which this system cannot confine" in done.notes[0]) == ([], True)


def test_the_built_in_agent_still_lists_skills_there(project, monkeypatch):
    monkeypatch.setattr(system_guard, "has_system_guard", lambda: False)
    skill(project, "Text.", "return args.mainAgent.getSkills().some((it) => it.shortName === 'demo');")
    [kept] = drafted_here(project).examples
    assert kept.table["result_json"] == "true"


@pytest.mark.skipif(sys.platform == "win32" or not system_guard.holds_programs(), reason="needs a guard")
@languages
def test_a_program_that_the_system_holds_may_start(project, python):
    code = (
        "return subprocess.check_output(['echo', 'a'], text=True)"
        if python
        else "return `${cp.execSync('echo a')}`;"
    )
    skill(project, "Text.", code, python=python)
    draft(project)
    assert examples(project)["plain text"]["result"] == "a\n"


def test_skills_share_a_copy_and_leave_no_trace_for_each_other(project, monkeypatch):
    names = ["a", "b", "c", "d"]
    for name in names:
        body = "fs.appendFileSync('log', 'x'); return fs.readFileSync('log', 'utf8');"
        skill(project, "Text.", body, name=name)
    surveyed = []
    monkeypatch.setattr(pool, "survey", lambda needs: surveyed.append(needs) or survey(needs))
    skills = [Skill(str(project.root / "skills" / name)) for name in names]
    drafts = asyncio.run(draft_examples(skills, user_settings(), None, lambda _: None)).skills
    assert len(surveyed) == 1
    assert [it.examples[0].table["result"] for it in drafts] == ["x"] * len(names)
