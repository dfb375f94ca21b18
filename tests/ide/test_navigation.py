"""Definition, references and rename."""

import pytest

from tests.support.lsp_client import FULL_CAPABILITIES, Client, ResponseError, apply_edit
from tests.support.markers import parse_markers
from tests.support.workspaces import write_files

MENTIONS = """
//- skills/a/src/index.mjs
export const action = ({ mainAgent }) => mainAgent.executeSkill('«shout»', 'shout');
//- skills/b/src/index.py
def action(args):
    return args["recursiveAgent"].executePrompt("😀", {"skillName": "«Shout»"})
//- skills/plan/oskill.md
# plan
## Allowed Skills
- a
- `«shout-cskill»`
"""
SHOUT = """
//- skills/shout/cskill.md
# «shout»
## Input Format
Text to shout.
//- skills/shout/src/index.mjs
export const action = () => 'shout';
"""


@pytest.mark.parametrize("name", ["shout»',", "Shout»", "shout-cskill»"])
def test_from_a_name_to_its_skill(editor, name):
    found = editor(SHOUT + MENTIONS.replace(name, "$0" + name))
    assert found.places("definition") == found.marked.ranges[:1]


@pytest.mark.parametrize(
    "text",
    [
        "//- skills/d/specs/index.mjs.md\nShou$0ts.\n//- skills/d/src/index.mjs\n«»const a = 1;",
        "//- skills/d/specs/x.mjs.md\n## Main Functions\n- sh$0out\n"
        "//- skills/d/src/x.mjs\n\nfunction «shout»() {}",
        "//- skills/d/specs/x.mjs.md\n## Main Functions\n- «shout»\n"
        "//- skills/d/src/x.mjs\n\nfunction sh$0out() {}",
        "//- skills/d/specs/index.mjs.md\n«»x\n"
        "//- skills/d/src/index.mjs\n\nexport async function act$0ion() {}",
        "//- skills/d/specs/index.mjs.md\n«»x\n//- skills/d/src/index.mjs\n$0import 'node:fs';",
        "//- skills/d/specs/index.py.md\n«»x\n//- skills/d/src/index.py\n\ndef act$0ion(args): pass",
        "//- skills/d/specs/a.mjs.md\n## Dependencies\n- b.m$0js - f : why\n//- skills/d/specs/b.mjs.md\n«»x",
        "//- skills/d/specs/a.mjs.md\n## Dependencies\n- b.mjs - $0f : why\n"
        "//- skills/d/specs/b.mjs.md\n## Main Functions\n- «f» (a)",
        "//- skills/d/cskill.md\n# $0d\n//- skills/d/src/index.mjs\nexport function «action»() {}",
        "//- skills/d/specs/index.mjs.md\nNot gen$0erated yet.",
        "//- skills/d/specs/index.mjs.md\nx\n"
        "//- skills/d/src/index.mjs\nconst a = 1;\nexport const action = () => $0a;",
    ],
)
def test_between_spec_and_code(editor, text):
    found = editor(text)
    assert found.places("definition") == found.marked.ranges


@pytest.mark.parametrize("place", ["# «", "executeSkill('«"])
def test_references(editor, place):
    found = editor((SHOUT + MENTIONS).replace(place, place + "$0"))
    assert found.places("references", context={"includeDeclaration": True}) == found.marked.ranges
    assert found.places("references", context={"includeDeclaration": False}) == found.marked.ranges[1:]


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
        //- .gitignore
        skills/shout/out
    """)
    apply_edit(renaming.at_cursor("rename", newName="yell"))
    counts = [
        renaming.text(name).count("yell") for name in ("late.mjs", "skills/a/examples.toml", "package.json")
    ]
    assert counts == [4, 1, 1]
    assert renaming.client.message("`shout` was left in .gitignore:1, late.mjs:4.")


def test_rename_reaches_callers_outside_the_workspace(tmp_path):
    write_files(tmp_path, parse_markers(SHOUT + MENTIONS).files)
    client = Client(tmp_path.resolve() / "skills/shout").initialize(FULL_CAPABILITIES)
    try:
        client.open("cskill.md")
        apply_edit(client.ask("rename", "cskill.md", (0, 3), newName="yell"))
    finally:
        client.stop()
    assert "executeSkill('yell'" in (tmp_path / "skills/a/src/index.mjs").read_text()
