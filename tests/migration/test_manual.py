"""The list of a migration is what is still wrong, whatever ran before."""

import random
import re

import pytest

from tests.migration.support import migrate, migrated, places
from tests.support.command import cskill
from tests.support.workspaces import DESCRIPTOR, ENTRY, skill_files, write_files

LIBRARY = "import { RecursiveSkilledAgent } from 'achillesAgentLib';"
ACTION = "import { action } from './skills/demo/src/index.mjs';"
PROJECT = skill_files(
    entry="export const action = (agent, prompt) => prompt;",
    files={"cskill.md": DESCRIPTOR.replace("demo", "Repeat Back", 1)},
) | skill_files("fields", "export const action = ({ prompt }, tools = {}) => prompt;")
PROJECT |= skill_files("kept", "export const action = (args) => args.recursiveAgent.startDir;")
PROJECT |= skill_files(
    "stateful", "let db; export const configure = (it) => { db = it; }, action = () => db;"
)


def test_it_has_all_that_a_check_reports(tmp_path):
    entry = "import 'left-pad';\nexport const action = ({ context }) =>\ncontext.sessionMemory ?? missing();"
    desk = {"skills/desk/oskill.md": "# desk\n## Instructions\nHelp.\n## Allowed Skills\n- gone\n"}
    report = migrated(write_files(tmp_path, skill_files(entry=entry) | desk))
    found = cskill("check", "--runtime", "main", "--format", "json", cwd=tmp_path).json["diagnostics"]
    assert len(found) >= 3
    assert {(it["path"], it["line"], it["message"]) for it in found} == {
        (it["path"], it["line"], it["message"]) for it in report["manual"]
    }


@pytest.mark.parametrize(
    ("head", "line", "says"),
    [
        (ACTION, "await action(null, 'tea');", "takes one object"),
        ("const it = await import(process.argv[2]);", "it.action(null, 'tea');", "takes one object"),
        (ACTION.replace("demo", "fields"), "action({ prompt: 'a' });", "reads `promptText`"),
        ("", LIBRARY, "Use `MainAgent`"),
        ("", "import 'achillesAgentLib/RecursiveSkilledAgents';", "does not export"),
        ("export const go = (it) =>", "it.reloadSkills();", "Use `refreshSkills()`"),
        ("export function go() {", "return this.agent.skillCatalog.size; }", "no `skillCatalog`"),
        (
            "const options = {",
            "skillName: 'demo' }; export const go = (it) => it.executePrompt('a', options);",
            "ignores",
        ),
        ("export const go = (it) =>", "it.complete({ prompt: 'a', tier: 'code' });", "ignores the option"),
        ("const it = await agent.executeSkill('demo', 'a');", "console.log(it.subsystem);", "no `subsystem`"),
        ("", "agent.executeSkill('Repeat Back', 'a');", "Write `demo`"),
        ("", "import { MemoryContainer } from 'achillesAgentLib';", "has no `MemoryContainer`"),
        ("new MainAgent({ startDir: '.',", "dbAdapter });", "ignores the option `dbAdapter`"),
        (
            "const it = {}; it.skillName = 'demo';",
            "agent.executePrompt('a', it);",
            "may be given `skillName`",
        ),
        ("const it = () => ({ tier: 'deep' });", "llm.complete({ ...it() });", "may be given `tier`"),
        (
            "import * as it from './skills/kept/src/index.mjs';",
            "it.action(made({ recursiveAgent }));",
            "reads `mainAgent`",
        ),
        ("", "import { configure } from './skills/stateful/src/index.mjs';", "its own copy"),
        ("", "fs.existsSync(`${folder}/cgskill.md`);", "no longer reads"),
    ],
)
def test_the_hosts_and_the_tests_calls(tmp_path, head, line, says):
    report = migrated(write_files(tmp_path, PROJECT | {"host.mjs": f"{head}\n{line}\n"}))
    assert places(report) == ["host.mjs:2"]
    assert says in report["manual"][0]["message"]


def test_comments_and_the_projects_own_names_are_left_out(tmp_path):
    own = """export function getSkillsDir() { return 1; }
        export class Store { reloadSkills() {} findSkillFile() { return this.reloadSkills(); } }
        export const action = (one, other) => one + other;"""
    host = """import * as own from './own.mjs'; import { action, getSkillsDir, Store } from './own.mjs';
        import { action as fields } from './skills/fields/src/index.mjs';
        /* new RecursiveSkilledAgent()
           agent.getUserSkills() in .AchillesSkills */
        const mock = { getUserSkills: () => [] }; // agent.getStartDir(), cgskill.md
        action(getSkillsDir(), own.getSkillsDir(), new Store().findSkillFile(), mock.getUserSkills());
        export const go = (store) => store.reloadSkills();
        fields({ promptText: 'a' }, { log: console.log });
        show('Repeat Back', { mode: 'write' }, 'agent.getUserSkills()', agent.getSkillRecord('demo'));
        const { mainAgent: recursiveAgent } = db.complete({ mode: 'fast' });
        agent.executePrompt('a', settings);
        this.recursiveAgent = userAgent.registry;"""
    script = {"start.sh": "# Once .AchillesSkills\nnode host.mjs\n"}
    assert (
        migrated(write_files(tmp_path, PROJECT | script | {"own.mjs": own, "host.mjs": host}))["manual"] == []
    )


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("const tools = [(it) => it.recursiveAgent]; tools[0](args);", "passes no `recursiveAgent`"),
        ("const tools = [({ attachments }) => attachments]; tools[0](args);", "passes no `attachments`"),
        ("return 'recursiveAgent' in args && args.recursiveAgent.startDir;", "always skipped"),
        ("return (await Promise.all([args.mainAgent.executeSkill('demo')]))[0].subsystem;", "no `subsystem`"),
        ("return (await args.mainAgent.executeSkill('demo', 'a')).skill;", "comes from its folder"),
        ("return call(args, 'repeat-back');", "Write `demo`"),
        ("return args.mainAgent.executeSkill('far', 'a');", "below its start folder"),
    ],
)
def test_what_a_check_does_not_see_in_a_skill(tmp_path, line, says):
    entry = f"const call = () => 1; export async function action(args) {{\n{line}\nreturn 1; }}"
    titled = {"cskill.md": DESCRIPTOR.replace("demo", "Repeat Back", 1)}
    files = skill_files(entry=entry, files=titled, folder="app/skills/demo") | skill_files("far")
    (step,) = migrated(write_files(tmp_path, files | {"cskill.toml": ""}))["manual"]
    assert (step["path"], step["line"]) == ("app/skills/demo/src/index.mjs", 2)
    assert says in step["message"]


def test_settings_and_scripts(tmp_path):
    files = {
        "cskill.toml": "runtime = 'recursive'\n",
        "host.ts": "// RecursiveSkilledAgent\nconst agent: Agent = new RecursiveSkilledAgent();",
        "package.json": '{"main": "skills/demo/index.mjs"}',
        "Dockerfile": "FROM node\nCOPY .AchillesSkills /app\n",
        "skills/demo/examples.toml": "[[example]]\nname='a'\nprompt='a'\nresult='A'\nruntime = 'recursive'",
    }
    assert places(migrated(write_files(tmp_path, skill_files() | files))) == [
        "Dockerfile:2",
        "cskill.toml:1",
        "host.ts:2",
        "package.json:1",
        "skills/demo/examples.toml:1",
    ]


def test_one_cause_is_said_once(tmp_path):
    calls = f"{ACTION}\naction(0, 'a');\naction(0, 'b');"
    importing = "import '../../../lib.mjs';\n" + ENTRY
    files = {"a.mjs": calls, "b.mjs": calls, "lib.mjs": "import './gone.mjs';"}
    write_files(tmp_path, PROJECT | skill_files("x", importing) | skill_files("y", importing) | files)
    lines = cskill("migrate", "--to", "main", cwd=tmp_path).stdout.splitlines()
    assert [line.partition(": by hand")[::2][0] for line in lines if ": by hand" in line] == [
        "a.mjs:2 (and 3)",
        "  b.mjs:2 (and 3)",
        "lib.mjs:1",
        "  skills/x/src/index.mjs:1",
        "  skills/y/src/index.mjs:1",
    ]
    assert "7 places to see to by hand, with 2 causes." in lines[-1]


@pytest.mark.parametrize("seed", range(2))
def test_no_code_however_broken_stops_a_migration(tmp_path, seed):
    lines = [
        ACTION,
        LIBRARY,
        "import * as it from './skills/kept/src/index.mjs'; export { action as run } from './0.mjs';",
        "const { action: go, MemoryContainer } = await import(name); go({ recursiveAgent }, 1);",
        "const options = { tier: 'code', ...more, skillName }; options.mode = 'fast';",
        "const { subsystem } = await this.agent.executePrompt('Repeat Back', options);",
        "module.exports = { action: it.action || action, context: { prompt } };",
        "export default new MainAgent({ dbAdapter }).reloadSkills(llm.complete({ prompt, mode }));",
    ]
    choose, hosts = random.Random(seed), {}
    for number in range(150):
        words = re.findall(r"\w+|\W", "\n".join(choose.sample(lines, 4)))
        for _ in range(choose.randrange(4)):
            at = choose.randrange(len(words))
            words[at : at + choose.randrange(6)] = choose.choices(words, k=choose.randrange(2))
        hosts[f"{number}.mjs"] = "".join(words)
    report = migrate(write_files(tmp_path, PROJECT | hosts))
    assert report["ok"]
    assert not any("a fault in cskill" in it["message"] for it in report["manual"])
    assert "skills/demo/src/index.mjs" in report["changed"]
