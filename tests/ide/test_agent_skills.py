"""Editor features in a `SKILL.md` skill."""

import subprocess
import sys

import pytest

from tests.support.lsp_client import ResponseError, apply_edit

SCRIPT = """//- skills/demo/scripts/report.py
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--format", choices=["csv", "json"], help="How to **write** it")
parser.add_argument("--verbose", action="store_true")
print(parser.parse_args().format)
"""
HEAD = "//- skills/demo/SKILL.md\n---\nname: demo\ndescription: Sorts #1.\n---\n"
USES = """See [more](references/more.md), and `--format`.
```sh
python {baseDir}/scripts/report.py --format csv
python -m scripts.report --form=json
```
//- skills/demo/references/more.md
Run `python scripts/report.py --format json`, from [it](../scripts/report.py). The file report.py is short.
"""
SKILL = SCRIPT + HEAD + USES


def block(command):
    return f"{SCRIPT}{HEAD}```sh\n{command}\n```\n"


def rename(found, name):
    apply_edit(found.at_cursor("rename", newName=name))


@pytest.mark.parametrize(
    "text",
    [
        block("python scripts/rep$0ort.py").replace("import", "«»import"),
        block("python scripts/report.py --fo$0rm csv").replace('"--format"', '"«--format»"'),
    ],
)
def test_from_a_command_to_its_declaration(editor, text):
    found = editor(text)
    assert found.places("definition") == found.marked.ranges


@pytest.mark.parametrize("start", ['"--for$0mat"', "`--for$0mat`"])
def test_references_to_an_option(editor, start):
    found = editor(SKILL.replace(start.replace("$0", ""), start))
    places = found.places("references", context={"includeDeclaration": False})
    assert sorted((name.rpartition("/")[2], at["start"]["line"]) for name, at in places) == [
        *(("SKILL.md", line) for line in (4, 6, 7)),
        ("more.md", 0),
    ]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python scripts/report.py --$0", ["-h", "--help", "--format", "--verbose"]),
        ("python scripts/report.py \\\n  --v$0", ["-h", "--help", "--format", "--verbose"]),
        ("python scripts/report.py --format $0", ["csv", "json"]),
        ("python scripts/report.py --format=j$0", ["csv", "json"]),
        ("python scripts/$0", ["scripts/report.py"]),
        ("python {baseDir}/$0", ["scripts/report.py"]),
        ("python scripts/report.py | grep --$0", []),
        ("python scripts/report.py\nls --$0", []),
    ],
)
def test_completion(editor, command, expected):
    assert list(editor(block(command)).completions()) == expected


def test_hover_gives_an_options_help_as_text(editor):
    hover = editor(block("python scripts/report.py --for$0mat csv")).hover()
    assert hover == "```text\n--format {csv,json}\nHow to **write** it\n```"


def test_hover_on_the_front_matter_gives_each_hosts_reading(editor):
    hover = editor(HEAD.replace("Sorts", "So$0rts")).hover()
    assert all(f"**{host}** calls it `demo`:\n```text\nSorts\n" in hover for host in ("Codex", "Claude Code"))


def test_markdown_outside_a_skill_gets_nothing(editor):
    found = editor(SKILL + "//- README.md\n`python skills/demo/scripts/report.py --for$0mat csv`\n")
    assert (found.hover(), found.completions(), found.places("definition")) == (None, {}, [])


def test_renaming_a_script_changes_the_text(editor):
    found = editor(SKILL.replace("}/scripts/report", "}/scripts/rep$0ort"))
    before = {name: found.text(f"skills/demo/{name}") for name in ("SKILL.md", "references/more.md")}
    rename(found, "tally")
    assert "argparse" in found.text("skills/demo/scripts/tally.py")
    for name, text in before.items():
        assert found.text(f"skills/demo/{name}") == text.replace("report", "tally")


def test_a_move_by_the_editor_changes_the_text(editor):
    found = editor(SKILL)
    before, ends = found.text("skills/demo/references/more.md"), ("skills/demo/scripts", "skills/demo/bin")
    moved = dict(zip(("oldUri", "newUri"), map(found.client.uri, ends), strict=True))
    apply_edit(found.client.request("workspace/willRenameFiles", {"files": [moved]}))
    assert found.text("skills/demo/references/more.md") == before.replace("scripts/", "bin/")
    assert "{baseDir}/bin/report.py --format csv\npython -m bin.report" in found.text("skills/demo/SKILL.md")


def test_a_move_keeps_a_path_from_the_plugins_top_and_an_import(editor):
    uses = "`${CLAUDE_PLUGIN_ROOT}/skills/demo/scripts/report.py`\n```python\nimport scripts.report\n```\n"
    found = editor(f'//- .claude-plugin/plugin.json\n{{"name": "tools"}}\n{SCRIPT}{HEAD}{uses}')
    ends = map(found.client.uri, ("skills/demo/scripts", "skills/demo/bin"))
    moved = dict(zip(("oldUri", "newUri"), ends, strict=True))
    apply_edit(found.client.request("workspace/willRenameFiles", {"files": [moved]}))
    assert uses.replace("scripts", "bin") in found.text("skills/demo/SKILL.md")


def test_a_renamed_option_still_works(editor):
    found = editor(SKILL.replace("--format csv", "--for$0mat csv"))
    rename(found, "--out-kind")
    assert "--form" not in found.text("skills/demo/SKILL.md") + found.text("skills/demo/references/more.md")
    command = [sys.executable, found.root / "skills/demo/scripts/report.py", "--out-kind", "csv"]
    assert subprocess.check_output(command).strip() == b"csv"


def test_a_renamed_option_of_node_still_works(editor):
    script = """//- skills/demo/a.mjs
import { parseArgs } from 'node:util';
const { values } = parseArgs({ options: { out: { type: 'string' } } });
console.log(values.out);
"""
    found = editor(script + HEAD + "`node a.mjs --o$0ut x`\n")
    rename(found, "out-file")
    assert subprocess.check_output(["node", found.root / "skills/demo/a.mjs", "--out-file", "x"]) == b"x\n"


@pytest.mark.parametrize(
    ("cursor", "name", "refusal"),
    [
        ("--for$0mat csv", "--verbose", "already has"),
        ("--for$0mat csv", "a b", "cannot be the name"),
        ("rep$0ort.py --format csv", "../a.py", "no folder"),
    ],
)
def test_a_bad_name_is_refused(editor, cursor, name, refusal):
    with pytest.raises(ResponseError, match=refusal):
        rename(editor(SKILL.replace(cursor.replace("$0", ""), cursor)), name)


def test_a_byte_order_mark_that_the_editor_hides_is_told_and_removed(editor):
    found, name = editor("//- README.md\n"), ".agents/skills/demo/SKILL.md"
    text = "---\nname: demo\ndescription: Sorts.\n---\n"
    (found.root / name).parent.mkdir(parents=True)
    (found.root / name).write_bytes(text.encode("utf-8-sig"))
    found.client.open(name, text)
    [action] = found.client.actions(name).values()
    found.client.invoke(action)
    assert found.text(name) == text and not found.client.actions(name, only=["quickfix"])
    found.client.close(name)


def test_the_server_gives_and_installs_the_guide(editor):
    found = editor("//- README.md\n")
    assert found.client.execute("cskill.guide")["text"].startswith("# Writing Code Skills")
    assert [file["status"] for file in found.client.execute("cskill.guide", install=True)["files"]] == [
        "written"
    ] * 2
