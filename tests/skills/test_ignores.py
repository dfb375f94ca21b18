"""On random patterns, cskill takes the same files for ignored as real git."""

import random
import subprocess

from cskill.files.snapshot import Snapshot
from cskill.skills.ignores import git_ignores
from tests.support.systems import needs_git
from tests.support.workspaces import write_files

FILES = [
    "c.x",
    "a/c.x",
    *(f"{top}/{inner}/{name}" for top in "ab" for inner in "ab" for name in ("a", "c.x")),
]


@needs_git
def test_git_agrees(tmp_path):
    root, chance = write_files(tmp_path.resolve(), dict.fromkeys(FILES, "")), random.Random(1)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)

    def pattern():
        steps = chance.choices(["a", "b", "c.x", "*", "**", "*.x"], k=chance.randint(1, 3))
        return (
            chance.choice(["", "", "!"])
            + chance.choice(["", "/"])
            + "/".join(steps)
            + chance.choice(["", "/"])
        )

    for _ in range(300):
        texts = {name: "\n".join(pattern() for _ in range(3)) for name in (".gitignore", "a/.gitignore")}
        real = subprocess.run(
            ["git", "check-ignore", *FILES], cwd=write_files(root, texts), capture_output=True
        )
        snapshot = Snapshot()
        ours = [name for name in FILES if git_ignores(snapshot, str(root / name))]
        assert ours == real.stdout.decode().split(), texts
