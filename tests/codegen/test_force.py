"""What `--accept` and `--force` may, and may not, expose to replacement."""

import re
from pathlib import Path

import pytest

from tests.codegen.projects import GOOD, MINE, NEW, NEW_SPEC, SPEC
from tests.support.workspaces import skill_files, write_files


@pytest.mark.parametrize("was_generated", [True, False])
async def test_accepted_work_stays_protected_until_it_is_replaced_by_force(project, was_generated):
    if was_generated:
        await project.generate(GOOD, run_examples=False)
    project.write({"src/index.mjs": MINE})
    for spec in (NEW_SPEC, SPEC):
        assert project.command("--accept").code == 0
        project.write({"specs/index.mjs.md": spec})
        refused = await project.generate(NEW)
        assert ([file.reason for file in refused.protected], project.read()) == (["accepted"], MINE)
    forced = await project.generate(NEW, force=True)
    assert "replaced earlier work in src/index.mjs" in forced.notes[0]
    project.write({"specs/index.mjs.md": NEW_SPEC})
    assert ((await project.generate(GOOD)).ok, project.read()) == (True, GOOD)


async def test_accepting_a_changed_spec_does_not_protect_generated_code(project):
    await project.make_stale()
    assert project.command("--accept").code == 0
    project.write({"specs/index.mjs.md": SPEC})
    assert ((await project.generate(NEW)).ok, project.read()) == (True, NEW)


@pytest.mark.parametrize(("names", "other_code"), [([], MINE), (["skills"], MINE), (["shout", "other"], NEW)])
async def test_force_spares_an_up_to_date_skill_unless_it_is_named(project, names, other_code):
    await project.make_stale()
    project.write({"src/index.mjs": MINE})
    write_files(project.root, skill_files("other", MINE, {"specs/index.mjs.md": SPEC}))
    assert project.command("--force", *names, replies=[NEW, NEW]).code == 0
    assert (project.read(), project.read("../other/src/index.mjs")) == (NEW, other_code)


def copy_named_in(text):
    return Path(re.search(r"A copy is in (.*)\.$", text, re.MULTILINE)[1]).read_text()


def test_replaced_work_outlasts_the_undo_data(project):
    project.write({"src/index.mjs": MINE})
    first = project.command("--force", replies=[GOOD])
    assert "A copy" not in project.command("--force", replies=[NEW]).stdout
    assert copy_named_in(first.stdout) == MINE


async def test_a_forced_undo_keeps_a_copy_of_the_edits(project):
    assert (await project.generate(GOOD)).ok
    project.write({"src/index.mjs": MINE})
    assert copy_named_in(project.command("--undo", "--force").stdout) == MINE
    assert not (project.folder / "src/index.mjs").exists()
