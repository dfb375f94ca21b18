"""Renaming a skill, from its name or by moving its folder."""

import pytest

from tests.ide.test_navigation import MENTIONS, SHOUT
from tests.support.lsp_client import FULL_CAPABILITIES, Client, ResponseError, apply_edit
from tests.support.markers import parse_markers
from tests.support.systems import posix_only
from tests.support.workspaces import read_tree, write_files


@pytest.mark.parametrize("place", ["# «", "- `«"])
def test_rename_changes_the_folder_and_every_reference(editor, place):
    importer = """
//- skills/c/src/index.mjs
export { action } from '../../shout/src/index.mjs';
export const unrelated = './shout/x';
"""
    renaming = editor((SHOUT + MENTIONS + importer).replace(place, place + "$0"))
    before = renaming.client.settled_rules()
    assert renaming.at_cursor("prepareRename")["placeholder"] == "shout"
    edit = renaming.at_cursor("rename", newName="yell")
    renaming.client.close(renaming.marked.cursor_file)
    apply_edit(edit)
    assert renaming.text("skills/yell/cskill.md") == "# yell\n## Input Format\nText to shout.\n"
    assert "executeSkill('yell', 'shout')" in renaming.text("skills/a/src/index.mjs")
    assert '"😀", {"skillName": "yell"}' in renaming.text("skills/b/src/index.py")
    assert "- a\n- `yell-cskill`\n" in renaming.text("skills/plan/oskill.md")
    assert "'../../yell/src/index.mjs';\nexport const unrelated = './shout/x'" in renaming.text(
        "skills/c/src/index.mjs"
    )
    assert sorted(renaming.client.skills()) == ["a", "b", "c", "plan", "yell"]
    assert renaming.client.settled_rules() == before


@pytest.mark.parametrize("literal", ["r'shout'", '"""shout"""', """'sh' "out" """])
def test_rename_breaks_no_python_string(editor, literal):
    code = f"def action(args): return args['mainAgent'].executeSkill({literal}, '')"
    renaming = editor(SHOUT.replace("«shout»", "$0shout") + f"//- skills/b/src/index.py\n{code}")
    apply_edit(renaming.at_cursor("rename", newName="yell"))
    assert renaming.text("skills/b/src/index.py") == code.replace("shout", "yell")


def test_a_title_of_the_authors_own_stays(editor):
    renaming = editor(
        SHOUT.replace("«shout»", "Loud Voice") + MENTIONS.replace("'«shout»'", "'$0loud-voice'")
    )
    apply_edit(renaming.at_cursor("rename", newName="yell"))
    assert renaming.text("skills/yell/cskill.md").startswith("# Loud Voice\n")
    assert "executeSkill('yell'" in renaming.text("skills/a/src/index.mjs")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("a", "already"),
        ("PLAN", "already"),
        ("../out", "not a name"),
        ("it's", "not a name"),
        ("", "not a name"),
        ("bash", "built-in"),
    ],
)
def test_a_rename_that_would_break_something_is_refused(editor, name, reason):
    with pytest.raises(ResponseError, match=reason):
        editor(SHOUT.replace("«", "$0«") + MENTIONS).at_cursor("rename", newName=name)


def test_variables_are_not_ours_to_rename(editor):
    code = editor(SHOUT.replace("const action", "const act$0ion"))
    assert (code.at_cursor("prepareRename"), code.at_cursor("rename", newName="x")) == (None, None)


def test_rename_reaches_shared_helpers_but_not_another_applications_skill(editor):
    renaming = editor("""
        //- one/skills/shout/cskill.md
        # $0shout
        //- one/skills/a/src/index.mjs
        export { action } from '../../../lib.mjs';
        //- one/lib.mjs
        export const action = ({ mainAgent: m }) => m.getSkillRecord("shout") && m.executeSkill('shout');
        //- two/skills/shout/cskill.md
        # shout
        //- two/skills/plan/oskill.md
        ## Allowed Skills
        - shout
    """)
    apply_edit(renaming.at_cursor("rename", newName="yell"))
    assert """getSkillRecord("yell") && m.executeSkill('yell')""" in renaming.text("one/lib.mjs")
    assert "- shout" in renaming.text("two/skills/plan/oskill.md")


def test_rename_reaches_late_code_constants_and_settings_and_names_what_it_left(editor):
    renaming = editor("""
        //- skills/shout/cskill.md
        # $0shout
        //- skills/a/src/index.mjs
        export const action = async (args) => (await import('../../../late.mjs')).run(args);
        //- late.mjs
        import './skills/shout/src/index.mjs';
        const NAME = 'shout', options = { skillName: 'shout' };
        export const run = ({ mainAgent: m }) => m.enableSkills(['a', 'shout']) && m.executeSkill(NAME);
        export const unclear = (loud) => (loud ? 'shout' : 'a');
        //- skills/a/examples.toml
        example = [{ name = "n", prompt = "", result = "", attachments = ["../shout/cskill.md"] }]
        //- package.json
        {"imports": {"#s": "./skills/shout/src/index.mjs"}}
        //- .git/HEAD
        //- .gitignore
        skills/shout/out
    """)
    apply_edit(renaming.at_cursor("rename", newName="yell"))
    counts = [
        renaming.text(name).count("yell") for name in ("late.mjs", "skills/a/examples.toml", "package.json")
    ]
    assert counts == [4, 1, 1]
    assert renaming.text(".gitignore").split() == ["skills/shout/out", "/skills/yell/out"]
    assert renaming.client.message("`shout` was left in late.mjs:4.")


def test_rename_reaches_callers_outside_the_workspace(tmp_path):
    write_files(tmp_path, parse_markers(SHOUT + MENTIONS).files)
    client = Client(tmp_path.resolve() / "skills/shout").initialize(FULL_CAPABILITIES)
    try:
        client.open("cskill.md")
        apply_edit(client.ask("rename", "cskill.md", (0, 3), newName="yell"))
    finally:
        client.stop()
    assert "executeSkill('yell'" in (tmp_path / "skills/a/src/index.mjs").read_text()


ORDERS = r"""
//- skills/«close-order»/cskill.md
# «close-order»
## Input Format
Text.
//- skills/«close-order»/src/index.mjs
export const action = () => 1;
//- skills/«close-order»/specs/index.mjs.md
Read `../../close-order/cskill.md`.
//- skills/desk/oskill.md
# desk
## Instructions
Call `«close-order»` last, as in `«close-order» 17`. Only «close-order» closes, unlike close-orders.
## Allowed Skills
- «close-order»
//- skills/desk/examples.toml
[[example]]
name = "close-order"
prompt = "close-order"
calls = ["«close-order»", { skill = '«close-order»', error = "close-order" }]
replies = [
  { call = "«close-order»", prompt = "close-order" },
  "@a «close-order» \"close-order\"\n@b «close-order» $a",
  '{"tool": "«close-order»", "prompt": "1"}',
]
files_after = { "skills/«close-order»/cskill.md" = true }

[[example.then]]
skill = "«close-order»"
prompt = ""

[[example.then.calls]]
skill = "«close-order»"
//- skills/examples.toml
example = [{ name = "n", prompt = "", calls = ["«close-order»"] }]
//- notes/try.cskill-prompts
{"version": 2, "skill": "skills/«close-order»", "cells": []}
"""
PDF = """
//- skills/«pdf»/SKILL.md
---
name: "«pdf»"
Name: «pdf»
description: Reads a pdf.
---
# «pdf»
Run `python ~/.claude/skills/«pdf»/scripts/a.py pdf/in.pdf`, or see https://example.com/skills/pdf.
//- skills/«pdf»/scripts/a.py
print("pdf")
//- skills/report/SKILL.md
---
name: report
description: Writes reports.
---
See [it](../«pdf»/SKILL.md) and `${CLAUDE_PLUGIN_ROOT}/skills/«pdf»/scripts/a.py`. Write to `./pdf`.
//- .claude-plugin/marketplace.json
{"name": "m", "plugins": [{"name": "p", "source": "./skills", "strict": false, "skills": ["./«pdf»"]}]}
//- README.md
[Reader](skills/«pdf»), typed as /pdf in a chat.
//- other/skills/pdf/SKILL.md
//- other/README.md
[Not that one](skills/pdf)
//- CHANGELOG.md
Added skills/pdf.
"""


def named(text, old, new):
    return text.replace(f"«{old}»", new)


def assert_tree(renaming, text):
    expected = {name: content.encode() for name, content in parse_markers(text).files.items()}
    found = read_tree(renaming.root)
    assert {name: found[name] for name in found if name != "cskill.toml"} == expected


def move_in_explorer(renaming, old, new):
    moved = {"oldUri": renaming.client.uri(old), "newUri": renaming.client.uri(new)}
    edit = renaming.client.request("workspace/willRenameFiles", {"files": [moved]})
    apply_edit(edit or {})
    (renaming.root / old).rename(renaming.root / new)


@pytest.mark.parametrize("place", ["# close", "Call `", 'calls = ["', '{ call = "', "@b "])
def test_rename_reaches_examples_instructions_and_saved_prompts_and_starts_there(editor, place):
    renaming = editor(named(ORDERS, "close-order", "close-order").replace(place, place + "$0", 1))
    apply_edit(renaming.at_cursor("rename", newName="shut"))
    assert_tree(renaming, named(ORDERS, "close-order", "shut"))


def test_a_plain_word_in_instructions_is_renamed_only_where_it_means_the_skill(editor):
    desk = "//- skills/{}/oskill.md\n# x\n## Instructions\n"
    desk += 'Never shout, nor "{}". Set `{}`.\n## Allowed Skills\n- {}\n'
    text = SHOUT.replace("«shout»", "$0{0}").replace("skills/shout", "skills/{0}")
    text += desk.format("near", "{0}", "{0}", "{0}") + desk.format("far", "shout", "shout", "near")
    renaming = editor(text.format("shout"))
    apply_edit(renaming.at_cursor("rename", newName="yell"))
    assert_tree(renaming, text.format("yell"))


def test_a_name_in_an_example_leads_to_its_skill(editor):
    at_name = editor(named(ORDERS, "close-order", "close-order").replace('calls = ["', 'calls = ["$0', 1))
    assert [path for path, _ in at_name.places("definition")] == ["skills/close-order/cskill.md"]
    assert "cskill in" in at_name.hover()


@pytest.mark.parametrize(("text", "old"), [(ORDERS, "close-order"), (PDF, "pdf")])
def test_renaming_the_folder_changes_the_same(editor, text, old):
    renaming = editor(named(text, old, old))
    move_in_explorer(renaming, f"skills/{old}", "skills/new")
    assert_tree(renaming, named(text, old, "new"))


def test_a_folders_unusable_name_is_written_nowhere(editor):
    renaming = editor(named(ORDERS, "close-order", "close-order"))
    move_in_explorer(renaming, "skills/close-order", "skills/it's mine")
    assert "- close-order" in renaming.text("skills/desk/oskill.md")
    assert renaming.client.message("What names `close-order` was left as it is.")


def test_a_skill_md_is_renamed_with_each_path_that_leads_to_it(editor):
    renaming = editor(named(PDF, "pdf", "pdf").replace('name: "', 'name: "$0'))
    assert renaming.at_cursor("prepareRename")["placeholder"] == "pdf"
    with pytest.raises(ResponseError, match="such as `read-pdf`"):
        renaming.at_cursor("rename", newName="Read_PDF")
    apply_edit(renaming.at_cursor("rename", newName="reader"))
    assert_tree(renaming, named(PDF, "pdf", "reader"))
    assert renaming.client.message("`pdf` was left in README.md:1")


@posix_only
def test_a_skill_that_a_link_leads_to_keeps_its_name(editor, tmp_path):
    (tmp_path / ".claude/skills").mkdir(parents=True)
    (tmp_path / ".claude/skills/pdf").symlink_to("../../skills/pdf")
    renaming = editor(named(PDF, "pdf", "pdf").replace('name: "', 'name: "$0'))
    with pytest.raises(ResponseError, match=r"\.claude/skills/pdf would lead nowhere"):
        renaming.at_cursor("rename", newName="reader")
    move_in_explorer(renaming, "skills/pdf", "skills/reader")
    assert renaming.client.message("Link .claude/skills/pdf to the new folder.")
