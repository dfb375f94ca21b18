import pytest

from cskill.base.errors import UsageError
from tests.execution.support import GENERATIONS, Workspace, install_library
from tests.support.model_server import KEY, ModelServer
from tests.support.workspaces import ENTRY, read_tree, write_files

ASKS = "export const action = ({ llmAgent }) => llmAgent.executePrompt('ask', { tier: 'fast' });"


@pytest.fixture(params=GENERATIONS)
def library(request, tmp_path):
    return Workspace(tmp_path, "library", request.param)


@pytest.fixture
def gateway(monkeypatch):
    """The library's own model configuration, in the form that both generations read."""
    with ModelServer("from the gateway") as server:
        monkeypatch.setenv("OPENAI_SOUL_GATEWAY_URL", f"{server.url}/chat/completions")
        monkeypatch.setenv("OPENAI_SOUL_GATEWAY_KEY", KEY)
        yield server


async def test_it_is_the_default_and_passes_the_librarys_own_objects(library):
    library.skill(
        "demo",
        """import * as library from 'achillesAgentLib';
        export const action = (args) =>
            [args.llmAgent instanceof library.LLMAgent,
             (args.mainAgent ?? args.recursiveAgent).constructor.name];""",
    )
    outcome = await library.run(engine=None, runtime=None)
    agent = "MainAgent" if library.runtime == "main" else "RecursiveSkilledAgent"
    assert (outcome.engine, outcome.runtime, outcome.result) == ("library", library.runtime, [True, agent])


async def test_a_run_generates_nothing_contacts_nothing_and_survives_other_skills(
    library, gateway, monkeypatch
):
    monkeypatch.setenv("ACHILLES_DEBUG", "true")
    library.skill("demo", ENTRY, {"specs/index.mjs.md": "Newer than the code."})
    library.skill("pending", None, {"specs/index.mjs.md": "No code yet."})
    library.skill("broken", "const = ;")
    write_files(library.root, {"skills/table/tskill.md": "no title"})
    before = read_tree(library.root / "skills")
    outcome = await library.run()
    assert (outcome.result, outcome.stdout, outcome.stderr, outcome.calls) == ("HI", "", "", ())
    assert read_tree(library.root / "skills") == before
    assert sorted(path.name for path in library.root.iterdir()) == ["node_modules", "skills"]
    assert gateway.requests == []


async def test_an_early_library_that_calls_its_generator_directly_generates_nothing(workspace):
    early = """export * from './recursive.mjs';
        import { RecursiveSkilledAgent as Later } from './recursive.mjs';
        export class RecursiveSkilledAgent extends Later {
            constructor(options) { super(options); this._registerSkill({ type: 'cskill' }); }
            _registerSkill() { this.generated = this.llmAgent.executePrompt('Write it.').catch(() => 'no'); }
        }"""
    folder = install_library(workspace.root, "recursive", stand_in=True)
    (folder / "index.mjs").rename(folder / "recursive.mjs")
    write_files(folder, {"index.mjs": early})
    workspace.skill("demo", "export const action = ({ recursiveAgent }) => recursiveAgent.generated;")
    outcome = await workspace.run(engine="library", runtime="recursive", replies=["code"])
    assert (outcome.result, outcome.calls) == ("no", ())


async def test_the_users_own_model_configuration_applies(library, gateway):
    library.skill("demo", ASKS)
    outcome = await library.run()
    assert (outcome.error, outcome.result, tuple(call.reply for call in outcome.calls)) == (
        None,
        "from the gateway",
        ("from the gateway",),
    )
    assert [request.path for request in gateway.requests] == ["/v1/models", "/v1/chat/completions"]


async def test_a_skill_that_uses_the_librarys_client_directly_has_its_models(library, gateway):
    entry = """import { defaultLLMInvokerStrategy as ask } from 'achillesAgentLib/utils/LLMClient.mjs';
        export const action = async () => (await ask({ prompt: 'ask' })).output;"""
    library.skill("demo", entry)
    assert await library.result() == "from the gateway"


async def test_cskills_model_and_scripted_replies_replace_it(library, gateway, monkeypatch):
    own = """import { LLMAgent } from 'achillesAgentLib';
        export const action = () => new LLMAgent().complete({ prompt: 'ask' });"""
    library.skill("demo", ASKS)
    library.skill("own", own)
    assert await library.result(replies=["scripted"]) == "scripted"
    assert await library.result("own", replies=["scripted"]) == "scripted"
    with ModelServer("from cskill's") as server:
        monkeypatch.setenv("CSKILL_MODEL_URL", server.url)
        assert await library.result() == "from cskill's"
    assert gateway.requests == []


async def test_an_undiscovered_skill_runs_with_a_note(library):
    library.skill("demo", ENTRY, folder="tools/demo")
    outcome = await library.run("tools/demo")
    assert outcome.result == "HI"
    assert "does not discover this skill" in outcome.notes[0]


async def test_another_generation_than_the_librarys_needs_the_built_in_engine(library):
    library.skill("demo", ENTRY)
    other = next(generation for generation in GENERATIONS if generation != library.runtime)
    outcome = await library.run(engine=None, runtime=other)
    assert (outcome.engine, outcome.runtime) == ("builtin", other)
    assert f"the library is `{library.runtime}`" in outcome.notes[0]
    with pytest.raises(UsageError, match="--engine builtin"):
        await library.run(runtime=other)


async def test_the_library_cannot_give_both_generations_and_says_so(library):
    library.skill("demo", ENTRY)
    outcome = await library.run(runtime="any")
    assert (outcome.engine, outcome.runtime) == ("library", library.runtime)
    assert "with the library's own arguments: --runtime asks for `any`" in outcome.notes[0]


async def test_a_python_skill_always_runs_on_the_built_in_engine(library):
    library.python_skill("demo", "def action(args): return 1")
    outcome = await library.run()
    assert (outcome.result, outcome.engine, outcome.runtime) == (1, "builtin", "any")


async def test_a_library_that_cannot_be_imported_says_why(workspace):
    index = install_library(workspace.root, "recursive", stand_in=True) / "index.mjs"
    index.write_text("import 'flexsearch';\n" + index.read_text())
    workspace.skill("demo", ENTRY)
    error = (await workspace.run(engine=None)).error
    assert error.phase == "load"
    assert "flexsearch" in error.message
    assert "--engine builtin" in error.message
    assert await workspace.result() == "HI"


async def test_no_library_is_a_usage_error(workspace):
    workspace.skill("demo", ENTRY)
    with pytest.raises(UsageError, match="does not resolve achillesAgentLib"):
        await workspace.run(engine="library")
