"""Will it be found?"""

import pytest

from tests.support.checking import assert_marked, diagnose, rules_in
from tests.support.command import cskill
from tests.support.workspaces import DESCRIPTOR, ENTRY, skill_files, write_files

TABLE = "# Users Skill\n## Fields\n### id\n"


def descriptor_called(name):
    return skill_files(files={"cskill.md": None, name: DESCRIPTOR})


@pytest.mark.parametrize(
    ("files", "runtime", "expected"),
    [
        (descriptor_called("cgskill.md"), "any", ["former-descriptor"]),
        ({"skills/ask/iskill.md": "# ask"}, "any", ["former-descriptor"]),
        (descriptor_called("CSkill.md"), "any", ["name-case"]),
        ({"docs/CSKILL.md": "# About"}, "any", []),
        (skill_files(folder="Skills/demo"), "any", ["name-case"]),
        (skill_files(folder=".AchillesSkills/demo"), "any", ["former-folder"]),
        (skill_files(folder="tools/demo"), "any", ["outside-skills-folder"]),
        ({**skill_files(), **skill_files("in", folder="skills/demo/in")}, "any", ["nested-skill"]),
        ({**skill_files(), **skill_files("in", folder="skills/demo/skills/in")}, "any", []),
        (
            {**skill_files(folder="skills/a/x"), **skill_files(folder="skills/b/X")},
            "any",
            ["duplicate-name"] * 2,
        ),
        ({**skill_files(folder="a/skills/x"), **skill_files(folder="b/skills/x")}, "any", []),
        (
            {**skill_files(folder="skills/a"), **skill_files(folder="skills/b")},
            "recursive",
            ["duplicate-name"] * 2,
        ),
        ({**skill_files(folder="skills/a"), **skill_files(folder="skills/b")}, "main", []),
        (skill_files("grep"), "recursive", ["built-in-name"]),
        (skill_files("grep"), "main", []),
        ({"skills/m/mskill.md": "# m"}, "main", ["unsupported-kind"]),
        ({"skills/t/tskill.md": "\ufeff" + TABLE.replace("\n", "\r\n")}, "main", []),
        ({"skills/t/tskill.md": TABLE.replace(" Skill", "")}, "main", ["invalid-table-skill"]),
        ({"skills/t/tskill.md": TABLE.replace("Fields", "Columns")}, "main", ["invalid-table-skill"]),
        (skill_files(files={"cskill.md": (DESCRIPTOR + "café").encode("latin-1")}), "any", ["misread-text"]),
        ({"skills/o/oskill.md": "# o".encode("utf-16")}, "any", ["misread-text"]),
        (skill_files(entry=None, files={"specs/index.md": "x"}), "any", ["missing-entry", "spec-not-code"]),
        (skill_files(entry=None, files={"specs/src/index.js.mds": "x"}), "any", ["entry-not-generated"]),
        (skill_files(entry=None, files={"specs/.backup/index.mjs.md": "x"}), "any", ["missing-entry"]),
        (
            skill_files(files={"specs/a.mjs.md": "x", "specs/src/a.mjs.md": "x"}),
            "any",
            ["duplicate-spec-target"],
        ),
    ],
)
def test_layouts(tmp_path, files, runtime, expected):
    assert rules_in(tmp_path, files, runtime) == expected


def test_a_symlinked_skill_is_skipped_but_a_symlinked_root_is_not(tmp_path):
    links = {"a/skills/demo": {"symlink": "../../store/demo"}, "b/skills": {"symlink": "../store"}}
    write_files(tmp_path, {**skill_files(folder="store/demo"), **links})
    assert [found.rule for found in diagnose(tmp_path / "a")] == ["symlinked-skill"]
    assert diagnose(tmp_path / "b") == []
    assert "symlinked-skill" in [found.rule for found in diagnose(tmp_path)]


def test_a_broken_table_is_an_error_only_where_it_ends_the_process(tmp_path):
    write_files(tmp_path, {"skills/t/tskill.md": "# t"})
    severities = [diagnose(tmp_path, runtime)[0].severity for runtime in ("main", "recursive", "any")]
    assert severities == ["error", "warning", "warning"]


def test_text_that_is_cut_short(tmp_path):
    fenced = DESCRIPTOR + "```sh\n«section-cut-short|# a comment»\n# another\n#not one\n```\n### Fine\nx\n"
    orchestrator = "# o\n## Instructions\nDo it.\n«section-cut-short|### Step one»\nMore.\n"
    assert_marked(tmp_path, {**skill_files(files={"cskill.md": fenced}), "skills/o/oskill.md": orchestrator})


def test_allow_lists(tmp_path):
    orchestrator = """# o
## Instructions
Plan.
## Allowed Skills
- search
* `Search-cskill`
- bash
- hosted
- «unknown-skill|serach»
- «unknown-skill|Web Lookup»
- «malformed-allow-list|search: finds pages»
«malformed-allow-list|1. search»
- «malformed-allow-list|search, bash»
<!-- a note -->
## Allowed Prep Skills
- «unknown-skill|gone»
"""
    files = {"skills/o/oskill.md": orchestrator, "cskill.toml": 'host-skills = ["hosted"]'}
    assert_marked(tmp_path, {**skill_files("Web Lookup", folder="skills/search"), **files})


@pytest.mark.parametrize(
    "text",
    [
        "«misnamed-allow-list|## Allowed Tools»\n- demo",
        "«misnamed-allow-list|## Alowed Skills»\n- demo",
        "«misnamed-allow-list|## Allowed Skills»\n\n## Notes\nx",
        "## Skills\n- demo\n## Tools\nx",
        "## Allowed Agents\n- x\n## Allowed Prep Skills\n- demo",
    ],
)
def test_a_list_that_allows_everything(tmp_path, text):
    assert_marked(tmp_path, {**skill_files(), "skills/o/oskill.md": f"# o\n## Instructions\nPlan.\n{text}"})


def test_names_in_calls(tmp_path):
    entry = (
        "const one = (a, name) => a.executeSkill('«unknown-skill|gone»', 'x') && "
        "a.executeSkill('Other', name);\n"
        "const two = (a) => a.executePrompt('x', { skillName: '«unknown-skill|lost»' });\n"
        "const data = { skillName: 'only data' }; // executeSkill('commented')\n"
    )
    assert_marked(tmp_path, {**skill_files(entry=entry + ENTRY), **skill_files("other")})


def test_spec_dependencies(tmp_path):
    spec = """## Dependencies
- src/util.mjs - good : fine
- util.mjs - «unresolved-spec-dependency|glued» : its bullet has no space
- «unresolved-spec-dependency|src/gone.mjs» - f : no spec
- lodash - pick : a package
- src/hand.mjs - f : written by hand
## Main Functions
- action (args)
"""
    util = "## Main Functions\n- good (a)\n- glued(a)\n"
    files = {"specs/index.mjs.md": spec, "specs/util.mjs.md": util, "src/hand.mjs": ""}
    assert_marked(tmp_path, skill_files(files=files))


def test_what_is_no_fault_earns_one_hint_at_most(tmp_path):
    files = {
        "cskill.md": "# Quite Another Title\n## My Own Heading\nx\n## Input Format\nText.\n### Detail\ny\n",
        "specs/DS01-vision.md": "notes",
        "specs/README.md": "notes",
    }
    entry = "export const action = (a) => a.promptText ?? a.prompt ?? a.addedByHost;"
    write_files(tmp_path, skill_files(entry=entry, files=files))
    for runtime in ("any", "recursive", "main"):
        assert [found.severity for found in diagnose(tmp_path, runtime)] == ["hint"]


def test_discovery_follows_git_and_the_settings(tmp_path):
    found = [".hidden/skills/a", "build/keep/skills/b", "docs/out/skills/c", "skills/d"]
    skipped = ["node_modules/p/skills/x", "out/skills/x", "build/x", "app/tmp-1/x", "vendor/x", "local/x"]
    files = {
        ".git/info/exclude": "local\n",
        ".gitignore": "\ufeff/out\r\nbuild/**\r\n!build/keep\r\n!build/keep/**\r\nsrc/\r\n[\r\n",
        "app/.gitignore": "tmp-[0-9]/\n",
        "cskill.toml": 'exclude = ["vendor"]',
    }
    for folder in (*found, *skipped):
        files |= skill_files(folder=folder)
    write_files(tmp_path, files)
    report = cskill("check", "--format", "json", cwd=tmp_path).json
    assert ([skill["path"] for skill in report["skills"]], report["diagnostics"]) == (found, [])
    assert len(cskill("check", "out", "--format", "json", cwd=tmp_path).json["skills"]) == 1


def test_every_kind_is_listed_with_its_state(tmp_path):
    others = {
        f"skills/{kind}/{kind}.md": TABLE for kind in ("oskill", "tskill", "dcgskill", "mskill", "SKILL")
    }
    specs_only = skill_files("c", None, {"specs/index.mjs.md": "x"})
    write_files(tmp_path, {**others, **skill_files("a"), **skill_files("b", ""), **specs_only})
    listed = cskill("list", "--format", "json", cwd=tmp_path).json["skills"]
    assert {(skill["kind"], skill["state"]) for skill in listed} == {
        *(("cskill", state) for state in ("ready", "broken", "not-generated")),
        *((kind, "ready") for kind in ("oskill", "tskill", "dcgskill", "mskill", "skill")),
    }
    assert "not-generated  skills/c" in cskill("list", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("runtime", "own", "other", "says"),
    [
        ("main", "skills/b/x", "skills/a/x", "This one wins, as"),
        ("any", "skills/a/x", "skills/a-b/x", "That one wins, as"),
        ("recursive", "skills/a/x", "skills/B/x", "This one wins on Linux and macOS. On Windows it depends"),
        ("main", "app/skills/x", "skills/x", "finds both, this one wins."),
        ("recursive", "app/skills/x", "skills/x", "finds both, that one wins."),
        (
            "any",
            "app/skills/x",
            "skills/x",
            "that one wins on the recursive runtime, and this one wins on the main",
        ),
        ("main", "skills/z/x", "skills/a/skills/x", "finds both, that one wins."),
        ("recursive", "skills/z/skills/x", "skills/x", "finds both, this one wins."),
    ],
)
def test_a_duplicate_name_says_which_copy_wins(tmp_path, runtime, own, other, says):
    write_files(tmp_path, skill_files(folder=own) | skill_files(folder=other) | {"cskill.toml": ""})
    (found,) = [it for it in diagnose(tmp_path, runtime) if it.skill == str(tmp_path / own)]
    assert says in found.message
