"""Staleness, its three diagnostics, and what mends them."""

import codecs
import json
import shutil

import pytest

from cskill.check.checker import Checker
from cskill.codegen import generation
from cskill.contract import RECORD
from cskill.files.snapshot import Snapshot
from cskill.settings.user import UserSettings
from cskill.skills.freshness import find_modules
from cskill.skills.model import Skill
from tests.codegen.projects import (
    GOOD,
    HELPER,
    MINE,
    NEW,
    NEW_SPEC,
    SPEC,
    TWO_MODULES,
    USES_HELPER,
    by_target,
)

RULES = ("stale-code", "edited-code", "will-be-overwritten")
SPEC_PATH, BACKUP_PATH = "specs/index.mjs.md", "specs/.backup/index.mjs.md"


def states(skill):
    return [(module.code, module.spec_changed) for module in find_modules(Snapshot(), skill)]


def diagnosed(project, runtime="any", buffers=None):
    with Checker(Snapshot(buffers), UserSettings(), runtime) as checker:
        found = [one for one in checker.check([project.skill]) if one.rule in RULES]
    assert all(one.severity != "error" for one in found)
    return sorted((one.rule, one.path[len(project.skill.folder) + 1 :].replace("\\", "/")) for one in found)


def library_has_work(project):
    modules = find_modules(Snapshot(), project.skill)
    return any(Snapshot().modified(module.spec.path) > Snapshot().modified(module.path) for module in modules)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("latin-1"),
        lambda text: text.rstrip().encode(),
    ],
    ids=["touched", "CRLF", "BOM", "UTF-16", "Latin-1", "no final newline"],
)
async def test_a_clone_saved_another_way_is_current(project, tmp_path_factory, save):
    project.write({SPEC_PATH: "Crème brûlée, in capitals.\n"})
    await project.generate(GOOD, run_examples=False)
    clone = shutil.copytree(project.folder, tmp_path_factory.mktemp("clone") / "shout")
    for name in ("src/index.mjs", RECORD, SPEC_PATH):
        (clone / name).write_bytes(save(project.read(name)))
    assert states(Skill(str(clone))) == [("generated", False)]
    (clone / RECORD).unlink()
    assert states(Skill(str(clone))) == [("unrecorded", False)]


@pytest.mark.parametrize(("backup", "stale"), [(None, False), (SPEC, False), (NEW_SPEC, True)])
def test_code_with_no_record_goes_by_the_backup(project, backup, stale):
    project.write({"src/index.mjs": MINE} | ({BACKUP_PATH: backup} if backup else {}))
    project.age("src/index.mjs", 100)
    assert states(project.skill) == [("unrecorded", stale)]
    assert diagnosed(project) == [("stale-code", SPEC_PATH)] * stale


async def test_code_that_the_library_generated_since_is_current_but_protected(project):
    await project.make_stale()
    project.write({"src/index.mjs": NEW, BACKUP_PATH: NEW_SPEC})
    assert (states(project.skill), diagnosed(project)) == ([("unrecorded", False)], [])


async def test_the_librarys_failed_attempt_leaves_the_code_stale(project):
    await project.make_stale()
    project.write({BACKUP_PATH: NEW_SPEC})
    assert states(project.skill) == [("generated", True)]


async def test_stale_code_is_reported_as_it_is_typed_and_fixed_by_generating(project):
    await project.generate(GOOD, run_examples=False)
    assert diagnosed(project, "recursive") == []
    assert diagnosed(project, buffers={project.skill.path(SPEC_PATH): NEW_SPEC}) == [
        ("stale-code", SPEC_PATH)
    ]
    project.write({SPEC_PATH: NEW_SPEC})
    project.age("src/index.mjs", 100)
    assert diagnosed(project, "recursive") == [
        ("stale-code", SPEC_PATH),
        ("will-be-overwritten", "src/index.mjs"),
    ]
    await project.generate(NEW, run_examples=False)
    assert diagnosed(project, "recursive") == []


async def test_a_new_spec_beside_generated_code_is_reported(project):
    assert diagnosed(project) == []
    await project.generate(GOOD, run_examples=False)
    project.write({"specs/loud.mjs.md": "New.\n"})
    assert diagnosed(project) == [("stale-code", "specs/loud.mjs.md")]


async def test_edited_code_is_left_alone_and_can_be_accepted(project):
    await project.generate(GOOD, run_examples=False)
    project.write({"src/index.mjs": MINE})
    assert diagnosed(project) == [("edited-code", "src/index.mjs")]
    assert ((await project.generate(NEW)).ok, project.requests) == (True, [])
    project.write({SPEC_PATH: NEW_SPEC})
    assert "Accepted src/index.mjs" in project.command("--accept").stdout
    assert (project.read(), project.read(BACKUP_PATH), diagnosed(project, "recursive")) == (
        MINE,
        NEW_SPEC,
        [],
    )


async def test_a_touched_spec_endangers_code_on_the_recursive_runtime_only(project):
    project.write({"src/index.mjs": MINE})
    project.age("src/index.mjs", 100)
    before = project.state()
    assert diagnosed(project, "main") == diagnosed(project, "any") == []
    assert diagnosed(project, "recursive") == [("will-be-overwritten", "src/index.mjs")]
    assert generation.report_stale(project.skill, user=UserSettings()).ok and library_has_work(project)
    assert (await project.generate()).ok
    assert (diagnosed(project, "recursive"), project.state()) == ([], before)


async def test_the_library_sees_nothing_to_do_even_with_a_spec_from_the_future(project):
    project.age(SPEC_PATH, -3600)
    await project.generate(GOOD, run_examples=False)
    assert not library_has_work(project)


async def test_the_backup_mirrors_the_specs_but_notes_are_not_generated(project):
    notes = {"specs/README.md": "Read me.\n", "specs/design/DS01.md": "Why.\n", "specs/index.md": "Index.\n"}
    project.write({**notes, "specs/.backup/gone.mjs.md": "Deleted since.\n"})
    outcome = await project.generate(GOOD, run_examples=False)
    assert (outcome.written, len(project.requests), diagnosed(project, "recursive")) == (
        ["src/index.mjs"],
        1,
        [],
    )
    files = {name.removeprefix("skills/shout/"): data for name, data in project.state()[0].items()}
    backups = {
        name.replace(".backup/", ""): data.decode() for name, data in files.items() if ".backup" in name
    }
    assert backups == {**notes, SPEC_PATH: SPEC, "specs/gone.mjs.md": "Deleted since.\n"}


async def test_generating_one_module_leaves_another_stale(project):
    project.write({**TWO_MODULES, BACKUP_PATH: SPEC, "src/index.mjs": USES_HELPER})
    outcome = await project.generate(by_target({"src/loud.mjs": HELPER}), targets=["src/loud.mjs"])
    assert outcome.written == ["src/loud.mjs"]
    assert states(project.skill) == [("unrecorded", True), ("generated", False)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps({"version": 2, "modules": {}}), "newer format"),
        ('{\n<<<<<<< ours\n"version": 1\n=======\n>>>>>>> theirs\n}', "merge conflict"),
        ("[]", "is damaged"),
        (json.dumps({"version": 1, "modules": {"src/index.mjs": 3}}), "is damaged"),
    ],
)
async def test_a_record_that_cannot_be_used_is_named_and_kept(project, text, cause):
    project.write({RECORD: text})
    assert cause in (await project.generate(GOOD)).error
    assert (project.read(RECORD), diagnosed(project)) == (text, [("stale-code", RECORD)])
