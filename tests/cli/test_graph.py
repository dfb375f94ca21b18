import re

import pytest

from tests.support.command import cskill
from tests.support.workspaces import skill_files, write_files


def orchestrators(allowed, root="skills"):
    return {
        f"{root}/{name}/oskill.md": "# o\n## Instructions\nPlan.\n## Allowed Skills\n- " + "\n- ".join(others)
        for name, others in allowed.items()
    }


def test_skills_outside_the_agents_roots_are_shown_as_not_found(tmp_path):
    write_files(tmp_path, skill_files(folder="tools/demo") | orchestrators({"desk": ["demo"]}, "tools"))
    done = cskill("graph", cwd=tmp_path)
    assert done.stdout.splitlines() == [
        "The planner is offered nothing.",
        "Not found by the agent:",
        "  desk (orchestrator) in tools/",
        "    allows demo in tools/",
    ]
    assert "`skill-roots`" in done.stderr
    assert "subgraph" in cskill("graph", "--format", "mermaid", cwd=tmp_path).stdout
    write_files(tmp_path, {"cskill.toml": 'skill-roots = ["tools"]'})
    graph = cskill("graph", "--format", "json", cwd=tmp_path).json
    assert (graph["offered"], graph["notFound"], graph["notes"]) == (["desk"], [], [])


def test_the_graph_has_every_skill_that_the_list_has(tmp_path):
    missed = [".AchillesSkills/old", "skills/a/twice", "skills/outer/inner", "tools/stray"]
    for folder in (*missed, "skills/b/twice", "skills/outer"):
        write_files(tmp_path, skill_files(folder.rpartition("/")[2], folder=folder))
    listed = cskill("list", "--format", "json", cwd=tmp_path).json["skills"]
    graph = cskill("graph", "--format", "json", cwd=tmp_path).json
    assert sorted(it["path"] for it in graph["skills"]) == sorted(it["path"] for it in listed)
    assert (graph["offered"], graph["notFound"]) == (["outer", "twice"], missed)


def test_an_old_library_finds_the_former_folder_alone(tmp_path):
    library = {"node_modules/achillesAgentLib/index.mjs": "find('.AchillesSkills', 'cskill.md');"}
    write_files(tmp_path, skill_files("old", folder=".AchillesSkills/old") | skill_files("new") | library)
    graph = cskill("graph", "--format", "json", cwd=tmp_path).json
    assert (graph["offered"], graph["notFound"]) == (["old"], ["skills/new"])


@pytest.mark.parametrize(
    "allowed",
    [
        {f"s{n}": [f"s{n + 1}"] for n in range(1100)} | {"s1100": ["s0"]},
        {f"s{n}": [f"s{other}" for other in range(n + 1, 40)] or ["none"] for n in range(40)},
        {f"s{n}": [f"s{other}" for other in range(40) if other != n] for n in range(40)},
    ],
    ids=["ring", "diamonds", "all with all"],
)
def test_each_edge_is_one_short_line(tmp_path, allowed):
    write_files(tmp_path, orchestrators(allowed))
    edges = sum(other in allowed for others in allowed.values() for other in others)
    text = cskill("graph", cwd=tmp_path).stdout
    assert len(re.findall(r"(?m)^ +allows ", text)) == edges and max(map(len, text.splitlines())) < 100
    assert cskill("graph", "--format", "mermaid", cwd=tmp_path).stdout.count("|allows|") == edges
    assert len(cskill("graph", "--format", "json", cwd=tmp_path).json["edges"]) == edges
