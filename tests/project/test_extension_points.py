"""A version of the library and a kind of skill are each one file.

These are added to a copy of the package.
"""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.lsp_client import FULL_CAPABILITIES, Client
from tests.support.workspaces import REPOSITORY, skill_files, write_files

PROFILE = """
from cskill.contract.members import COMMON, Member
from cskill.contract.profile import Profile

PROFILE = Profile(
    name="swarm", rank=3, agent_class="Swarm", agent_module="Swarm/Swarm.mjs", discovery_modules=(),
    agent_field="swarm", rare_members={}, replacements={}, skill_call="executeSkill", tier_option="model",
    members={**COMMON, "args": (*COMMON["args"], Member("swarm", "Swarm", "All the bees."))},
)
"""
KIND = """
from cskill.skills.kind import Kind, Section

STEPS = Section("Steps", ("steps",), "The skills to run in turn.", lists_skills=True)
KIND = Kind("pipeline", "pipeline.md", "pipeline", sections=(STEPS,))
"""
FILES = {
    **skill_files(entry="export const action = (args) => [args.swarm.startDir, args.user.name];"),
    "skills/nightly/pipeline.md": "# nightly\n## Steps\n- demo\n- demmo\n",
    "node_modules/achillesAgentLib/index.mjs": "export class Swarm {}",
}


@pytest.fixture
def extended(tmp_path):
    """The command of the extended package, and a workspace that uses both additions."""
    package = shutil.copytree(REPOSITORY / "server/cskill", tmp_path / "package/cskill")
    write_files(package, {"contract/profiles/swarm.py": PROFILE, "skills/kinds/pipeline.py": KIND})
    program = (
        f"import sys; sys.path.insert(0, {str(package.parent)!r}); from cskill.cli.main import main; main()"
    )
    return [sys.executable, "-I", "-c", program], write_files(tmp_path / "workspace", FILES).resolve()


def test_check_and_list_know_them(extended):
    command, root = extended

    def output(*arguments):
        done = subprocess.run([*command, *arguments, "--format", "json"], cwd=root, capture_output=True)
        return json.loads(done.stdout)

    found = {one["rule"]: one["message"] for one in output("check")["diagnostics"]}
    assert sorted(found) == ["unavailable-field", "unknown-skill"]
    assert "swarm runtime" in found["unavailable-field"] and "`demmo`" in found["unknown-skill"]
    listed = output("list", "--runtime", "swarm")["skills"]
    assert [(skill["name"], skill["kind"]) for skill in listed] == [
        ("demo", "cskill"),
        ("nightly", "pipeline"),
    ]


def test_hover_knows_them(extended):
    command, root = extended
    client = Client(root, command=[*command, "server"]).initialize(FULL_CAPABILITIES)
    for name, line, column, meaning in (
        ("skills/demo/src/index.mjs", 0, 40, "All the bees."),
        ("skills/nightly/pipeline.md", 1, 4, "The skills to run in turn."),
    ):
        client.open(name)
        assert meaning in client.ask("hover", name, (line, column))["contents"]["value"]
    assert client.stop() == ""
