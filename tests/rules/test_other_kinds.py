"""Orchestrators, dynamic skills and specs, and keeping a report free of noise."""

import pytest

from tests.execution.support import install_library
from tests.support.checking import assert_marked, diagnose
from tests.support.command import cskill
from tests.support.workspaces import ENTRY, skill_files, write_files

OTHERS = skill_files("draft") | skill_files("proof-read") | skill_files("search")


@pytest.mark.parametrize(
    "text",
    [
        "## Instructions\nCall draft, then call «unallowed-skill|proof-read». Call proof-read again.",
        "## Instructions\nUse the `«unknown-skill|proofRead»` skill.",
        "## Instructions\nNever call proof-read. Use search results. Call `npm`. Run "
        "proof-read.sh, and use drafts.",
        "## Instructions\nA.\n## Preparation\nCall search, then call "
        "«unallowed-skill|draft».\n## Prep Skills\n- search",
        "## Instructions\nA.\n## Session Type\n«misread-session-type|- lop»",
        "## Instructions\nA.\n## Session Type\nLoop",
        "## Instructions\nA.\n## Session Type\nSOP",
        "«missing-instructions|## Instruction»\nA.",
        "## Instructions\nA.\n## Prep Skills\n- «unknown-skill|read»",
    ],
)
def test_an_orchestrator(tmp_path, text):
    assert_marked(
        tmp_path, OTHERS | {"skills/flow/oskill.md": f"# flow\n{text}\n## Allowed Skills\n- draft\n"}, "main"
    )


@pytest.mark.parametrize(
    ("runtime", "expected"),
    [
        ("recursive", {("unresolved-import", "error")}),
        ("main", {("ignored-module", "warning")}),
        ("any", {("unresolved-import", "warning"), ("ignored-module", "hint")}),
    ],
)
def test_a_dynamic_skills_module_is_checked_where_it_is_loaded(tmp_path, runtime, expected):
    write_files(
        tmp_path, {"skills/sum/dcgskill.md": "# sum\n", "skills/sum/sum.mjs": "import './gone.mjs';" + ENTRY}
    )
    assert {(it.rule, it.severity) for it in diagnose(tmp_path, runtime)} == expected


def test_a_spec_may_not_depend_on_a_file_that_is_gone(tmp_path):
    spec = (
        "## Dependencies\n- `../../../lib/kept.mjs`: a\n- "
        "`«unresolved-spec-dependency|../../../lib/gone.mjs»`: b\n- node:fs\n"
    )
    files = skill_files(files={"specs/index.mjs.md": spec}) | {"lib/kept.mjs": ""}
    assert_marked(
        tmp_path, files | {"cskill.toml": '[rules]\nstale-code = "off"\nwill-be-overwritten = "off"'}
    )


def test_one_cause_is_one_message_and_such_skills_need_an_install(tmp_path):
    files = {"lib/a.mjs": "import 'achillesAgentLib';", "lib/b.mjs": "export const b = gone;"}
    for name in "abc":
        files |= skill_files(
            name, "import '../../../lib/a.mjs';\nimport 'achillesAgentLib/LLMAgents';\n" + ENTRY
        )
        files |= skill_files(f"{name}2", "import '../../../lib/b.mjs';\n" + ENTRY)
    output = cskill("check", cwd=write_files(tmp_path, files)).stdout
    assert [line.partition(": ")[0] for line in output.split("\n") if "]: " in line] == [
        "lib/a.mjs:1:8",
        "lib/b.mjs:1:18",
    ]
    assert "1 error, 1 warning." in output
    states = [skill["state"] for skill in cskill("list", "--format", "json", cwd=tmp_path).json["skills"]]
    assert states == ["needs-install", "broken"] * 3


def test_nothing_is_reported_inside_a_linked_library(tmp_path):
    library = install_library(tmp_path / "elsewhere", "main", stand_in=True).rename(tmp_path / "library")
    write_files(library, {"utils/a.mjs": "export const a = () => [__dirname, gone];"})
    files = skill_files(entry="import 'achillesAgentLib/utils/a.mjs';\n" + ENTRY)
    assert_marked(tmp_path / "app", files | {"node_modules/achillesAgentLib": {"symlink": str(library)}})
