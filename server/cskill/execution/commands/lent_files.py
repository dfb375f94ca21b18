"""Copies of the skill's files, for the arguments of a plain run.

`assets/a.csv` may be an input in the skill, or an output in the user's folder. Only the run shows which,
and the skill's own file must not be lost by a wrong guess.
"""

import filecmp
import os
import shutil

from cskill.base import paths


class LentFiles:
    def __init__(self, skill_folder: str, own_folder: str) -> None:
        self._skill = skill_folder
        self._copy = paths.join(own_folder, "lent/" + os.path.basename(skill_folder))

    def lend(self, path: str) -> str:
        """With the folder that holds it, as one file may name another."""
        if not paths.is_within(path, self._skill):
            return path
        relative = paths.relative(path, self._skill)
        top = relative.partition("/")[0]
        source, copy = paths.join(self._skill, top), paths.join(self._copy, top)
        if not os.path.lexists(copy):
            os.makedirs(self._copy, exist_ok=True)
            if os.path.isdir(source):
                shutil.copytree(source, copy, ignore_dangling_symlinks=True)
            else:
                shutil.copy2(source, copy)
        return paths.join(self._copy, relative)

    def hand_over(self, cwd: str) -> None:
        """What was written was an output after all, so it goes where the command said."""
        for folder, _, names in os.walk(self._copy):
            for copy in (paths.join(folder, name) for name in names):
                relative = paths.relative(copy, self._copy)
                original, target = paths.join(self._skill, relative), paths.join(cwd, relative)
                is_written = not (os.path.isfile(original) and filecmp.cmp(original, copy))
                if is_written and not os.path.lexists(target):
                    os.makedirs(os.path.dirname(target), exist_ok=True)
                    shutil.move(copy, target)
        shutil.rmtree(self._copy, ignore_errors=True)
