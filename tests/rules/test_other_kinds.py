"""Orchestrators, dynamic skills and specs, and keeping a report free of noise."""

import json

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


def flow(text, section="Instructions"):
    lead = "" if section == "Instructions" else "## Instructions\nPlan.\n"
    return OTHERS | {"skills/flow/oskill.md": f"# flow\n{lead}## {section}\n{text}\n"}


@pytest.mark.parametrize("section", ["Instructions", "Preparation"])
@pytest.mark.parametrize(
    "text",
    [
        "Call «unknown-skill|order-total» with the id.",
        "1. Execute `«unknown-skill|load-context»` exactly once.",
        "Then use the `«unknown-skill|stamp»` skill.",
        "Use `«unknown-skill|load-context»` to begin.",
        "Save it using «unknown-skill|file-system» writeFile.",
        "Check it using «unknown-skill|proof-check».",
        "Call `draft`, then call `«unknown-skill|stamp»` with the text.",
        "Call «unknown-skill|stamp».\n## Allowed Skills\n- «unknown-skill|stamp»",
    ],
)
def test_instructions_that_call_a_deleted_skill(tmp_path, text, section):
    assert_marked(tmp_path, flow(text, section), "main")


@pytest.mark.parametrize(
    "text",
    [
        "Use kebab-case. Use `snake-case` to name them. Reply via e-mail, using bullet-points.",
        "Run docker-compose, then run `npm-check`. Call `git` with care.",
        "Call low-level skills last. Call legacy-api endpoints slowly. Use the best-matching skill.",
        "Call the `final_answer` tool. Call `getTasks` with the id. Use the reporting skill.",
        "Call draft using proof-mode. Call add-line of `draft`.",
        "Never call order-total. If it is available, call order-list.",
        "Prefer using skill `message` text.",
        "Call help-desk.\n## Allowed Agents\n- help-desk",
        "Call from-host.",
    ],
)
def test_instructions_that_only_look_like_a_call(tmp_path, text):
    assert_marked(tmp_path, flow(text) | {"cskill.toml": 'host-skills = ["from-host"]'}, "main")


@pytest.mark.parametrize("runtime", ["recursive", "main", "any"])
@pytest.mark.parametrize(
    ("name", "code", "is_reported"),
    [
        ("flow.js", ENTRY, True),
        ("flow.mjs", "export default () => 1;", True),
        ("index.mjs", ENTRY, True),
        ("src/index.mjs", ENTRY, True),
        ("lib/named.mjs", "export const run = () => 1;", True),
        ("flow.mjs", "export const limit = 1;", False),
        ("prompts.mjs", "export default 'Take action.';", False),
    ],
)
def test_no_runtime_loads_an_orchestrators_module(tmp_path, runtime, name, code, is_reported):
    files = flow("Plan.\n## Module\n`./lib/named.mjs`") | {f"skills/flow/{name}": code}
    found = diagnose(write_files(tmp_path, files), runtime)
    assert [(it.rule, it.severity, it.fixes, f"`{name}`" in it.message) for it in found] == [
        ("ignored-module", "warning", (), True)
    ] * is_reported


def test_a_module_belongs_to_the_descriptor_that_loads_it(tmp_path):
    assert_marked(tmp_path, flow("Plan.") | skill_files("flow"), "main")


def test_no_runtime_loads_a_dynamic_skills_index(tmp_path):
    files = {"skills/sum/dcgskill.md": "«ignored-module|# sum»\n", "skills/sum/src/index.mjs": ENTRY}
    assert_marked(tmp_path, files, "recursive")


def needing(**dependencies):
    return {"package.json": json.dumps({"dependencies": dependencies})}


HIDDEN = "import 'achillesAgentLib/services/SpecsManager.mjs';"
LINKED = needing(p="file:p") | {"p/package.json": '{"exports": {".": "./built.mjs"}}'}
REQUIRE = "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);"


@pytest.mark.parametrize(
    ("code", "files", "state", "says"),
    [
        (HIDDEN, {}, "broken", "installing it will not help"),
        (HIDDEN, needing(achillesAgentLib="github:AssistOS-AI/AchillesAgentLib"), "broken", "will not help"),
        ("import '../../../lib.mjs';", {"lib.mjs": HIDDEN}, "broken", "installing it will not help"),
        (HIDDEN, needing(achillesAgentLib="github:me/fork"), "needs-install", None),
        ("export const later = () => import('achillesAgentLib/gone');", {}, "ready", None),
        ("import 'achillesAgentLib/LLMAgents';", {}, "needs-install", None),
        ("import 'p';", needing(p="file:../gone"), "broken", "`../gone`, which does not exist"),
        ("import 'p/hidden';", LINKED, "broken", "do not offer `./hidden`"),
        ("import 'p';", LINKED, "needs-install", None),
        (
            f"{REQUIRE} require('p/gone');",
            needing(p="1") | {"node_modules/p/index.js": ""},
            "broken",
            "no such",
        ),
        ("import '../../node_modules/p/a.js';", needing(p="1"), "broken", "there is no such file"),
        ("import '../../../node_modules/p/a.js';", needing(p="1"), "needs-install", None),
    ],
)
def test_a_skill_needs_an_install_only_if_that_could_help(tmp_path, code, files, state, says):
    write_files(tmp_path, skill_files(entry=f"{code}\n{ENTRY}") | files)
    assert cskill("list", "--format", "json", cwd=tmp_path).json["skills"][0]["state"] == state
    errors = [it.message for it in diagnose(tmp_path) if it.severity == "error"]
    assert all(says in message for message in errors) and bool(errors) == bool(says)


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


@pytest.mark.parametrize(("runtime", "state"), [("main", "broken"), ("recursive", "needs-install")])
def test_installing_one_version_gives_no_path_of_another(tmp_path, runtime, state):
    write_files(tmp_path, skill_files(entry=f"import 'achillesAgentLib/RecursiveSkilledAgents';{ENTRY}"))
    assert state in cskill("list", "--runtime", runtime, cwd=tmp_path).stdout
