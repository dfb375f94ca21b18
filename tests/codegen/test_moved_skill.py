"""A skill's folder is renamed during or after a generation."""

from tests.codegen.projects import GOOD, MINE, NEW, SPEC, Project


async def test_a_skill_that_moves_while_the_model_works_is_not_recreated(project):
    def move(_):
        project.folder.rename(project.folder.with_name("yell"))
        return GOOD

    assert "moved or removed" in (await project.generate(move, run_examples=False)).error
    assert not project.folder.exists()


async def test_undo_follows_a_renamed_skill(project):
    project.write({"src/index.mjs": MINE})
    assert (await project.generate(GOOD, force=True)).ok
    project.folder = project.folder.rename(project.folder.with_name("yell"))
    assert (project.command("--undo").code, project.read()) == (0, MINE)


async def test_undo_follows_a_skill_whose_old_name_is_taken_again(project):
    project.write({"src/index.mjs": MINE})
    assert (await project.generate(GOOD, force=True)).ok
    renamed = project.folder.rename(project.folder.with_name("yell"))
    assert (await Project(project.root).generate(NEW)).ok
    assert project.command("--undo", "yell").code == 0
    assert ((renamed / "src/index.mjs").read_text(), project.read()) == (MINE, NEW)
    assert "no generation to undo" in project.command("--undo", "yell").stderr


async def test_undo_does_not_pass_to_a_new_skill_of_the_old_name(project):
    project.write({"src/index.mjs": MINE})
    assert (await project.generate(GOOD, force=True)).ok
    renamed = project.folder.rename(project.folder.with_name("yell"))
    Project(project.root)
    assert project.command("--undo").code == 0
    assert ((renamed / "src/index.mjs").read_text(), (project.folder / "src").exists()) == (MINE, False)


async def test_undo_does_not_pass_to_another_skill_in_the_same_folder(project):
    assert (await project.generate(GOOD)).ok
    project.folder = project.folder.rename(project.folder.with_name("other"))
    (project.folder / "cskill.generated.json").unlink()
    project.write({"specs/index.mjs.md": SPEC * 2})
    assert ("no generation to undo" in project.command("--undo").stderr, project.read()) == (True, GOOD)
