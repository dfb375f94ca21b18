"""Users pin any commit of the library, so what differs is read from its files. These files are made up."""

import pytest

from tests.support.checking import diagnose, rules_in
from tests.support.command import cskill
from tests.support.workspaces import ENTRY, skill_files, write_files

LIBRARY = "node_modules/achillesAgentLib"
MAIN_ARGUMENTS = "promptText: text, llmAgent, context, mainAgent"


def library(
    agent="MainAgent", entries="'src/index.mjs', 'src/index.js'", passed=MAIN_ARGUMENTS, call="action", **more
):
    loader = f"""
        // Once, args had sessionMemory, and the entry was 'lib/index.mjs'.
        export async function run(skill, text, context) {{
            if (!skill.inputFormat) throw new Error('none');
            const file = [{entries}].find(exists);
            const args = {{ {passed} }};
            {more.get("copying", "Object.assign(args, context);")}
            return (await import(pathToFileURL(file))).{call}(args);
        }}"""
    files = {
        "index.mjs": f"export {{ {agent} }} from './agent.mjs';",
        "agent.mjs": f"throw new Error('Checking must not import this.'); export class {agent} {{}}",
        "CodeSkillsSubsystem/CodeSkillsSubsystem.mjs": loader,
        **more.get("files", {}),
    }
    return {f"{LIBRARY}/{name}": text for name, text in files.items()}


def reading(field):
    return skill_files(entry=f"export const action = (args) => args.{field}.x;")


def test_an_entry_beside_the_descriptor_is_right_for_a_library_that_loads_it_there(tmp_path):
    skill = skill_files(entry=None, files={"index.mjs": ENTRY})
    assert rules_in(tmp_path / "old", {**skill, **library(entries="'index.mjs'")}) == []
    assert rules_in(tmp_path / "new", {**skill, **library()}) == ["missing-entry"]


def test_generation_refuses_to_write_where_the_library_does_not_look(tmp_path):
    skill = skill_files(entry=None, files={"specs/index.mjs.md": "Shouts."})
    write_files(tmp_path, {**skill, **library(entries="'index.mjs'")})
    done = cskill("generate", cwd=tmp_path)
    assert done.code == 1 and "loads index.mjs" in done.stderr


@pytest.mark.parametrize(
    ("passed", "field", "is_reported"),
    [
        ("promptText, llmAgent, recursiveAgent", "recursiveAgent", False),
        ("promptText, llmAgent, recursiveAgent", "mainAgent", True),
        ("promptText, llmAgent, context", "mainAgent", True),
        (MAIN_ARGUMENTS, "mainAgent", False),
        (MAIN_ARGUMENTS, "sessionMemory", True),
    ],
)
def test_the_fields_of_args_are_those_that_the_loader_passes(tmp_path, passed, field, is_reported):
    found = rules_in(tmp_path, {**reading(field), **library(passed=passed)})
    assert found == ["unavailable-field"] * is_reported


def test_the_former_folder_and_descriptor_are_right_for_a_library_that_searches_them(tmp_path):
    discovery = {
        "MainAgent/services/discoverSkills.mjs": "find('.AchillesSkills', 'cskill.md', 'cgskill.md');"
    }
    skills = {**skill_files(folder=".AchillesSkills/demo"), ".AchillesSkills/ask/cgskill.md": "# ask"}
    assert rules_in(tmp_path / "old", {**skills, **library(files=discovery)}) == []
    assert "former-folder" in rules_in(tmp_path / "new", {**skills, **library()})


def searching(*names, **more):
    return library(files={"MainAgent/services/discoverSkills.mjs": f"find{names!r};"}, **more)


FORMER = skill_files(folder=".AchillesSkills/demo")


@pytest.mark.parametrize("unknown", [{"call": "handle"}, {"passed": "input"}, {"agent": "FutureAgent"}])
def test_an_unknown_library_still_shows_what_it_searches(tmp_path, unknown):
    files = searching(".AchillesSkills", "cskill.md", "cgskill.md", "skill.md", **unknown) | FORMER
    files |= {".AchillesSkills/ask/cgskill.md": "# ask"}
    files |= {".AchillesSkills/low/skill.md": "---\nname: low\ndescription: Low.\n---\n"}
    (found,) = [
        it for it in diagnose(write_files(tmp_path, files | skill_files("new"))) if it.rule != "host-refuses"
    ]
    assert (found.skill, found.fixes) == (str(tmp_path / "skills" / "new"), ())
    assert found.message == "This version of the library searches only `.AchillesSkills/`."


@pytest.mark.parametrize(
    "files",
    [
        library(),
        searching("cskill.md"),
        searching("skills", ".AchillesSkills", "cskill.md"),
        {f"{LIBRARY}/dist/all.js": ""},
    ],
)
def test_no_rename_is_offered_where_the_library_does_not_show_what_it_searches(tmp_path, files):
    write_files(tmp_path, files | FORMER | {"skills/ask/cgskill.md": "# ask"})
    assert sorted((it.rule, it.fixes, "may not hold" in it.message) for it in diagnose(tmp_path)) == [
        ("former-descriptor", (), True),
        ("former-folder", (), True),
    ]
    assert [bool(it.fixes) for it in diagnose(tmp_path, "main")] == [True, True]


def test_a_migration_renames_the_folder_that_the_installed_library_searches(tmp_path):
    discovery = {"RecursiveSkilledAgents/RecursiveSkilledAgent.mjs": "find('.AchillesSkills', 'cskill.md');"}
    write_files(tmp_path, library("RecursiveSkilledAgent", passed="input", files=discovery) | FORMER)
    cskill("check", "--fix", "--unsafe-fixes", cwd=tmp_path)
    assert not (tmp_path / "skills").exists()
    cskill("migrate", "--to", "main", cwd=tmp_path)
    assert (tmp_path / "skills/demo/cskill.md").exists()


def test_no_fix_changes_what_a_skill_reads_under_an_unknown_library(tmp_path):
    (found,) = diagnose(write_files(tmp_path, reading("prompt") | library(passed="input")))
    assert (found.rule, found.fixes, "may not hold" in found.message) == ("prompt-field", (), True)


@pytest.mark.parametrize(
    ("loader", "expected"), [("import(pathToFileURL(file));", []), ("", ["ignored-module"])]
)
def test_a_dynamic_skills_module_is_ignored_if_the_library_imports_none(tmp_path, loader, expected):
    subsystem = {"DynamicCodeGenerationSubsystem/DynamicCodeGenerationSubsystem.mjs": loader}
    skill = {"skills/sum/dcgskill.md": "# sum", "skills/sum/sum.mjs": ENTRY}
    assert rules_in(tmp_path, skill | library("RecursiveSkilledAgent", files=subsystem)) == expected


@pytest.mark.parametrize(("option", "ignored"), [("mode", "tier"), ("tier", "mode")])
def test_the_option_that_chooses_a_model_is_the_one_that_the_library_reads(tmp_path, option, ignored):
    files = library(
        files={"LLMAgents/LLMAgent.mjs": f"function complete({{ prompt, {option} = 'fast' }}) {{}}"}
    )
    for name, expected in ((option, []), (ignored, ["unavailable-option"])):
        entry = f"export const action = (a) => a.llmAgent.complete({{ prompt: 'x', {name}: 'deep' }});"
        assert rules_in(tmp_path / name, {**skill_files(entry=entry), **files}) == expected


@pytest.mark.parametrize("unknown", [{"call": "handle"}, {"passed": "input"}, {"agent": "FutureAgent"}])
def test_under_an_unknown_library_only_nodes_verdicts_are_errors(tmp_path, unknown):
    skills = {
        **skill_files("unexported", "function action() { return 1; }"),
        **skill_files("misplaced", None, {"index.mjs": ENTRY}),
        **skill_files("unparsed", "export const action = (;"),
    }
    found = diagnose(write_files(tmp_path, {**skills, **library(**unknown)}))
    assert sorted((one.rule, one.severity, one.fixes) for one in found) == [
        ("missing-action", "warning", ()),
        ("missing-entry", "warning", ()),
        ("syntax-error", "error", ()),
    ]
    assert "unknown, because" in cskill("doctor", cwd=tmp_path).stdout


def test_doctor_tells_how_the_library_differs(tmp_path):
    write_files(tmp_path, {**skill_files(), **library(entries="'index.mjs'", copying="")})
    shown = cskill("doctor", cwd=tmp_path).stdout
    assert "the entry is index.mjs" in shown and "the context is not copied onto args" in shown
