"""Nothing is lost: not to force, a race, a kill or a full disk."""

import asyncio
import os
import signal
import subprocess

import pytest

from cskill.changes.consent import Consent
from cskill.codegen import generation
from cskill.settings.user import UserSettings
from tests.codegen.projects import GOOD, HELPER, MINE, NEW, SPEC, TWO_MODULES, USES_HELPER, by_target
from tests.support.command import CSKILL, KILL, signalled_at_rename
from tests.support.model_server import HANG, ModelServer
from tests.support.systems import posix_only
from tests.support.workspaces import skill_files, write_files

BOTH = {"src/index.mjs": USES_HELPER, "src/loud.mjs": HELPER}
RENAMES = 7
"""The journal, two modules, the record, two backups, and the journal again."""


def generate_with_signal(project, rename, number, *arguments):
    with ModelServer(by_target(BOTH)) as server:
        command = ["generate", *(arguments or ["--no-examples"])]
        return signalled_at_rename(rename, number, *command, cwd=project.root, env=server.env())


def undo(project, force=False):
    return generation.undo_generation(project.skill, user=UserSettings(), consent=Consent(force))


@pytest.mark.parametrize("rename", range(2, RENAMES + 1))
async def test_a_killed_write_is_rolled_back(project, rename):
    await project.make_stale()
    project.write(TWO_MODULES)
    before = project.state()
    assert generate_with_signal(project, rename, KILL) == -KILL
    assert project.state() != before
    assert "unfinished" in generation.report_stale(project.skill, user=UserSettings()).error
    # Either command recovers, even one that then fails for want of a model.
    done = project.command("--undo") if rename % 2 else project.command()
    assert done.code == (0 if rename % 2 else 2)
    assert project.state() == before


async def test_recovery_keeps_what_was_edited_after_the_kill(project):
    project.write(TWO_MODULES)
    generate_with_signal(project, RENAMES, KILL)
    project.write({"src/index.mjs": MINE})
    outcome = await undo(project)
    assert (outcome.restored, project.read()) == (["src/loud.mjs"], MINE)
    assert "Kept src/index.mjs, which has changed since." in outcome.notes


async def test_a_killed_undo_is_finished_by_the_next(project):
    await project.make_stale()
    before = project.state()
    await project.generate(NEW, run_examples=False)
    assert generate_with_signal(project, 3, KILL, "--undo") == -KILL
    assert (project.command("--undo").code, project.state()) == (0, before)


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_waits_for_the_write(project, name):
    project.write(TWO_MODULES)
    generate_with_signal(project, 3, getattr(signal, name))
    assert {target: project.read(target) for target in BOTH} == BOTH
    assert project.command("--check").code == 0


@posix_only
def test_an_interrupt_while_the_model_works_changes_nothing(project):
    before = project.state()
    with ModelServer(HANG) as server:
        env = {**os.environ, **server.env()}
        with subprocess.Popen(
            [*CSKILL, "generate"], cwd=project.root, env=env, stderr=subprocess.PIPE
        ) as child:
            assert server.asked.wait(120)
            child.send_signal(signal.SIGINT)
            _, errors = child.communicate(timeout=120)
    assert (child.returncode, project.state()) == (130, before)
    assert b"Interrupted" in errors and b"Traceback" not in errors


@posix_only
def test_a_full_disk_leaves_the_old_state(project):
    import resource

    project.write(TWO_MODULES)
    before = project.state()
    with ModelServer(by_target({**BOTH, "src/index.mjs": USES_HELPER + "// Padding.\n" * 2000})) as server:
        done = subprocess.run(
            [*CSKILL, "generate", "--no-examples"],
            cwd=project.root,
            env={**os.environ, **server.env(), "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192)),
            capture_output=True,
            text=True,
            timeout=180,
        )
    assert "Cannot write src/index.mjs: File too large." in done.stderr
    assert (done.returncode, project.state()) == (1, before)


async def test_a_second_generation_fails_or_waits_and_a_cancelled_one_lets_go(project):
    asked = asyncio.Event()
    first = asyncio.create_task(project.generate(HANG, on_progress=lambda _: asked.set()))
    await asked.wait()
    assert "Another generation" in (await project.generate(GOOD)).error
    assert "Another generation" in (await undo(project)).error
    waiting = asyncio.create_task(project.generate(GOOD, wait=True))
    first.cancel()
    assert (await waiting).written == ["src/index.mjs"]
    assert first.cancelled()


@pytest.mark.parametrize("origin", ["edited", "unrecorded"])
async def test_code_that_is_not_ours_needs_force_and_undo_brings_it_back(project, origin):
    if origin == "edited":
        await project.make_stale()
    else:
        project.write({"specs/.backup/index.mjs.md": "An earlier text.\n"})
    project.write({"src/index.mjs": MINE})
    before = project.state()
    refused = project.command("--format", "json", replies=[NEW])
    assert (refused.code, project.requests, project.state()) == (1, [], before)
    assert refused.json["skills"][0]["protected"] == [{"path": "src/index.mjs", "reason": origin}]
    assert "--force" in refused.json["skills"][0]["error"]
    assert (project.command("--force", replies=[NEW]).code, project.read()) == (0, NEW)
    assert (project.command("--undo").code, project.state()) == (0, before)
    again = project.command("--undo")
    assert (again.code, project.state()) == (1, before)
    # The generation before it is next, and the code has been edited since that one.
    assert {"edited": "was edited", "unrecorded": "no generation to undo"}[origin] in again.stderr


async def test_force_takes_stale_modules_else_edited_ones_else_all(project):
    project.write(TWO_MODULES)
    await project.generate(by_target(BOTH), run_examples=False)
    project.write({"src/index.mjs": USES_HELPER + "// Mine.\n", "specs/loud.mjs.md": "Export `loud`.\n"})
    for expected in (["src/loud.mjs"], ["src/index.mjs"], ["src/index.mjs", "src/loud.mjs"]):
        assert (await project.generate(by_target(BOTH), force=True, run_examples=False)).written == expected


@pytest.mark.parametrize("agreed", [True, False])
async def test_a_file_with_unsaved_changes_needs_a_confirmation(project, agreed):
    await project.make_stale()
    unsaved = [project.skill.path("src/index.mjs")]
    asked = (await project.generate(NEW, unsaved=lambda: unsaved, agreed=())).protected
    assert [file.message for file in asked] == ["src/index.mjs has unsaved changes"]
    outcome = await project.generate(NEW, unsaved=lambda: unsaved, agreed=asked if agreed else ())
    assert (outcome.ok, project.read()) == (agreed, NEW if agreed else GOOD)


@pytest.mark.parametrize("change", ["saved", "unsaved", "created"])
async def test_a_file_that_changes_while_the_model_works_is_kept_even_under_force(project, change):
    if change != "created":
        await project.make_stale()
    unsaved = []

    def reply(_):
        if change == "unsaved":
            unsaved.append(project.skill.path("src/index.mjs"))
        else:
            project.write({"src/index.mjs": MINE})
        states.append(project.state())
        return NEW

    states = []
    outcome = await project.generate(reply, force=True, unsaved=lambda: unsaved)
    assert "src/index.mjs changed while cskill was working" in outcome.error
    assert [project.state()] == states


async def test_a_spec_that_changes_while_the_model_works_stays_stale(project):
    def reply(_):
        project.write({"specs/index.mjs.md": "Something else.\n"})
        return GOOD

    outcome = await project.generate(reply)
    assert outcome.notes == ["specs/index.mjs.md changed while the model was working. Generate again."]
    assert project.read("specs/.backup/index.mjs.md") == SPEC
    assert generation.report_stale(project.skill, user=UserSettings()).stale == ["src/index.mjs"]


async def test_undo_spares_later_edits_unless_forced(project):
    before = project.state()
    await project.generate(GOOD)
    project.write({"src/index.mjs": MINE})
    assert "was edited" in (await undo(project)).error
    assert project.read() == MINE
    assert ((await undo(project, force=True)).restored, project.state()) == (["src/index.mjs"], before)


async def test_undo_with_no_name_takes_back_only_the_last_command(project):
    await project.generate(GOOD)
    before = project.state()
    for name in ("one", "two"):
        write_files(project.root, skill_files(name, None, {"specs/index.mjs.md": SPEC}))
    project.command(replies=[GOOD])
    undone = project.command("--undo", "--format", "json").json["skills"]
    assert [skill["path"] for skill in undone] == ["skills/one", "skills/two"]
    assert before[0].items() <= project.state()[0].items()


@posix_only
async def test_keeps_the_mode_and_line_ends_of_the_file_that_it_replaces(project):
    await project.make_stale()
    project.write({"src/index.mjs": GOOD.replace("\n", "\r\n")})
    (project.folder / "src/index.mjs").chmod(0o750)
    await project.generate(NEW)
    assert project.read() == NEW.replace("\n", "\r\n")
    assert (project.folder / "src/index.mjs").stat().st_mode & 0o777 == 0o750


@posix_only
@pytest.mark.parametrize(
    "link",
    [
        ("src", "../../outside"),
        ("src/index.mjs", "../../../outside/new.mjs"),
        ("src/index.mjs", "../../../outside/a"),
    ],
)
async def test_a_target_never_leaves_the_skill(project, link):
    write_files(project.root, {"outside/a": MINE})
    project.write({link[0]: {"symlink": link[1]}})
    before = project.state()
    outcome = await project.generate(GOOD, force=True)
    assert "leads out of the skill's folder" in outcome.error
    assert (project.requests, project.state()) == ([], before)


@posix_only
async def test_a_link_made_at_the_last_moment_is_not_followed(project):
    write_files(project.root, {"outside": {"dir": True}})

    def link(progress):
        if progress.stage == "writing":
            project.write({"src": {"symlink": "../../outside"}})

    assert "leads out" in (await project.generate(GOOD, on_progress=link)).error
    assert list((project.root / "outside").iterdir()) == []


@posix_only
async def test_a_linked_backup_folder_is_left_alone(project):
    write_files(project.root, {"outside/precious.md": "Mine.\n"})
    project.write({"specs/.backup": {"symlink": "../../../outside"}})
    outcome = await project.generate(GOOD)
    assert (outcome.written, os.listdir(project.root / "outside")) == (["src/index.mjs"], ["precious.md"])
    assert "specs/.backup/ was not updated" in outcome.notes[0]


async def test_an_unwritable_state_folder_is_named(project, monkeypatch):
    monkeypatch.setenv("CSKILL_STATE_DIR", str(project.folder / "cskill.md"))
    before = project.state()
    assert "CSKILL_STATE_DIR" in (await project.generate(GOOD)).error
    assert project.state() == before
