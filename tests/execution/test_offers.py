"""Check, completion and both child runtimes agree on what the built-in agents offer."""

import pytest

from cskill.contract.builtin_engine import offered
from cskill.contract.runtime import ANY
from tests.support.checking import diagnose

PROBES = {
    "javascript": """export const action = (args) => Object.keys(args.FIELD);""",
    "python": """def action(args):
    agent = args["FIELD"]
    return [name for name in dir(agent) if getattr(agent, name) is not None]""",
}


@pytest.mark.parametrize("language", PROBES)
@pytest.mark.parametrize("profile", ANY.profiles, ids=lambda profile: profile.name)
@pytest.mark.parametrize("table", ["agent", "llm"])
async def test_a_child_has_each_member_that_is_offered(workspace, language, profile, table):
    entry = PROBES[language].replace("FIELD", profile.agent_field if table == "agent" else "llmAgent")
    (workspace.python_skill if language == "python" else workspace.skill)("demo", entry)
    assert {*await workspace.result(), "executePrompt"} == {
        *offered(table, profile, language),
        "executePrompt",
    }


async def test_check_reports_the_method_that_a_python_skill_would_fail_on(workspace):
    workspace.python_skill("demo", 'def action(args):\n    return args["mainAgent"].refreshSkills()\n')
    assert "unavailable-method" in [found.rule for found in diagnose(workspace.root)]
    assert "refreshSkills" in (await workspace.run()).error.message
