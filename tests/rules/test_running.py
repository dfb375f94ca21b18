"""Will it work?"""

import os

import pytest

from cskill.files import disk
from tests.support.checking import assert_marked, diagnose, rules_in
from tests.support.workspaces import ENTRY, skill_files, write_files

DESCRIPTOR = "# demo\n## Input Format\nFields:\n- `city`: a name, or ignored\n- units (optional, ignored)\n"


def action(signature, body):
    return skill_files(
        entry=(
            f"const {{ f, g, n, imported }} = globalThis;\nexport async function action({signature}) "
            f"{{ {body} }}"
        ),
        files={"cskill.md": DESCRIPTOR},
    )


@pytest.mark.parametrize(
    ("runtime", "signature", "body"),
    [
        ("main", "a", "return a.«unavailable-field|recursiveAgent»?.getSkills();"),
        ("main", "{ «unavailable-field|sessionMemory»: m } = {}", "return m.get('a');"),
        ("main", "x", "const y = x ?? {}; const { «unavailable-field|user» } = y; return user;"),
        ("main", "{ promptText, ...rest }", "return rest['«unavailable-field|attachments»'];"),
        ("recursive", "a", "return a?.«unavailable-field|mainAgent».executeSkill(a.promptText);"),
        ("recursive", "a", "return (a.mainAgent ?? a.recursiveAgent).getSkills();"),
        ("main", "a", "return a.user ?? a.context.user;"),
        ("main", "a", "return [1].map((a) => a.user);"),
        ("main", "a", "return a.tenant;"),
        ("any", "a", "return [a.mainAgent, a.recursiveAgent, a.user, a.signal];"),
        ("main", "{ mainAgent: m }", "return m.«unavailable-method|reloadSkills»?.();"),
        ("any", "a", "return a.mainAgent.«unavailable-method|getSessionMemory»();"),
        ("any", "a", "const { llmAgent: l } = a; return l.«unavailable-method|chat»('x');"),
        ("recursive", "{ recursiveAgent: { «unavailable-method|executeSkill» } }", "return executeSkill(n);"),
        ("main", "{ mainAgent: m }", "return typeof m.reloadSkills === 'function' ? m.reloadSkills() : 0;"),
        ("main", "{ mainAgent: m }", "return m.getStartDir?.() ?? m.startDir;"),
        ("main", "{ mainAgent: m }", "return m.«unavailable-method|getSkillsDir»?.() || process.cwd();"),
        ("main", "{ user, context }", "return user ?? context.user;"),
        ("main", "{ mainAgent: m }", "return m.hostData;"),
        ("main", "a", "return a.llmAgent.executePrompt('x', { «unavailable-option|tier»: 'code' });"),
        ("any", "a", "const o = { «unavailable-option|mode»: 'deep' }; return a.llmAgent.complete(o);"),
        ("recursive", "a", "return a.llmAgent.complete({ «unavailable-option|model»: 'code' });"),
        ("recursive", "a", "return a.llmAgent.complete({ model: 'gpt-4o', tier: 'code' });"),
        ("main", "a", "return a.mainAgent.executePrompt('x', { «unavailable-option|skillName»: 'demo' });"),
        ("any", "{ «prompt-field|prompt» }", "return prompt;"),
        ("any", "a", "return a.prompt ?? a.promptText;"),
        ("any", "a", "return a.prompt || imported(a);"),
        ("any", "{ «input-format-field|city», «input-format-field|units» }", "return city + units;"),
        ("any", "a", "return a.city ?? JSON.parse(a.promptText).city;"),
        ("any", "a", "a = JSON.parse(a.promptText); return a.city;"),
        ("any", "agent, «second-parameter|prompt»", "return prompt;"),
        ("any", "a, deps = {}", "return deps;"),
        ("any", "{ promptText: p }", "return p.trim().length + p.«prompt-as-object|city»;"),
        ("any", "a", "const { «prompt-as-object|city» } = a.promptText; return city;"),
        ("any", "{ promptText: p }", "return typeof p === 'object' ? p.city : p;"),
        ("any", "{ promptText: p }", "p = JSON.parse(p); return p.city;"),
        ("any", "a", "if (!a.promptText) «missing-return|return;» return 1;"),
    ],
)
def test_arguments(tmp_path, runtime, signature, body):
    assert_marked(tmp_path, action(signature, body), runtime)


@pytest.mark.parametrize(
    ("body", "warns"),
    [
        ("", True),
        ("if (a.x) return 1;", True),
        ("try { return f(); } catch (e) { console.log(e); }", True),
        ("switch (a.x) { case 1: return 1; }", True),
        ("switch (a.x) { case 1: break; default: return 1; }", True),
        ("for (const x of a.xs) { if (x) return x; }", True),
        ("a.xs.forEach((x) => { return x; });", True),
        ("return undefined;", True),
        ("while (true) { if (a.x) break; return 1; }", True),
        ("if (a.x) return 1; else throw new Error();", False),
        ("try { return f(); } catch (e) { throw e; } finally { g(); }", False),
        ("switch (a.x) { case 1: case 2: return 1; default: throw 1; }", False),
        ("while (true) { if (a.x) return 1; }", False),
        ("for (;;) { for (const x of a.xs) break; }", False),
        ("for (let i = 0; i < 3; i++) { try { return f(); } catch (e) { if (i === 2) throw e; } }", False),
        ("const stop = () => { throw 1; }; if (a.x) return 1; stop();", False),
        ("return f(); function f() { return; }", False),
    ],
)
def test_an_action_that_can_return_nothing(tmp_path, body, warns):
    assert rules_in(tmp_path, action("a", body)) == ["missing-return"] * warns


def test_the_action_is_followed_into_other_files_and_helpers(tmp_path):
    implementation = (
        "const ask = (model) => model.«unavailable-method|doTask»('x');\n"
        "export default (input) => ask(input.llmAgent) + input.«unavailable-field|user»;"
    )
    files = skill_files(
        entry="export { default as action } from './a.mjs';", files={"src/a.mjs": implementation}
    )
    assert_marked(tmp_path, files, "main")


def test_commonjs_and_python_actions(tmp_path):
    python = "def action(a, b):\n    a['llmAgent'].execute_prompt(a.get('prompt'), mode='x')\n"
    write_files(tmp_path, skill_files("c", None, {"src/index.js": "exports.action = (a) => a.prompt;"}))
    write_files(tmp_path, skill_files("p", None, {"src/index.py": python}))
    found = sorted((os.path.basename(d.skill), d.rule) for d in diagnose(tmp_path))
    expected = ["action-not-function", "prompt-field", "python-entry", "unavailable-option"]
    assert found == [("c", "prompt-field"), *(("p", rule) for rule in expected)]


@pytest.mark.parametrize(("index", "warns"), [("MainAgent", True), ("RecursiveSkilledAgents", False)])
def test_the_generation_is_read_from_the_installed_library(tmp_path, index, warns):
    library = {"node_modules/achillesAgentLib/index.mjs": f"export * from './{index}/index.mjs';"}
    assert rules_in(tmp_path, {**library, **action("a", "return a.user;")}) == ["unavailable-field"] * warns


def test_host_fields_are_expected(tmp_path):
    settings = {"cskill.toml": 'runtime = "main"\nhost-fields = ["user", "city"]'}
    assert rules_in(tmp_path, {**settings, **action("a", "return a.user + a.city;")}) == []


@pytest.mark.parametrize(
    "source",
    [
        "fs.readFileSync(«missing-file|new URL('./gone.txt', import.meta.url)»);",
        "fs.readFileSync(new URL('../cskill.md', import.meta.url));",
        "const dir = path.dirname(fileURLToPath(import.meta.url));\n"
        "const file = path.join(dir, '..', 'x.md');\n"
        "await fs.promises.readFile(«missing-file|file»);",
        "fs.readFileSync(`${import.meta.dirname}/index.mjs`);",
        "fs.readFileSync(«missing-file|'./index.mjs'»); fs.readFileSync('skills/demo/cskill.md');",
        "if (fs.existsSync('gone')) fs.readFileSync('gone');",
        "const later = () => fs.readFileSync('gone'); fs.readFileSync(process.env.FILE);",
    ],
)
def test_files_read_at_load_time(tmp_path, source):
    imports = "import fs from 'fs'; import path from 'path'; import { fileURLToPath } from 'url';"
    assert_marked(tmp_path, skill_files(entry=f"{imports}\n{source}\n{ENTRY}"))


def test_letter_case_on_a_disk_that_ignores_it(tmp_path, monkeypatch):
    def on_disk(path):
        folder, name = os.path.split(path)
        if not name or os.path.lexists(path):
            return path
        folder = on_disk(folder)
        names = os.listdir(folder) if os.path.isdir(folder) else []
        return os.path.join(folder, next((other for other in names if other.lower() == name.lower()), name))

    for name in ("type_at", "listing", "read"):
        ask = getattr(disk, name)
        monkeypatch.setattr(disk, name, lambda path, ask=ask: ask(on_disk(path)))
    entry = f"import «import-case|'./Util.mjs'»; import './util.mjs';\n{ENTRY}"
    (found,) = assert_marked(tmp_path, skill_files(entry=entry, files={"src/util.mjs": ""}))
    assert found.fixes[0].edits[0].text == "./util.mjs"


@pytest.mark.parametrize(("runtime", "warns"), [("recursive", True), ("main", False), ("any", False)])
def test_a_hash_in_the_path(tmp_path, runtime, warns):
    assert rules_in(tmp_path, skill_files(folder="c#/skills/demo"), runtime) == ["unescaped-path"] * warns


def test_a_hidden_entry_unless_it_is_imported(tmp_path):
    assert rules_in(tmp_path / "a", skill_files(files={"src/index.js": ENTRY})) == ["shadowed-entry"]
    forwarding = skill_files(entry="export * from './index.js';", files={"src/index.js": ENTRY})
    assert rules_in(tmp_path / "b", forwarding) == []


RECORDS = "a.mainAgent.getSkills()"
SUMMARY = "descriptor.«unavailable-field|summary»"
CALL = "a.mainAgent.executeSkill('demo', 'x')"


@pytest.mark.parametrize(
    "body",
    [
        f"const all = n ? {RECORDS} : []; return all.map((it) => it.{SUMMARY});",
        f"let all = {RECORDS}; if (n) all = all.filter(f).sort(); return all.map((it) => it.{SUMMARY});",
        f"let all; if (n) {{ all = {RECORDS}; }} else all = g(); return all.map((it) => it.{SUMMARY});",
        f"return [...{RECORDS}].sort((one, other) => other.{SUMMARY});",
        f"return Array.from({RECORDS}).reduce((sum, it) => sum + it.{SUMMARY}, '');",
        f"const it = n ? {RECORDS}[0] : null; return it.{SUMMARY};",
        f"let all = {RECORDS}; all = all.map(f); return all.map((it) => it.summary);",
        f"let all; all = {RECORDS}; g(all); all = f(); return all.map((it) => it.summary);",
        f"return [...{RECORDS}, ...f()].map((it) => it.summary);",
        "return a.context.«unavailable-field|sessionMemory».get('a');",
        "const { context: { «unavailable-field|sessionMemory»: it } = {} } = a; return it;",
        "return [a.context.user, a.context.sessionMemory ?? a.context.memory];",
        f"const it = await {CALL}; return [it.«unavailable-field|subsystem», it.skill, it.result.subsystem];",
        f"return {CALL}.then(({{ «unavailable-field|reviewMode» }}) => reviewMode);",
        "const it = await a.mainAgent.executePrompt('x'); return [it.«unavailable-field|skill», it.status];",
    ],
)
def test_fields_that_main_lacks_in_records_contexts_and_results(tmp_path, body):
    assert_marked(tmp_path, action("a", body), runtime="main")
