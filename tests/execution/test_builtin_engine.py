import asyncio
import json
import urllib.request

import pytest

from cskill import contract
from cskill.base.errors import UsageError
from cskill.execution.outcome import InspectorReady
from tests.support.model_server import CutOff, ModelServer
from tests.support.workspaces import ENTRY, write_files


async def test_any_passes_the_arguments_of_both_generations(workspace):
    workspace.skill("demo", "export const action = (args) => Object.keys(args).sort().join(' ');")
    keys = "attachments context llmAgent mainAgent promptText recursiveAgent sessionMemory user"
    assert await workspace.result() == keys


@pytest.mark.parametrize(
    "use",
    [
        "recursiveAgent.executePrompt('plan it')",
        "mainAgent.executePrompt('x', { skillName: 'demo' })",
        "mainAgent.buildSkills()",
        "mainAgent.executeSkill('bash', 'ls')",
        "mainAgent.executeSkill('planner', 'x')",
        "recursiveAgent.registry.getAll()",
        "llmAgent.startLoopAgentSession({}, 'x')",
    ],
)
async def test_what_only_the_library_provides_says_so(workspace, use):
    write_files(workspace.root, {"skills/planner/oskill.md": "# planner"})
    workspace.skill("demo", f"export const action = (args) =>\n  args.{use};")
    error = (await workspace.run()).error
    assert "Only achillesAgentLib provides that" in error.message
    assert workspace.places(error) == ["skills/demo/src/index.mjs:2"]


async def test_a_member_of_the_other_generation_is_absent(workspace):
    workspace.skill(
        "demo", "export const action = ({ recursiveAgent }) => typeof recursiveAgent.executeSkill;"
    )
    assert await workspace.result(runtime="recursive") == "undefined"


async def test_an_unknown_skill_gets_a_suggestion(workspace):
    workspace.skill("shout", ENTRY)
    workspace.skill("demo", f"export const action = (args) => {workspace.calling('shoot')};")
    assert "Did you mean `shout`?" in (await workspace.run()).error.message


async def test_main_passes_on_model_and_signal_and_can_disable(workspace):
    workspace.skill("inner", "export const action = ({ model, signal }) => [model, signal.aborted];")
    workspace.skill(
        "demo",
        """export async function action({ mainAgent: agent }) {
            const call = (signal) => agent.executeSkill('inner', '', { model: 'm', signal })
                .then(({ result }) => result, (error) => error.name + /disabled/.test(error.message));
            const { signal } = new AbortController();
            const seen = [await call(signal), await call(AbortSignal.abort())];
            agent.disableSkills(['inner']);
            return [...seen, await call(signal), agent.refreshSkills()];
        }""",
    )
    refreshed = {"registered": 2, "added": [], "updated": [], "removed": []}
    assert await workspace.result(runtime="main") == [["m", False], "AbortErrorfalse", "Errortrue", refreshed]


@pytest.mark.parametrize(
    ("runtime", "found"), [("recursive", ["above", "demo"]), ("main", ["demo", "below"])]
)
async def test_each_generation_searches_its_own_way(workspace, runtime, found):
    entry = (
        "export const action = (a) => (a.mainAgent ?? a.recursiveAgent).getSkills().map((s) => s.shortName);"
    )
    for folder in (
        "skills/above",
        "app/skills/demo",
        "app/part/skills/below",
        "app/node_modules/p/skills/hidden",
    ):
        workspace.skill(folder.rpartition("/")[2], entry, folder=folder)
    assert sorted(await workspace.result("app/skills/demo", runtime=runtime)) == sorted(found)


@pytest.mark.parametrize(("runtime", "asked"), [("recursive", "code"), ("main", "deep")])
async def test_a_gateway_gets_the_tier_as_its_model(workspace, monkeypatch, runtime, asked):
    options = "{ tier: 'code', mode: 'x' }" if runtime == "recursive" else "{ tier: 'code', model: 'deep' }"
    workspace.skill(
        "demo", f"export const action = ({{ llmAgent }}) => llmAgent.executePrompt('q', {options});"
    )
    with ModelServer(CutOff("par")) as server:
        monkeypatch.setenv("SOUL_GATEWAY_BASE_URL", server.url)
        outcome = await workspace.run(runtime=runtime)
    assert (outcome.result, server.requests[0].body["model"]) == ("par", asked)
    assert "cut off" in outcome.notes[0]


async def test_a_tier_given_as_model_on_recursive_gets_a_note(workspace):
    workspace.skill(
        "demo", "export const action = ({ llmAgent }) => llmAgent.executePrompt('q', { model: 'code' });"
    )
    assert "tier: 'code'" in (await workspace.run(runtime="recursive", replies=["a"])).notes[0]


async def test_with_no_model_only_a_skill_that_asks_fails(workspace, monkeypatch):
    workspace.skill("demo", "export const action = ({ llmAgent }) => llmAgent.executePrompt('q');")
    workspace.skill("shout", ENTRY)
    assert "CSKILL_MODEL_URL" in (await workspace.run()).error.message
    monkeypatch.setenv("CSKILL_MODEL_URL", "not a URL")
    assert "must be a URL" in (await workspace.run()).error.message
    assert await workspace.result("shout") == "HI"


async def test_a_skill_never_sees_cskills_key(workspace, monkeypatch):
    monkeypatch.setenv("CSKILL_API_KEY", "secret")
    monkeypatch.setenv("OWN_SETTING", "kept")
    workspace.skill(
        "demo", "export const action = () => [process.env.CSKILL_API_KEY, process.env.OWN_SETTING];"
    )
    assert await workspace.result() == [None, "kept"]


@pytest.mark.parametrize(
    ("thrown", "message"), [("'plain'", "plain"), ("{ code: 7 }", "{ code: 7 }"), ("null", "null")]
)
async def test_a_thrown_value_that_is_no_error(workspace, thrown, message):
    workspace.skill("demo", f"export function action() {{ throw {thrown}; }}")
    error = (await workspace.run()).error
    assert (error.phase, error.name) == ("action", None)
    assert message in error.message


async def test_a_context_that_is_not_json_is_refused(workspace):
    workspace.skill("demo", ENTRY)
    with pytest.raises(UsageError, match="must be a JSON object"):
        await workspace.run(context={"open": open})


async def test_a_damaged_or_newer_session_is_refused(workspace, tmp_path_factory, monkeypatch):
    state = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("CSKILL_STATE_DIR", str(state))
    workspace.skill("demo", "export const action = ({ sessionMemory }) => sessionMemory.set('a', 1).size;")
    await workspace.result(session="../s")
    (stored,) = (state / "sessions").glob("*.json")
    for text, message in (('{"version": 2}', "newer cskill"), ("[", "damaged")):
        stored.write_text(text)
        with pytest.raises(UsageError, match=message):
            await workspace.run(session="../s")


async def test_under_the_inspector_the_skill_waits_for_a_debugger(workspace):
    workspace.skill("demo", "console.log('loaded');" + ENTRY)
    events, stop = asyncio.Queue(), asyncio.Event()
    running = asyncio.create_task(workspace.run(inspect=0, on_event=events.put_nowait, stop=stop))
    while not isinstance(ready := await asyncio.wait_for(events.get(), 60), InspectorReady):
        pass
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{ready.port}/json") as targets:
        assert json.load(targets)[0]["webSocketDebuggerUrl"] == ready.url
    with pytest.raises(UsageError, match="in use"):
        await workspace.run(inspect=ready.port)
    stop.set()
    outcome = await running
    assert (outcome.error.phase, outcome.stdout) == ("cancelled", "")


async def test_a_stack_quoted_in_a_message_is_not_the_errors_own(workspace):
    quoted = "`failed\\n    at quoted (${import.meta.filename}:9:9)`"
    workspace.skill("demo", f"export function action() {{ throw new Error({quoted}); }}")
    assert workspace.places((await workspace.run()).error) == ["skills/demo/src/index.mjs:1"]


@pytest.mark.parametrize(("levels", "phase"), [(200, None), (201, "result"), (2000, "result")])
async def test_the_nesting_of_a_result_is_limited(workspace, levels, phase):
    workspace.skill("demo", "export const action = ({ promptText }) => JSON.parse(promptText);")
    error = (await workspace.run(prompt="[" * levels + "]" * levels)).error
    assert (error and error.phase) == phase


async def test_an_old_node_is_refused(workspace, monkeypatch):
    monkeypatch.setattr(contract, "MINIMUM_NODE", (999, 0))
    workspace.skill("demo", ENTRY)
    with pytest.raises(UsageError, match=r"is too old\. Install Node"):
        await workspace.run()
