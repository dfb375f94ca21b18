"""Completion, hover and symbols in descriptors and specs."""

import pytest

from tests.support.lsp_client import offsets

DESCRIPTOR = "//- skills/demo/cskill.md\n"
SPECS = """
//- skills/demo/specs/lib/text.mjs.md
# Text
## Main Functions
- shout (text) : Says it loud.
- whisper (text)
//- skills/demo/specs/index.mjs.md
"""


def completed(editor, label):
    """The cursor's line once the completion is accepted."""
    text, edit = editor.text(editor.marked.cursor_file), editor.completions()[label]["textEdit"]
    start, end = offsets(text, edit["range"])
    return (text[:start] + edit["newText"] + text[end:]).split("\n")[editor.marked.cursor[0]]


@pytest.mark.parametrize("typed", ["", "#", "##", "## ", "## Inp", "## Input F"])
def test_headings_that_are_missing_are_offered(editor, typed):
    typing = editor(f"{DESCRIPTOR}# demo\n## Description\nx\n{typed}$0")
    assert completed(typing, "Input Format") == "## Input Format"
    assert "Description" not in typing.completions()


def test_prose_gets_no_completion(editor):
    assert editor(f"{DESCRIPTOR}# demo\nSome well-$0").completions() == {}


@pytest.mark.parametrize("typed", ["-", "- ", "- my-sk"])
def test_skill_names_in_an_allow_list(editor, typed):
    typing = editor(
        f"//- skills/my-skill/cskill.md\n# x\n//- skills/plan/oskill.md\n# plan\n## Allowed-Skills\n{typed}$0"
    )
    assert completed(typing, "my-skill") == "- my-skill"
    assert "plan" not in typing.completions()


@pytest.mark.parametrize(
    ("text", "said", "unsaid"),
    [
        (
            "## INPUT$0 format\nKept ```\n```sh\n# cut\nlost\n",
            ["`input-format`", "````text\nKept ```\n```sh\n````"],
            "lost",
        ),
        ("## Input Format$0\n### Fields\nx", ["does not exist", "Required"], "reads:"),
        ("## Input Format\n```\n# a $0comment\nx\n```", ["knows nothing of code fences"], "Required"),
        ("## Notes$0\none\n## Other\ntwo\n## notes\nthree", ["one\nthree"], "two"),
        ("# My $0Shouter\n## Notes", ["`demo`", "`my-shouter-cskill`"], "does not exist"),
    ],
)
def test_hover_on_a_heading_shows_what_the_runtime_reads(editor, text, said, unsaid):
    shown = editor(DESCRIPTOR + text).hover()
    assert [part for part in said if part not in shown] == []
    assert unsaid not in shown


@pytest.mark.parametrize(
    ("typed", "label", "line"),
    [
        ("- ", "lib/text.mjs", "- lib/text.mjs"),
        ("- src/l", "src/lib/text.mjs", "- src/lib/text.mjs"),
        ("- ./specs/", "./specs/lib/text.mjs.md", "- ./specs/lib/text.mjs.md"),
        ("- lib/text.mjs - wh", "whisper", "- lib/text.mjs - whisper"),
        ("## Main", "Main Functions", "## Main Functions"),
    ],
)
def test_spec_dependencies_are_completed(editor, typed, label, line):
    assert completed(editor(f"{SPECS}## Dependencies\n{typed}$0"), label) == line


def test_other_lists_in_a_spec_get_no_completion(editor):
    assert editor(f"{SPECS}## Dependencies\n## Notes\n- $0").completions() == {}


def test_hover_on_a_dependency_shows_the_function(editor):
    assert "Says it loud." in editor(f"{SPECS}## Dependencies\n- lib/text.mjs - sh$0out : to answer").hover()


def tree(symbols):
    return [(s["name"], tree(s["children"])) if "children" in s else s["name"] for s in symbols]


def test_outlines(editor):
    client = editor(f"""{SPECS}
{DESCRIPTOR}# demo
## Input Format
### Fields
##
## Output Format
//- skills/demo/examples.toml
[[example]]
name = "shouts"
prompt = ""
result = ""
//- skills/demo/src/index.mjs
export function action() {{}}
""").client

    def outline(name):
        return tree(client.ask("documentSymbol", f"skills/demo/{name}") or [])

    assert outline("cskill.md") == [("demo", [("Input Format", ["Fields"]), "Output Format"])]
    assert outline("specs/lib/text.mjs.md") == [("Text", [("Main Functions", ["shout", "whisper"])])]
    assert outline("examples.toml") == ["shouts"]
    assert outline("src/index.mjs") == []


def test_workspace_symbols(editor):
    found = editor(f"{SPECS}//- skills/shout-loud/oskill.md\n# «Planner»\n")

    def names(query):
        return [symbol["name"] for symbol in found.client.request("workspace/symbol", {"query": query})]

    assert (names(""), names("SHOUT"), names("s-ld"), names("plan"), names("[^")) == (
        ["demo", "shout-loud"],
        ["shout-loud", "shout"],
        ["shout-loud"],
        ["shout-loud"],
        [],
    )
    (symbol,) = found.client.request("workspace/symbol", {"query": "loud"})
    assert symbol["location"]["range"] == found.marked.ranges[0][1]
