"""Words in comments and strings decide nothing, and nothing that the runtime loads is passed over."""

import json
import re
from xml.etree import ElementTree

import pytest

from tests.support.checking import diagnose, errors, rules_in
from tests.support.command import cskill
from tests.support.workspaces import DESCRIPTOR, ENTRY, skill_files, write_files

GONE = "require('./gone.cjs');\nexports.action = () => 1;\n"
PYTHON_GONE = "from .gone import x\ndef action(args):\n    return x\n"
GIT = {".git/HEAD": "ref: refs/heads/main\n"}
EXAMPLE = '[[example]]\nname = "a"\nprompt = "a"\nresult = "A"\n'


def errors_in(root, files):
    return errors(diagnose(write_files(root, skill_files(entry=None, files=files))))


@pytest.mark.parametrize(
    "lead",
    [
        "// Lets a user register, then mkdir.",
        "const tip = 'call writeFileSync or chdir';",
        "function registerUser(app) { app.register('a'); }",
        "const config = { paths: [], extensions: [] }; config.paths = [1];",
        "/* require('./writer.cjs') */",
        "const text = `require('./writer.cjs')`;",
    ],
)
def test_prose_does_not_excuse_a_missing_module(tmp_path, lead):
    files = {"src/index.js": f"{lead}\n{GONE}", "src/writer.cjs": "require('fs').writeFileSync('a', '');"}
    assert errors_in(tmp_path, files) == {"unresolved-import"}


@pytest.mark.parametrize(
    "lead",
    [
        "require('fs')['writeFileSync'](__dirname + '/gone.cjs', '');",
        "require('node:module').register('./hooks.mjs', 'file://' + __filename);",
        "module.paths.push('/opt');",
        "require.extensions['.cjs'] = () => {};",
        "try { require('tsconfig-paths/register'); } catch {}",
    ],
)
def test_code_that_may_supply_a_module_still_does(tmp_path, lead):
    assert errors_in(tmp_path, {"src/index.js": f"{lead}\n{GONE}"}) == set()


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("// globalThis.__dirname = 'x';\n__dirname;", "module-format"),
        ("const tip = 'globalThis[name] = 1';\n__dirname;", "module-format"),
        ("console.log('a?.b', await import ('./gone.mjs'));", "unresolved-import"),
        ("import './gone.mjs';\nconst tip = '// cskill-ignore-file';", "unresolved-import"),
        ("const tip = `\n// cskill-ignore\n`; import './gone.mjs';", "unresolved-import"),
    ],
)
def test_text_hides_no_error_of_a_module(tmp_path, code, rule):
    assert errors_in(tmp_path, {"src/index.mjs": f"{code}\n{ENTRY}"}) == {rule}


@pytest.mark.parametrize(
    ("lead", "is_reported"),
    [
        ("# needs nothing from pip, nor sys.path", True),
        ('"""Run pip install first."""', True),
        ("import sys as system\nsystem.exit", True),
        ("tip = '# cskill-ignore-file'", True),
        ("import sys as system\nsystem.path.append('x')", False),
        ("from sys import path", False),
        ("import subprocess\nsubprocess.run(['pip', 'install', 'x'])", False),
        ("# cskill-ignore unresolved-import\n# Another remark.\n# cskill-ignore missing-export", False),
    ],
)
def test_only_python_code_excuses_a_missing_module(tmp_path, lead, is_reported):
    assert bool(errors_in(tmp_path, {"src/index.py": f"{lead}\n{PYTHON_GONE}"})) == is_reported


def test_stacked_comments_all_cover_the_next_statement(tmp_path):
    code = "// cskill-ignore unresolved-import\n// cskill-ignore missing-export\n"
    code += "import {\n  a,\n} from './gone.mjs';\n"
    assert errors_in(tmp_path, {"src/index.mjs": code + ENTRY}) == set()


@pytest.mark.parametrize(
    ("text", "is_reported"),
    [
        ("`<!-- cskill-ignore-file -->`", True),
        ("```\n<!-- cskill-ignore-file -->\n```", True),
        ("<!-- cskill-ignore-file -->", False),
    ],
)
def test_quoted_markdown_silences_nothing(tmp_path, text, is_reported):
    assert (
        bool(errors_in(tmp_path, {"src/index.mjs": ENTRY, "cskill.md": f"# demo\n{text}\n"})) == is_reported
    )


def test_a_comment_does_not_excuse_a_hidden_python_entry(tmp_path):
    files = skill_files(entry=f"// See index.py.\n{ENTRY}", files={"src/index.py": ""})
    assert rules_in(tmp_path, files) == ["shadowed-entry"]


def test_the_misplaced_entry_is_the_file_that_really_exports_an_action(tmp_path):
    files = {"demo.mjs": ENTRY, "words.mjs": "export const sample = `\nexport function action() {}\n`;\n"}
    (found,) = diagnose(write_files(tmp_path, skill_files(entry=None, files=files)))
    assert "`demo.mjs`" in found.message


def test_a_misplaced_entry_is_named_beside_its_spec(tmp_path):
    files = skill_files(entry=None, files={"index.mjs": ENTRY, "specs/index.mjs.md": "Shout."})
    (found,) = diagnose(write_files(tmp_path, files))
    assert "`index.mjs` beside" in found.message and found.fixes


@pytest.mark.parametrize("start", [".", "skills", "skills/group"])
def test_git_hides_nothing_that_the_runtime_loads(tmp_path, start):
    files = {**GIT, ".gitignore": "build/\nlogs\n", "cskill.toml": 'exclude = ["drafts"]\n'}
    for folder in (
        "skills/group/build",
        "skills/group/logs/a",
        "skills/group/build/logs",
        "skills/group/drafts",
        "build/skills/b",
    ):
        files |= skill_files(folder=folder)
    listed = cskill("list", "--format", "json", cwd=write_files(tmp_path, files) / start).json["skills"]
    assert [skill["name"] for skill in listed] == ["build", "a"]


def test_a_repository_below_a_folder_called_skills_keeps_its_ignores(tmp_path):
    root = write_files(
        tmp_path / "skills/app", {**GIT, ".gitignore": "build/\n", **skill_files(folder="build/a")}
    )
    assert cskill("list", "--format", "json", cwd=root).json["skills"] == []


@pytest.mark.parametrize(
    "files",
    [
        {"mskill.md": DESCRIPTOR, "examples.toml": EXAMPLE},
        {"cskill.md": DESCRIPTOR, "src/index.mjs": ENTRY, "example.toml": EXAMPLE},
    ],
)
@pytest.mark.parametrize("arguments", [["demo"], []])
def test_examples_that_are_not_run_fail_the_test(tmp_path, files, arguments):
    write_files(tmp_path / "skills/demo", files)
    done = cskill("test", *arguments, cwd=tmp_path)
    assert (done.code, done.stdout[:4]) == (1, "FAIL")


@pytest.mark.parametrize("has_git", [True, False])
def test_sarif_names_paths_from_the_top_of_the_repository(tmp_path, has_git):
    write_files(tmp_path, {**(GIT if has_git else {}), **skill_files(entry="", folder="app/skills/a")})
    env = {"GITHUB_WORKSPACE": "" if has_git else str(tmp_path)}
    (result,) = cskill("check", "--format", "sarif", cwd=tmp_path / "app", env=env).json["runs"][0]["results"]
    assert (
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "app/skills/a/src/index.mjs"
    )


@pytest.mark.parametrize("form", ["text", "json", "junit"])
def test_test_output_gives_a_ci_runner_no_command(tmp_path, form):
    commands = "a\n::error::a\n  ::stop-commands::b ##[error]c ##vso[task.complete]"
    entry = f"const text = {json.dumps(commands)};\nexport const action = () => (console.log(text), text);"
    examples = f'[[example]]\nname = {json.dumps(commands)}\nprompt = ""\nresult = "b"\n'
    write_files(tmp_path, skill_files(entry=entry, files={"examples.toml": examples}))
    write_files(tmp_path, skill_files("b", files={"examples.toml": f"{examples}{json.dumps(commands)} = 1"}))
    done = cskill("test", "--format", form, cwd=tmp_path)
    assert done.code == 1 and not re.search(r"(?m)^\s*::|##\w*\[", done.stdout + done.stderr)
    if form == "json":
        assert done.json["skills"][1]["examples"][0]["name"] == commands
    elif form == "junit":
        assert ElementTree.fromstring(done.stdout).find(".//system-out").text == commands + "\n"
