"""Definition and references."""

import pytest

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
