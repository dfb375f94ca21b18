"""A project whose examples are run by the real command."""

import textwrap

from tests.execution.support import install_library
from tests.support.command import cskill
from tests.support.workspaces import read_tree, skill_files, write_files

FS = "import fs from 'node:fs';\n"


def example(name="a", prompt="hi", **keys):
    """The values are TOML."""
    lines = [f"{key} = {value}" for key, value in keys.items()]
    return "\n".join(["[[example]]", f'name = "{name}"', f"prompt = '{prompt}'", *lines, ""])


class Project:
    def __init__(self, folder, generation=None):
        self.root, self.temporary, self.generation = folder / "app", folder / "tmp", generation
        self.root.mkdir()
        self.temporary.mkdir()
        self.env = {"TMPDIR": str(self.temporary)}
        if generation:
            install_library(self.root, generation)

    def write(self, files):
        write_files(self.root, files)

    def skill(self, name, body, examples=None, *, head=FS, folder=None):
        """`body` is that of an action with the parameter `args`."""
        entry = f"{head}export async function action(args) {{\n{textwrap.dedent(body)}\n}}\n"
        self.write(skill_files(name, entry, {"examples.toml": examples}, folder))

    def python_skill(self, name, entry, examples=None):
        files = {"src/index.py": textwrap.dedent(entry), "examples.toml": examples}
        self.write(skill_files(name, None, files))

    def cskill(self, *arguments, env=None, cwd=""):
        return cskill(*arguments, cwd=self.root / cwd, env=self.env | (env or {}))

    def passes(self, *arguments, **options):
        """The tests pass, and leave neither a change nor a copy behind."""
        before = self.files()
        done = self.cskill("test", *arguments, **options)
        assert done.code == 0, done.stdout + done.stderr
        assert "0 failed" in done.stdout
        assert self.files() == before
        assert not list(self.temporary.glob("cskill-*"))
        return done.stdout

    def fails(self, *arguments, **options):
        done = self.cskill("test", *arguments, **options)
        assert done.code == 1, done.stdout + done.stderr
        return done.stdout

    def files(self):
        return read_tree(self.root)

    def examples(self, name="demo"):
        return (self.root / "skills" / name / "examples.toml").read_text("utf-8")
