import subprocess

import pytest

from tests.support.checking import diagnose
from tests.support.command import cskill
from tests.support.workspaces import DESCRIPTOR, ENTRY, read_tree, skill_files, write_files

RUN = "function run({ promptText }) {\n  return promptText.toUpperCase();\n}\n"
ACTION = RUN.replace("run", "action")
UP = "export const up = (text) => text.toUpperCase();\n"


def importing(specifier):
    return f"import {{ up }} from '{specifier}';\nexport const action = (a) => up(a.promptText);\n"


SAFE = {
    "unexported": {"src/index.mjs": ACTION},
    "unexported-const": {"src/index.mjs": "const action = (a) => a.promptText.toUpperCase() // no end"},
    "default": {"src/index.mjs": f"export default {ACTION}"},
    "capitalised": {"src/index.mjs": f"export {RUN.replace('run', 'Action')}"},
    "commonjs": {"src/index.mjs": None, "src/index.js": f"{ACTION}module.exports = {{ n: 1, action }};\n"},
    "commonjs-inline": {"src/index.mjs": None, "src/index.js": "module.exports = { action: () => 'HI' };\n"},
    "heading": {"cskill.md": "# demo\n## Input\nText.\n"},
    "underlined": {"cskill.md": "# demo\nInput Format\n---\nText.\n"},
    "bold": {"cskill.md": "# demo\n**Input Format:**\nText.\n"},
    "extension": {"src/index.mjs": importing("./up"), "src/up.mjs": UP},
    "case": {"src/index.mjs": importing("./Lib/Up.mjs"), "src/lib/up.mjs": UP},
    "folder": {"src/index.mjs": importing("./lib"), "src/lib/index.mjs": UP},
    "depth": {"src/index.mjs": importing("../../lib/up.mjs"), "../../lib/up.mjs": UP},
    "two-in-one-file": {"src/index.mjs": "import './up';\n" + importing("./up.js"), "src/up.mjs": UP},
}
UNSAFE = {
    "alias": {"src/index.mjs": f"export {RUN}"},
    "namesake": {"src/index.mjs": importing("./up.mjs"), "tests/up.mjs": UP},
    "anonymous": {"src/index.mjs": "export default (a) => a.promptText.toUpperCase()\n"},
    "python": {"src/index.mjs": None, "src/index.py": "def run(a):\n    return a['promptText'].upper()\n"},
    "no-section": {"cskill.md": "# demo\nText."},
    "subheading": {"cskill.md": "# demo\n## Input Format\n### Fields\n- a\n"},
    "former": {"cskill.md": None, "cgskill.md": "# demo\n## Input\nText.\n"},
    "entry-case": {"src/index.mjs": None, "src/Index.mjs": ENTRY},
    "misplaced": {
        "src/index.mjs": None,
        "index.mjs": "import fs from 'fs';\nimport './back.mjs';\n"
        "fs.readFileSync(new URL('cskill.md', import.meta.url));\n"
        "export const action = async (a) => (await import('./src/up.mjs')).up(a.promptText);\n",
        "back.mjs": "import { action } from './index.mjs';\n",
        "src/up.mjs": UP,
    },
}


@pytest.mark.parametrize("name", [*SAFE, *UNSAFE])
def test_a_fix_makes_the_skill_run_and_keeps_how_files_were_saved(tmp_path, name):
    files = skill_files(files={**SAFE, **UNSAFE}[name])
    write_files(tmp_path, {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()})
    before = read_tree(tmp_path)
    first = cskill("check", "--fix", "--strict", cwd=tmp_path)
    if name in UNSAFE:
        assert first.code == 1 and "with --fix --unsafe-fixes" in first.stdout
        assert read_tree(tmp_path) == before or name == "former"
        first = cskill("check", "--fix", "--unsafe-fixes", "--strict", cwd=tmp_path)
    assert first.code == 0, first.stdout
    assert cskill("run", "demo", "hi", cwd=tmp_path).stdout == "HI\n"
    after = read_tree(tmp_path)
    assert len(after) == len(before)
    for path, data in after.items():
        assert data.startswith(b"\xef\xbb\xbf")
        assert data.count(b"\n") == data.count(b"\r\n") or b"\r" not in before[path]
    assert not any(found.fixes for found in diagnose(tmp_path))


@pytest.mark.parametrize(
    "files",
    [
        {"src/index.mjs": importing("./up"), "src/up.mjs": UP, "src/up.js": UP},
        {"src/index.mjs": importing("./up"), "src/up.mjs": "export const down = 1;"},
        {"src/index.mjs": f"export {RUN}export const other = () => 1;"},
        {"src/index.mjs": "const action = 1;\nexport default () => action;\nfunction f() {}"},
        {"src/index.mjs": None, "index.mjs": ENTRY, "src": "a file"},
        {"src/index.mjs": None, "index.mjs": f"const here = import.meta.dirname;\n{ENTRY}"},
        {"src/index.mjs": None, "index.js": "exports.action = () => __dirname + '/prompt.txt';"},
        {"src/index.mjs": None, "index.py": "def action(args): return __file__"},
        {"cskill.md": DESCRIPTOR.encode("utf-16")},
    ],
)
def test_no_fix_where_it_would_be_a_guess(tmp_path, files):
    before = read_tree(write_files(tmp_path, skill_files(files=files)))
    assert cskill("check", "--fix", "--unsafe-fixes", cwd=tmp_path).code == 1
    assert read_tree(tmp_path) == before


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        ("- serach", "- search"),
        ("* `Web Lookup`", "* `search`"),
        ("1. `search`\n2) fetch", "- `search`\n- fetch"),
        ("- `search`, `fetch`", "- `search`\n- `fetch`"),
        ("1. serach; fetch", "- search\n- fetch"),
        ("- search: finds pages", "- search: finds pages"),
        ("- nothing-like-it", "- nothing-like-it"),
        ("- planer", "- planer"),
    ],
)
def test_an_allow_list_is_fixed_only_on_request(tmp_path, written, mended):
    def orchestrator(names):
        return f"\ufeff# planner\n## Instructions\nPlan.\n## Allowed Skills\n{names}\n".replace("\n", "\r\n")

    path = "skills/planner/oskill.md"
    others = skill_files("Web Lookup", folder="skills/search") | skill_files("fetch")
    before = read_tree(write_files(tmp_path, {**others, path: orchestrator(written)}))
    cskill("check", "--fix", cwd=tmp_path)
    assert read_tree(tmp_path) == before
    done = cskill("check", "--fix", "--unsafe-fixes", "--strict", cwd=tmp_path)
    assert read_tree(tmp_path) == {**before, path: orchestrator(mended).encode()}
    assert done.code == (written == mended)


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ("index.mjs", "export const action = (a) => a.mainAgent.executeSkill('NAME', 'é');"),
        (
            "index.mjs",
            "const name = `NAME`;\nexport const action = (a) => a.mainAgent.executeSkill(name, '');",
        ),
        ("index.py", "def action(a):\n    return 'é' + a['mainAgent'].execute_skill(r'NAME', '')\n"),
        ("index.py", "def action(a):\n    return a['mainAgent'].execute_skill('''NAME''', '')\n"),
    ],
)
def test_a_misspelt_name_in_a_call_is_corrected(tmp_path, entry, code):
    files = skill_files(entry=None, files={f"src/{entry}": code.replace("NAME", "serach")})
    write_files(tmp_path, files | skill_files("search"))
    cskill("check", "--fix", "--unsafe-fixes", cwd=tmp_path)
    assert (tmp_path / "skills/demo/src" / entry).read_text("utf-8") == code.replace("NAME", "search")


def test_a_skill_that_loads_a_moved_entry_follows_it(tmp_path):
    files = skill_files(files={"src/index.mjs": None, "index.mjs": ENTRY})
    write_files(tmp_path, files | skill_files("user", "export { action } from '../../demo/index.mjs';"))
    assert cskill("check", "--fix", "--unsafe-fixes", cwd=tmp_path).code == 0
    assert cskill("run", "user", "hi", cwd=tmp_path).stdout == "HI\n"


def test_bytes_that_are_not_utf8_and_the_mode_survive(tmp_path):
    write_files(tmp_path, skill_files(entry=b"// caf\xe9\n" + ACTION.encode()))
    entry = tmp_path / "skills/demo/src/index.mjs"
    entry.chmod(0o751)
    assert cskill("check", "--fix", cwd=tmp_path).code == 0
    assert entry.read_bytes() == b"// caf\xe9\nexport " + ACTION.encode()
    assert entry.stat().st_mode & 0o777 == 0o751


def test_diff_writes_nothing_and_git_applies_it_to_the_same_effect(tmp_path):
    files = skill_files(files={**UNSAFE["misplaced"], **UNSAFE["former"]})
    files |= skill_files("a", files={"cskill.md": None, "cgskill.md": DESCRIPTOR}) | skill_files("z", ACTION)
    patched, fixed = (write_files(tmp_path / name, files) for name in ("patched", "fixed"))
    patch = cskill("check", "--diff", "--unsafe-fixes", cwd=patched).stdout
    assert read_tree(patched) == read_tree(fixed)
    subprocess.run(["git", "apply"], cwd=patched, input=patch.encode(), check=True)
    cskill("check", "skills/demo/cgskill.md", "skills/a", "skills/z", "--fix", "--unsafe-fixes", cwd=fixed)
    assert read_tree(patched) == read_tree(fixed)
    assert "skills/demo/src/index.mjs" in read_tree(fixed)
