import asyncio
import pickle
import subprocess
import sys

import pytest

import cskill
from cskill import RecursiveSkilledAgent, Reply, SkillError
from tests.support.model_server import ModelServer, Status
from tests.support.workspaces import ENTRY, read_tree, skill_files, write_files

SPEC = {"specs/index.mjs.md": "Upper-case the prompt."}
ASKS = "export const action = ({ llmAgent }) => llmAgent.complete({ prompt: 'q', tier: 'code' });"


def test_importing_the_package_loads_nothing_else():
    program = "import sys; before = set(sys.modules); import cskill; print(*set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-I", "-c", program], text=True).split() == ["cskill"]
    assert all(getattr(cskill, name) for name in cskill.__all__)
    assert not hasattr(cskill, "RunRequest")


async def test_a_skill_without_specs_runs_and_nothing_is_written(tmp_path):
    before = read_tree(write_files(tmp_path, skill_files("shout")))
    async with RecursiveSkilledAgent(tmp_path) as agent:
        assert [(done.skill, done.written, done.error) for done in await agent.await_preparations()] == [
            ("shout", (), None)
        ]
        assert (await agent.execute_prompt("hi", skill_name="Shout-cskill", context={})).result == "HI"
    assert read_tree(tmp_path) == before


async def test_registering_generates_at_once_and_execution_waits(tmp_path):
    asked, release = asyncio.Event(), asyncio.Event()

    async def model(prompt):
        asked.set()
        await release.wait()
        return ENTRY

    async with RecursiveSkilledAgent(tmp_path, model=model) as agent:
        agent.register_skill(write_files(tmp_path, skill_files("late", None, SPEC)) / "skills/late")
        await asyncio.wait_for(asked.wait(), 60)
        running = asyncio.create_task(agent.execute_prompt("hi", skill_name="late"))
        await asyncio.sleep(0)
        release.set()
        assert (await running).result == "HI"
        assert (await agent.await_preparations())[0].written == ("src/index.mjs",)


async def test_a_failed_generation_is_reported_and_old_code_still_runs(tmp_path, monkeypatch, caplog):
    write_files(
        tmp_path,
        skill_files("old", files={"specs/more.mjs.md": "A helper."}) | skill_files("none", None, SPEC),
    )
    with ModelServer(Status(401)) as server:
        monkeypatch.setenv("CSKILL_MODEL_URL", server.url)
        async with RecursiveSkilledAgent(tmp_path) as agent:
            outcome = await agent.execute_prompt("hi", skill_name="old")
            with pytest.raises(SkillError, match=r"no entry.*generation failed.*401"):
                await agent.execute_prompt("hi", skill_name="none")
    assert outcome.result == "HI"
    assert "401" in outcome.notes[0]
    assert "mirror-code-generator failed" in caplog.text


async def test_generation_can_be_turned_off(tmp_path):
    before = read_tree(write_files(tmp_path, skill_files("demo", None, SPEC)))
    async with RecursiveSkilledAgent(tmp_path, model=lambda _: ENTRY, generate=False) as agent:
        assert await agent.await_preparations() == []
    assert read_tree(tmp_path) == before


class Echo:
    async def complete(self, messages, *, tier=None, max_tokens=None, temperature=None):
        return Reply(f"{tier}: {messages[-1].content}")


@pytest.mark.parametrize(("model", "result"), [(Echo(), "code: q"), (str.upper, "Q")])
async def test_a_model_that_is_passed_in(tmp_path, model, result):
    agent = RecursiveSkilledAgent(write_files(tmp_path, skill_files("ask", ASKS)), model=model)
    assert (await agent.execute_prompt("", skill_name="ask")).result == result


@pytest.mark.parametrize(
    ("name", "phase", "text"),
    [
        ("throws", "action", "TypeError: bad"),
        ("hangs", "timeout", "timed out"),
        ("ask", "action", "The model raised ZeroDivisionError"),
        ("throw", "descriptor", "Did you mean `throws`?"),
    ],
)
async def test_a_failure_raises_with_its_phase(tmp_path, name, phase, text):
    write_files(tmp_path, skill_files("throws", "export function action() { throw new TypeError('bad'); }"))
    write_files(tmp_path, skill_files("hangs", "for (;;);") | skill_files("ask", ASKS))
    async with RecursiveSkilledAgent(tmp_path, model=lambda _: 1 / 0) as agent:
        with pytest.raises(SkillError) as raised:
            await agent.execute_prompt("", skill_name=name, timeout=0.5 if name == "hangs" else None)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.phase == phase
    assert text in str(error)


async def test_session_memory_lasts_as_long_as_the_agent(tmp_path):
    entry = "export const action = ({ sessionMemory: m }) => m.set('n', (m.get('n') ?? 0) + 1).get('n');"
    write_files(tmp_path, skill_files("count", entry))
    for _ in range(2):
        async with RecursiveSkilledAgent(tmp_path) as agent:
            contexts = [{}, {"sessionId": "other"}, {}]
            counts = [
                (await agent.execute_prompt("", skill_name="count", context=one)).result for one in contexts
            ]
        assert counts == [1, 1, 2]


async def test_it_looks_upward_from_a_folder_with_no_skills(tmp_path):
    write_files(tmp_path, skill_files("shout") | {"app/main.py": ""})
    assert RecursiveSkilledAgent(tmp_path / "app").skills == {"shout": str(tmp_path / "skills/shout")}
