"""A rewrite changes all the uses of what it renames. Otherwise it is not made, and the list says why."""

import pytest

from tests.migration.support import INDEX, migrate, migrated, places, result
from tests.support.command import cskill
from tests.support.workspaces import DESCRIPTOR, read_tree, skill_files, write_files

INNER = "'../../inner/src/index.mjs'"
TWO_PARAMETERS = "export async function action(agent, prompt) { return `got ${prompt}`; }\n"


def with_inner(root, inner, head, body, files=None):
    entry = f"{head}\nexport async function action(args) {{ {body} }}\n"
    return write_files(root, skill_files("inner", inner) | skill_files(entry=entry) | (files or {}))


@pytest.mark.parametrize(
    ("inner", "head", "body"),
    [
        (TWO_PARAMETERS, f"import {{ action as run }} from {INNER};", "return run(null, args.promptText,);"),
        (TWO_PARAMETERS, f"import * as it from {INNER};", "return it.action(null, await it.action(0, ''));"),
        (TWO_PARAMETERS, "import { run } from '../../../all.mjs';", "return run(null, 'a');"),
        (TWO_PARAMETERS, "import { twice } from '../../../all.mjs';", "return twice();"),
        (TWO_PARAMETERS, "", f"return import({INNER}).then(({{ action }}) => action(null, 'a'));"),
        (
            TWO_PARAMETERS + "export default action;",
            "",
            f"const it = await import({INNER}); const run = it.action || it.default; return run(null, 'a');",
        ),
        (
            "export const action = (agent, text) => (text.length > 3 ? text : action(agent, `${text}!`));",
            f"import {{ action as run }} from {INNER};",
            "return run(null, 'a');",
        ),
        (
            "export const action = ({ prompt }) => `got ${prompt}`;",
            f"import {{ action as run }} from {INNER};",
            "const given = { ...args, prompt: 'a' }; return [await run(given), given.prompt];",
        ),
        (
            "export const action = (args) => typeof args.recursiveAgent.getSkills;",
            f"import {{ action as run }} from {INNER};",
            "const { recursiveAgent } = args; return run({ recursiveAgent });",
        ),
    ],
)
def test_a_sibling_calls_the_action_in_the_new_way(tmp_path, inner, head, body):
    shared = (
        "import { action } from './skills/inner/src/index.mjs';\n"
        "export { action as run } from './skills/inner/src/index.mjs';\n"
        "export const twice = async () => action(null, await action(null, 'a'));"
    )
    with_inner(tmp_path, inner, head, body, {"all.mjs": shared} if "all.mjs" in head else {})
    before = result(tmp_path, "recursive")
    assert migrated(tmp_path)["manual"] == []
    assert result(tmp_path, "main") == before
    assert "undefined" not in result(tmp_path, "main", "inner")


@pytest.mark.parametrize(
    ("inner", "body", "because"),
    [
        (TWO_PARAMETERS, "return [run][0](null, 'a');", "passes `action` on"),
        (TWO_PARAMETERS, "return run.call(null, null, 'a');", "passes `action` on"),
        (TWO_PARAMETERS, "return run(...[null, 'a']);", "with other arguments"),
        (
            "export const action = ({ prompt }) => `got ${prompt}`;",
            "const go = (it) => run(it); return go({ prompt: 'a' });",
            "may pass a `prompt` of its own",
        ),
        (
            "export const action = ({ prompt }) => `got ${prompt}`;",
            "return args.mainAgent.executeSkill('inner', '', { context: { prompt: 'a' } });",
            "puts `prompt` in a context",
        ),
    ],
)
def test_an_action_stays_if_a_call_of_it_cannot_follow(tmp_path, inner, body, because):
    report = migrated(with_inner(tmp_path, inner, f"import {{ action as run }} from {INNER};", body))
    assert report["changed"] == []
    (step,) = (it for it in report["manual"] if it["path"] == "skills/inner/src/index.mjs")
    assert "`../demo/src/index.mjs:2` " in step["message"]
    assert because in step["message"]


def test_skills_that_share_a_helper_are_migrated_together(tmp_path):
    entry = (
        "import { start } from '../../../lib.mjs';\n"
        "export const action = (args) => [start(args), args.recursiveAgent.startDir];"
    )
    helper = {"lib.mjs": "export const start = (args) => args.recursiveAgent.startDir;"}
    write_files(tmp_path, skill_files(entry=entry) | skill_files("other", entry) | helper)
    before = result(tmp_path, "recursive")
    alone = migrate(tmp_path, "skills/demo")
    assert alone["changed"] == []
    assert "as `other` shares that code. Migrate the two together." in alone["manual"][0]["message"]
    assert migrated(tmp_path)["manual"] == []
    assert result(tmp_path, "main") == result(tmp_path, "main", "other") == before


@pytest.mark.parametrize(
    ("module", "because"),
    [
        ("export const action = ({ skillName }) => skillName;", "reads `skillName`"),
        ("export function action() { const it = { n: 1 }; return it; }", "gets its result as JSON text"),
    ],
)
def test_a_dynamic_skill_stays_one_if_a_code_skill_would_differ(tmp_path, module, because):
    calls = skill_files(entry="export const action = (args) => args.mainAgent.executeSkill('sum', 'a');")
    report = migrated(
        write_files(tmp_path, calls | {"skills/sum/dcgskill.md": "# sum", "skills/sum/sum.mjs": module})
    )
    assert report["changed"] == []
    assert because in report["manual"][0]["message"]


def asking(body):
    return skill_files(entry=f"export async function action({{ llmAgent, promptText }}) {{\n{body}\n}}")


ASK = "await llmAgent.executePrompt('a', options);"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            f"const options = {{ tier: 'code' }}; {ASK} return options.tier;",
            f"const options = {{ model: 'code' }}; {ASK} return options.model;",
        ),
        (
            f"const options = {{ 'mode': 'fast' }}; options['mode'] = 'deep'; {ASK} return 1;",
            f"const options = {{ 'model': 'fast' }}; options['model'] = 'deep'; {ASK} return 1;",
        ),
        (
            f"const a = {{ tier: 'fast' }}, options = {{ ...a, tier: 'code' }}; {ASK} return a.tier;",
            f"const a = {{ model: 'fast' }}, options = {{ ...a, model: 'code' }}; {ASK} return a.model;",
        ),
    ],
)
def test_a_later_read_of_an_option_follows(tmp_path, before, after):
    assert migrated(write_files(tmp_path, asking(before)))["manual"] == []
    assert (tmp_path / INDEX).read_text() == asking(after)[INDEX]


@pytest.mark.parametrize(
    "body",
    [
        f"const options = {{ tier: 'code' }}; {ASK} return options;",
        f"const options = {{ tier: 'code' }}; {ASK} return JSON.stringify(options);",
        f"const options = {{ tier: 'code' }}; {ASK} return options.model ?? 1;",
        f"const options = {{ tier: 'code' }}; {ASK} return options[promptText];",
        f"const options = {{ tier: 'code', ...JSON.parse(promptText) }}; {ASK} return 1;",
        f"const options = {{ mode: 'fast' }}; options.mode = 'terse'; {ASK} return 1;",
        f"{ASK} return 1; }} export const options = {{ tier: 'code' }}; {{",
    ],
)
def test_an_option_stays_if_its_object_goes_out_of_sight(tmp_path, body):
    report = migrated(write_files(tmp_path, asking(body)))
    assert (report["changed"], places(report)) == ([], [f"{INDEX}:2"])
    assert "There is no automatic fix, because `src/index.mjs:2` " in report["manual"][0]["message"]


def test_a_call_by_title_gets_the_folders_name(tmp_path):
    body = "return (await args.recursiveAgent.executePrompt('a', { skillName: 'Repeat Back' })).result;"
    titled = {
        "skills/inner/cskill.md": DESCRIPTOR.replace("demo", "Repeat Back", 1),
        "skills/desk/oskill.md": "# desk\n## Instructions\nHelp.\n## Allowed Skills\n- repeat-back-cskill\n",
    }
    with_inner(tmp_path, "export const action = () => 'inner';", "", body, titled)
    assert (result(tmp_path, "recursive"), migrated(tmp_path)["manual"]) == ("inner", [])
    assert result(tmp_path, "main") == "inner"
    assert (tmp_path / "skills/desk/oskill.md").read_text().endswith("\n- inner\n")


def test_paths_follow_the_folder_and_the_module(tmp_path):
    reads = """import fs from 'node:fs'; import path from 'node:path';
        const both = ['skills', '.AchillesSkills'], said = 'It was in .AchillesSkills/ once.';
        const other = path.join(process.cwd(), '.AchillesSkills', 'inner', 'index.mjs');
        export const action = () => [other, `${process.cwd()}/.AchillesSkills/demo`].map(fs.existsSync);"""
    files = skill_files(entry=reads, folder=".AchillesSkills/demo") | {
        ".AchillesSkills/inner/cskill.md": DESCRIPTOR,
        ".AchillesSkills/inner/index.mjs": "export const action = () => 1;",
    }
    write_files(tmp_path, files)
    assert result(tmp_path, "recursive") == [True, True]
    assert places(migrated(tmp_path)) == [f"{INDEX}:2"]
    assert result(tmp_path, "main") == [True, True]
    assert (tmp_path / INDEX).read_text().count(".AchillesSkills") == 2


@pytest.mark.parametrize(
    "path", ["`file://${text}`", "url", "pathToFileURL(text).href", "`${pathToFileURL(text)}?v=1`"]
)
def test_a_module_moves_if_its_computed_import_is_absolute(tmp_path, path):
    module = (
        "import { pathToFileURL } from 'node:url';\n"
        "export function action({ promptText: text }) {\n"
        f"const url = 'file://' + text; return import({path}); }}"
    )
    write_files(tmp_path, {"skills/demo/cgskill.md": DESCRIPTOR, "skills/demo/demo.mjs": module})
    assert migrated(tmp_path)["manual"] == []
    assert (tmp_path / INDEX).read_text() == module


@pytest.mark.parametrize("name", ["demo.mjs", "index.mjs"])
@pytest.mark.parametrize(
    ("module", "because"),
    [
        ("export const action = (args) => import(args.promptText);", ":1` has a computed path"),
        ("export const action = () => import.meta.url;", ":1` uses the module's own place"),
    ],
)
def test_a_descriptor_keeps_its_name_while_its_module_cannot_move(tmp_path, name, module, because):
    before = read_tree(
        write_files(tmp_path, {"skills/demo/cgskill.md": DESCRIPTOR, f"skills/demo/{name}": module})
    )
    report = migrated(tmp_path)
    assert read_tree(tmp_path) == before
    assert all(f"because `{name}{because}" in it["message"] for it in report["manual"])
    assert places(report) == ["skills/demo/cgskill.md:1"]


def test_a_link_keeps_a_module_or_a_folder_in_its_place(tmp_path):
    files = {".AchillesSkills/demo/cskill.md": DESCRIPTOR, ".AchillesSkills/demo/index.mjs": TWO_PARAMETERS}
    (write_files(tmp_path, files) / ".AchillesSkills/link.mjs").symlink_to("demo/index.mjs")
    listed = cskill("migrate", "--to", "main", cwd=tmp_path).stdout
    assert "because `../link.mjs` is a symlink to the module" in listed
    assert "because `../link.mjs` is not a plain file" in listed
    assert (tmp_path / ".AchillesSkills/link.mjs").exists()
