"""`cskill migrate`. Each rewrite is run on the former library before it, and on main after it."""

import signal

import pytest

from tests.execution.support import install_library
from tests.migration.support import INDEX, migrated, result
from tests.support.command import cskill, signalled_at_rename
from tests.support.model_server import ModelServer
from tests.support.workspaces import DESCRIPTOR, ENTRY, read_tree, skill_files, write_files

BODIES = {
    "agent": (
        "const { recursiveAgent } = args; return Object.keys({ recursiveAgent "
        "}).concat(recursiveAgent.startDir);"
    ),
    "by name": "return (await args.recursiveAgent.executePrompt('hi', { skillName: 'inner' })).result;",
    "with options": """const skillName = 'inner';
        const { result } = await args.recursiveAgent.executePrompt('hi', {
            // Why.
            skillName,
            context: { promptText: 'yo' }, // Kept.
        });
        return result;""",
    "reviewed": (
        "return (await args.recursiveAgent.executeWithReviewMode('hi', { skillName: 'inner' }, "
        "'none')).result;"
    ),
    "file": "const found = args.recursiveAgent.findSkillFile('inner'); return found ? found.filePath : null;",
    "record": (
        "return [args.recursiveAgent.findSkillFile('inner').record.shortName, "
        "args.recursiveAgent.findSkillFile('no')];"
    ),
    "own skills": "return args.recursiveAgent?.getUserSkills?.().map((it) => it.shortName).sort();",
    "folders": (
        "return [args.recursiveAgent.getSkillsDir(), args.recursiveAgent?.getSkillsDir(), "
        "args.recursiveAgent.getStartDir()];"
    ),
    "built in": (
        "const it = args.recursiveAgent; return it.isBuiltInSkill(it.getSkillRecord('inner') ?? null);"
    ),
    "reload": "args.recursiveAgent.reloadSkills(); return args.recursiveAgent.reloadSkills();",
}


@pytest.mark.parametrize("case", BODIES)
def test_a_skill_gives_the_same_result_afterwards(tmp_path, case):
    entry = f"export async function action(args) {{\r\n{BODIES[case]}\r\n}}\r\n"
    write_files(tmp_path, skill_files(entry=entry) | skill_files("inner"))
    before = result(tmp_path, "recursive")
    report = migrated(tmp_path)
    assert (report["changed"], report["manual"], report["notes"]) == ([INDEX], [], [])
    assert result(tmp_path, "main") == before
    text = (tmp_path / INDEX).read_bytes().decode()
    assert (text.count("//"), text.count("\r\n")) == (entry.count("//"), 3)


def test_the_tier_reaches_the_model_afterwards(tmp_path):
    body = (
        "const tier = 'deep'; await ask({ tier }); return args.llmAgent.complete({ prompt: 'a', "
        "mode: 'code' });"
    )
    head = "const ask = () => args.llmAgent.executePrompt('a', { tier });"
    write_files(tmp_path, skill_files(entry=f"export async function action(args) {{ {head} {body} }}"))
    migrated(tmp_path)
    with ModelServer("ok") as model:
        result(tmp_path, "main", env={"SOUL_GATEWAY_BASE_URL": model.url, "SOUL_GATEWAY_API_KEY": "k"})
    assert [request.body["model"] for request in model.requests] == ["deep", "code"]


@pytest.mark.parametrize(
    "entry",
    [
        "export const action = (agent, /* Text. */ prompt) => agent.getSkillRecord('demo') && "
        "prompt.toUpperCase();",
        "export function action(input, context) { return context && input.toUpperCase(); }",
        "export const action = (agent, prompt = '') => prompt[0].toUpperCase() + 'I';",
        "export const action = ({ prompt }) => prompt.toUpperCase();",
        "export const action = (args) => args['prompt'].toUpperCase();",
    ],
)
def test_former_arguments(tmp_path, entry):
    write_files(tmp_path, skill_files(entry=entry))
    assert cskill("run", "demo", "hi", "--runtime", "main", cwd=tmp_path).code == 1
    migrated(tmp_path)
    assert result(tmp_path, "main") == "HI"


OLD = {
    ".AchillesSkills/demo/cgskill.md": DESCRIPTOR,
    ".AchillesSkills/demo/index.mjs": """import fs from 'node:fs';
        import { dirname } from 'node:path';
        import { fileURLToPath } from 'node:url';
        import { loud } from './loud.mjs';
        const end = fs.readFileSync(`${dirname(fileURLToPath(import.meta.url))}/end.txt`);
        export const action = ({ prompt }) => loud(prompt) + end;""",
    ".AchillesSkills/demo/loud.mjs": "export { loud } from '../../lib.mjs';",
    ".AchillesSkills/demo/end.txt": "!",
    ".AchillesSkills/demo/specs/index.mjs.md": "Uses `recursiveAgent`.",
    ".AchillesSkills/demo/specs/loud.mjs.md": "Loud.",
    ".AchillesSkills/sum/cgskill.md": "# sum\n",
    ".AchillesSkills/sum/sum.mjs": "export const action = ({ input }) => input.length;",
    "lib.mjs": "export const loud = (text) => text.toUpperCase();",
    "tests/demo.test.mjs": "import { action } from '../.AchillesSkills/demo/index.mjs';",
    "host.mjs": "\nnew RecursiveSkilledAgent();",
}


def test_an_old_project_is_previewed_migrated_and_undone(tmp_path):
    before = read_tree(write_files(tmp_path, OLD))
    assert (
        "rename to skills/demo/src/index.mjs"
        in cskill("migrate", "--to", "main", "--diff", cwd=tmp_path).stdout
    )
    assert read_tree(tmp_path) == before
    manual = migrated(tmp_path)["manual"]
    assert [(it["path"], it["line"]) for it in manual] == [
        ("host.mjs", 2),
        ("skills/demo/specs/index.mjs.md", 1),
    ]
    assert (result(tmp_path, "main"), result(tmp_path, "main", "sum")) == ("HI!", 2)
    assert (tmp_path / "tests/demo.test.mjs").read_text().endswith("'../skills/demo/src/index.mjs';")
    assert (tmp_path / "skills/demo/src/loud.mjs").exists()
    assert not (tmp_path / ".AchillesSkills").exists()
    assert cskill("migrate", "--undo", cwd=tmp_path).code == 0
    assert read_tree(tmp_path) == before
    assert cskill("migrate", "--undo", cwd=tmp_path).code == 2


def test_undo_loses_no_later_edit(tmp_path):
    migrated(write_files(tmp_path, OLD))
    edited = read_tree(write_files(tmp_path, {INDEX: ENTRY}))
    done = cskill("migrate", "--undo", cwd=tmp_path)
    assert (done.code, read_tree(tmp_path)) == (2, edited)
    assert "has changed since" in done.stderr


@pytest.mark.parametrize("rename", [2, 3, 6])
def test_a_killed_migration_is_rolled_back_and_made_again(tmp_path, rename):
    whole, killed = (write_files(tmp_path / name, OLD) for name in "ab")
    migrated(whole)
    assert signalled_at_rename(rename, signal.SIGKILL, "migrate", "--to", "main", cwd=killed) < 0
    migrated(killed)
    assert read_tree(killed) == read_tree(whole)


def test_a_moved_library_path_is_followed(tmp_path):
    write_files(
        tmp_path, skill_files(entry="import { LLMAgent } from 'achillesAgentLib/index.mjs';\n" + ENTRY)
    )
    install_library(tmp_path, "main")
    migrated(tmp_path)
    assert result(tmp_path, "main") == "HI"


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("return args.sessionMemory.get('a');", "passes no `sessionMemory`"),
        ("return args.mainAgent.executeWithReviewMode('a', { skillName: 'demo' }, 'llm');", "executeSkill"),
        (
            "return args.llmAgent.complete({ prompt: 'a', tier: 'code', model: 'mine' });",
            "ignores the option `tier`",
        ),
        (
            "return args.mainAgent.executePrompt('a', { skillName: args.name ?? null });",
            "may give no `skillName`",
        ),
        (
            "return args.mainAgent.executePrompt(args.next(), { skillName: args.next() });",
            "computes the name",
        ),
        ("return ['recursiveAgent'].every((it) => args[it]) && args.recursiveAgent;", "in a string"),
        ("if (args.mainAgent.reloadSkills) args.mainAgent.reloadSkills(); return 1;", "always skipped"),
    ],
)
def test_what_is_not_safe_is_listed(tmp_path, body, says):
    report = migrated(
        write_files(tmp_path, skill_files(entry=f"export function action(args) {{\n{body}\n}}"))
    )
    assert (report["changed"], [it["line"] for it in report["manual"]]) == ([], [2])
    assert says in report["manual"][0]["message"]
