"""The model is told the fields, and the descriptor learns of those that the new code reads."""

import json

import pytest

from tests.support.command import cskill

DESCRIBED = (
    "# shout\n\n## Input Format\nA JSON object:\n- `text` (string, required)\n- `tone` (`dry` | `warm`)\n"
)
END = "\n## Output Format\nText.\n"


def code(result):
    return (
        f"export function action({{ promptText }}) {{\n  const p = JSON.parse(promptText);\n"
        f"  return {result};\n}}\n"
    )


@pytest.fixture
def described(project):
    spec = "Repeats `text` in its `tone`, `times` times.\n"
    project.write({"cskill.md": DESCRIBED + END, "specs/index.mjs.md": spec, "examples.toml": ""})
    return project


WITH_TIMES = code("`${p.text} ${p.tone}`.repeat(p.times ?? 1) + p.end.trim()")


async def test_the_model_is_told_the_fields(described):
    await described.generate(code("[p.text, p.tone].join()"))
    assert "\\n- text (string; required)\\n- tone (one of" in json.dumps(described.requests[0].body)
    assert described.read("cskill.md") == DESCRIBED + END


def test_new_fields_reach_the_descriptor_in_the_same_change(described):
    before = described.state()
    shown = described.command("--diff", replies=[WITH_TIMES])
    assert "+- `times` (optional)\n+- `end` (required)\n" in shown.stdout
    assert described.state() == before

    written = described.command().stdout
    assert "Wrote cskill.md, src/index.mjs." in written
    assert "input-format-drift" not in written
    assert described.read("cskill.md") == f"{DESCRIBED}- `times` (optional)\n- `end` (required)\n{END}"

    cskill("undo", cwd=described.root)
    assert described.state() == before


async def test_a_field_that_the_spec_renames_is_renamed(described):
    described.write({"specs/index.mjs.md": "Repeats `words` in their `tone`.\n"})
    await described.generate(code("`${p.words} ${p.tone}`"))
    assert described.read("cskill.md") == DESCRIBED.replace("`text`", "`words`") + END


async def test_a_field_that_replaces_an_unlike_one_is_added_beside_it(described):
    described.write({"specs/index.mjs.md": "Cuts `text` to `size.most` letters, whatever the mood.\n"})
    outcome = await described.generate(code("`${p.text}`.slice(0, p.size?.most ?? 9)"))
    added = "- `size` (optional)\n\nThe JSON also has:\n- `size.most` (optional)\n"
    assert described.read("cskill.md") == DESCRIBED + added + END
    assert "offers `tone`, but the code never reads it" in outcome.notes[0]


async def test_a_new_value_joins_its_list(described):
    described.write({"specs/index.mjs.md": "Says `text` in a dry, warm or loud `tone`.\n"})
    await described.generate(code("({ dry: () => 1, warm: () => 2, loud: () => 3 })[p.tone](p.text)"))
    assert described.read("cskill.md") == DESCRIBED.replace("`warm`", "`warm` | `loud`") + END


async def test_a_name_that_the_model_mistook_is_reported_and_not_followed(described):
    outcome = await described.generate(code("`${p.words} ${p.tone}`"))
    assert described.read("cskill.md") == DESCRIBED + END
    assert (
        "cskill.md:5: Input Format offers `text`, but the code never reads it. It reads `words`."
        in outcome.notes[0]
    )


async def test_aliases_and_old_extras_stay_out_of_the_descriptor(described):
    described.write({"src/index.mjs": code("p.debug ? 1 : 0")})
    await described.generate(code("p.debug ? p.tone : (p.text ?? p.message)"), force=True)
    assert described.read("cskill.md") == DESCRIBED + END


@pytest.mark.parametrize("is_saved", [True, False])
async def test_a_descriptor_that_is_being_edited_is_left_alone(described, is_saved):
    mine = f"{DESCRIBED}Mine.\n" if is_saved else DESCRIBED + END

    def reply(_):
        described.write({"cskill.md": mine})
        return WITH_TIMES

    unsaved = [] if is_saved else [described.skill.descriptor_path]
    outcome = await described.generate(reply, unsaved=lambda: unsaved)
    assert (outcome.written, described.read("cskill.md")) == (["src/index.mjs"], mine)
    assert outcome.notes == ["Input Format still lacks `times`, `end`, as cskill.md is being edited."]
