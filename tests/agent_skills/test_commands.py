"""Will its commands work?"""

import os

import pytest

from tests.support.checking import assert_marked
from tests.support.command import cskill
from tests.support.workspaces import write_files

HEAD = "---\nname: demo\ndescription: Sorts invoices.\n---\n\n"
FOLDER = ".claude/skills/demo"
REPORT = """import argparse
parser = argparse.ArgumentParser()
parser.add_argument("source")
parser.add_argument("--format", choices=["csv", "json"])
parser.add_argument("-v", "--verbose", action="store_true")
print(parser.parse_args())
"""
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs bash, or symlinks")


def check(root, text, files=None):
    own = {"SKILL.md": HEAD + text, "scripts/report.py": REPORT, "references/a.md": "A.", **(files or {})}
    return assert_marked(root, {os.path.normpath(f"{FOLDER}/{it}").replace("\\", "/"): own[it] for it in own})


def block(command):
    return f"```bash\n{command}\n```\n"


@pytest.mark.parametrize(
    "folder",
    ["", "./", "{baseDir}/", "${CLAUDE_SKILL_DIR}/", "<skill-dir>/", f"{FOLDER}/", "~/.claude/skills/demo/"],
)
def test_each_spelling_of_the_folder_leads_to_the_script(tmp_path, folder):
    check(tmp_path, block(f"python {folder}scripts/report.py a «invalid-command|--fromat» csv"))


@pytest.mark.parametrize(
    "text",
    [
        block("$ python3 scripts/report.py a \\\n    «invalid-command|--loud»"),
        block("cd scripts && python report.py a --format «invalid-command|xml» | jq ."),
        block("uv run --with rich scripts/report.py a «invalid-command|b» > out.txt"),
        block("python «invalid-command|scripts/report.py» --verbose"),
        block("python -m scripts.report a «invalid-command|--loud»"),
        block("OUT=$(python scripts/report.py a «invalid-command|--loud»)"),
        "1. Run:\n\n   ```sh\n   python scripts/report.py a «invalid-command|--loud»\n   ```\n",
        "Run `python scripts/report.py «invalid-command|--loud»` 😀.",
        block("python «missing-resource|scripts/Report.py» a"),
        block("python «missing-resource|scripts/extract.py» a"),
        "See [the rules](«missing-resource|references/rules.md»#top).",
        "Read `«missing-resource|references/rules.md»` first.",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_fault_is_marked_where_it_is(tmp_path, text, ending):
    check(tmp_path, text.replace("\n", ending))


@pytest.mark.parametrize(
    "text",
    [
        block("python scripts/report.py <file> [--format csv|json] [options]"),
        block("python scripts/report.py a --form json -v  # --loud"),
        block("python scripts/report.py ..."),
        block("python scripts/report.py --help"),
        block('python scripts/report.py "$FILE" --format FORMAT'),
        block("# Wrong\npython scripts/report.py a --loud"),
        block("python your_script.py --loud\npython scripts/my_tool.py"),
        block("cd /srv/app\npython scripts/deploy.py"),
        block("pytest tests/\npython scripts/train.py"),
        block("cat > scripts/made.py <<EOF\npython scripts/report.py --loud\nEOF\npython scripts/made.py"),
        "```python\nrun('scripts/report.py --loud')\n```",
        "Run `python scripts/report.py` on it.",
        "- **Example**: `scripts/rotate.py` for rotating.\n- A `references/schema.md` file would help.",
        "Save it as `assets/logo.png`, and see <https://example.com/references/b.md>.",
        "Create a folder, and move these there:\n- Rubrics: `references/rubrics.md`",
        block("python scripts/report.py --format <…/v1> a"),
        block("photos -> rectify (report.py --verbose)"),
        "<!-- [old](references/gone.md) -->",
        "Read `references/stepN.md`, `references/YYYY-MM-DD.md` and `references/TOPIC.md`.",
        "Turn the options into `references/options.md`. Later, read `references/options.md`.",
        block("python scripts/report.py a > references/out.md") + "Read `references/out.md`.",
        "The state is in `${CLAUDE_SKILL_DIR}/state.json`.",
        "See `references/tuning.md` (planned).",
        "````\nx\n````\n```markdown\n# Report\n```sh\nls\n```\nSee [parts](parts.md).\n```",
        "See `references/rates.md` in the `tax` skill, and its `references/rules.md`.",
        "Keep SKILL.md short. " * 8 + "\n\nRead `references/finance.md`.",
        "- Bad: `references/deep/a.md`",
        block("[ -f scripts/local.py ] && python scripts/local.py"),
    ],
)
def test_placeholders_and_illustrations_are_left_alone(tmp_path, text):
    check(tmp_path, text)


def test_a_letter_stands_for_the_numbers_of_files_that_are_there(tmp_path):
    text = "Read `steps/step-k.md`, and then `«missing-resource|steps/step-3.md»`."
    check(tmp_path, text, {"steps/step-1.md": "", "steps/step-2.md": ""})


def test_an_output_folder_may_share_a_name_with_a_bundled_one(tmp_path):
    files = {"provenance/pins.json": "{}", "scripts/pin.py": "open('provenance/run.json', 'w')"}
    text = "See `provenance/options.yaml`, `provenance/run.json` and `provenance/sums.json`.\n"
    check(tmp_path, text + "```\nout/\n└── provenance/\n    └── sums.json\n```", files)


def test_files_that_are_missing_with_their_folder_are_one_fault(tmp_path):
    [found] = check(tmp_path, "Read `«missing-resource|reference/tax.md»` and `reference/rates.md`.")
    assert "`reference/rates.md`" in found.message


def test_a_refused_option_is_told_once_and_fixed_everywhere(tmp_path):
    commands = (
        "python scripts/report.py a «invalid-command|--fromat» csv\npython scripts/report.py b --fromat csv"
    )
    [found] = check(tmp_path, block(commands))
    assert [edit.span.line for edit in found.fixes[0].edits] == [found.span.line, found.span.line + 1]


@pytest.mark.parametrize(
    ("language", "code", "files"),
    [
        ("python", "from scripts.report import parser, «missing-export|parse» as p", {}),
        ("python", "from scripts.report import (\n  parser,  # a, b\n  «missing-export|main»,\n)", {}),
        ("python", "from «missing-resource|scripts.totals» import add", {}),
        ("python", "from scripts import report, «missing-export|totals»", {}),
        ("python", "import scripts.a", {"scripts/a.py": "def f«syntax-error|:»\n"}),
        ("python", "sys.path.append('scripts')\nfrom report import «missing-export|main»", {}),
        ("bash", 'python -c "from scripts.report import «missing-export|main»; main()"', {}),
        ("python", "from report import main\nfrom demo.scripts.report import main\nimport numpy", {}),
        (
            "python",
            "from scripts.a import anything",
            {"scripts/a.py": "from rich import *\nimport helpers\n"},
        ),
        ("python", "# Wrong\nfrom scripts.report import main", {}),
        (
            "js",
            "import d, { a, «missing-export|b» as c } from './scripts/a.mjs';",
            {"scripts/a.mjs": "export let a;"},
        ),
        ("js", "const a = require('«missing-resource|./scripts/b.js»');", {"scripts/a.js": ""}),
        ("js", "import './scripts/a.mjs';", {"scripts/a.mjs": "let a; let «syntax-error|a»;"}),
        ("ts", "import { a } from './src/a.js';\nimport { b } from 'scripts';", {}),
    ],
)
def test_code_that_imports_a_bundled_module(tmp_path, language, code, files):
    assert all(it.severity == "warning" for it in check(tmp_path, f"```{language}\n{code}\n```\n", files))


def test_linked_pages_are_read_and_others_are_not(tmp_path):
    pages = {
        "references/a.md": "[Back](../SKILL.md)\n"
        + block("python scripts/report.py a «invalid-command|--x»"),
        "references/unlinked.md": block("python scripts/report.py a --x"),
    }
    check(tmp_path, "See [more](references/a.md).", pages)


def test_a_script_above_the_skill_is_told_once(tmp_path):
    commands = "python «missing-resource|{baseDir}/tools/scan.py» a\npython {baseDir}/tools/scan.py b"
    [found] = check(tmp_path, block(commands), {"../../tools/scan.py": ""})
    assert "`{baseDir}/../../tools/scan.py`" in found.message
    assert [it.span.line for it in found.related] == [found.span.line + 1]


def test_the_scripts_of_another_skill_are_told_together(tmp_path):
    other = {"../other/SKILL.md": HEAD.replace("demo", "other")}
    other |= {"../other/scripts/draw.py": "", "../other/scripts/plot.py": ""}
    commands = "python «missing-resource|scripts/draw.py»\npython scripts/plot.py"
    [found] = check(tmp_path, block(commands), other)
    assert "`../other/scripts/draw.py`" in found.message and "`plot.py`" in found.message


@pytest.mark.parametrize(
    ("runner", "files"),
    [
        ("python scripts/a.py", {"scripts/a.py": "def f«syntax-error|:»\n"}),
        ("python scripts/a.py", {"scripts/a.py": "«unresolved-import|import helpers»\n"}),
        ("python scripts/a.py", {"scripts/a.py": "from report import «missing-export|parse»\n"}),
        ("python scripts/a.py", {"scripts/a.py": "«undeclared-dependency|import fitz»\n"}),
        ("pip install pymupdf\npython scripts/a.py", {"scripts/a.py": "import fitz\n"}),
        (
            "uv run scripts/a.py",
            {"scripts/a.py": '# /// script\n# dependencies = ["rich"]\n# ///\nimport rich'},
        ),
        ("python scripts/a.py", {"scripts/a.py": "try:\n    import rich\nexcept ImportError:\n    pass\n"}),
        ("python scripts/a.py", {"scripts/a.py": "import sys\nsys.path.append('..')\nimport helpers\n"}),
        ("python scripts/a.py", {"scripts/a.py": "d = {}\nprint(f'{d['a']}')\n"}),
        ("python3.9 scripts/a.py", {"scripts/a.py": "match 1:\n«syntax-error|    case 1: pass»\n"}),
        ("node scripts/a.mjs", {"scripts/a.mjs": "import «unresolved-import|'./b.mjs'»;\n"}),
        ("node scripts/a.mjs", {"scripts/a.mjs": "import «undeclared-dependency|'sharp'»;\n"}),
        ("npm install sharp\nnode scripts/a.mjs", {"scripts/a.mjs": "import 'sharp';\n"}),
        ("ls", {"scripts/never_run.py": "def f:\n"}),
        pytest.param("bash scripts/a.sh", {"scripts/a.sh": "if true\n«syntax-error|fi»\n"}, marks=posix_only),
    ],
)
def test_a_script_that_is_run_must_start(tmp_path, runner, files):
    assert all(found.severity != "error" for found in check(tmp_path, block(runner), files))


def test_no_script_is_run(tmp_path):
    mark = (tmp_path / "ran").as_posix()
    scripts = {
        "scripts/a.sh": f"echo > {mark}\n",
        "scripts/a.py": f"open({mark!r}, 'w')\n{REPORT}",
        "scripts/a.cjs": f"require('fs').writeFileSync({mark!r}, '');\n",
    }
    check(tmp_path, block("bash scripts/a.sh\npython scripts/a.py a\nnode scripts/a.cjs"), scripts)
    assert not os.path.exists(mark)


@posix_only
def test_a_linked_skill_is_told_once_where_it_lies(tmp_path):
    text = HEAD + block("python .claude/skills/link/scripts/report.py a\npython scripts/report.py a --loud")
    files = {"skills/demo/SKILL.md": text, "skills/demo/scripts/report.py": REPORT}
    write_files(tmp_path, {**files, ".claude/skills/link": {"symlink": "../../skills/demo"}})
    for arguments, path in (((), "skills/demo/SKILL.md"), ((".claude",), ".claude/skills/link/SKILL.md")):
        found = cskill("check", *arguments, "--format", "json", cwd=tmp_path).json["diagnostics"]
        assert [(it["path"], it["rule"]) for it in found] == [(path, "invalid-command")]
