"""The shell that reads a command, and the `python` and `node` that the command finds."""

import os
import shlex
import sys
from collections.abc import Mapping

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.execution.processes.shims import past_shim
from cskill.execution.request import CannotRun
from cskill.files.snapshot import Snapshot
from cskill.languages.python.environment import environment_for
from cskill.settings.node import find_node
from cskill.settings.programs import find_program
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill

_DATE = """case " $*" in *" -"[dfjr]* | *" --date"* | *" --ref"*) exec {date} "$@" ;; esac
exec {date} {moment} "$@\""""
"""It tells the example's time, unless it is asked about another."""


class Programs:
    def __init__(self, snapshot: Snapshot, skill: Skill, user: UserSettings) -> None:
        self._snapshot = snapshot
        self._skill = skill
        self._user = user
        self.python = environment_for(snapshot, skill, user)
        # A script may run on a Python that is too old for a Python skill.
        if user.get("python") and not os.path.isfile(self.python.interpreter):
            raise UsageError(self.python.problem)
        node = find_node(user)
        self._by_name = {
            **dict.fromkeys(
                ("python", "python3") if self.python.interpreter else (), self.python.interpreter
            ),
            **({"node": node.path} if node else {}),
        }

    def command_for(self, line: str) -> list[str]:
        if shell := self._shell():
            return [shell, "-c", line]
        reader = shlex.shlex(line, posix=True, punctuation_chars=True)
        reader.whitespace_split = True
        try:
            name, *arguments = words = list(reader)
        except ValueError as error:
            raise CannotRun(f"This command cannot be read: {error}.") from None
        if set(line.strip()) & set("$`*\n") or any(not word.strip("();<>|&") for word in words if word):
            raise CannotRun("This command needs bash, which was not found. Git for Windows has one.")
        return [self._by_name.get(name) or find_program(name, self._user) or name, *arguments]

    def folders_for_path(self, own: str, now: float | None) -> list[str]:
        """Puts a script for each name in `own`. A link would lead out of a virtual environment."""
        scripts = {
            name: f'exec {self._started(name.rstrip("3"), it)} "$@"' for name, it in self._by_name.items()
        }
        if now is not None and (date := find_program("date", self._user)):
            moment = f"-r {int(now)}" if sys.platform == "darwin" else f"-d @{int(now)}"
            scripts["date"] = _DATE.format(date=shlex.quote(date), moment=moment)
        for name, script in scripts.items():
            with open(paths.join(own, name), "wb") as file:
                file.write(os.fsencode(f"#!/bin/sh\n{script}\n"))
            os.chmod(file.name, 0o700)
        prefix = self.python.prefix
        has_tools = prefix and any(
            os.path.exists(paths.join(prefix, it)) for it in ("pyvenv.cfg", "conda-meta")
        )
        return [own, os.path.dirname(self.python.interpreter)] if has_tools else [own]

    def _started(self, name: str, program: str) -> str:
        folder, variables = self._skill.folder, self._user.environment
        resolved = self._snapshot.memo(
            ("past shim", program, folder), lambda: past_shim(program, name, folder, variables)
        )
        added: Mapping[str, str] = resolved.variables if resolved else {}
        settings = ["env", *(f"{key}={value}" for key, value in added.items())] if added else []
        return shlex.join([*settings, *(resolved.command if resolved else [program])])

    def _shell(self) -> str | None:
        if os.name != "nt":
            return find_program("bash", self._user) or find_program("/bin/bash", self._user) or "/bin/sh"
        # The `bash` on Windows's own PATH starts a whole Linux. Coding agents use that of Git.
        git = find_program("git", self._user)
        places = (paths.join(folder, "bin/bash.exe") for folder in paths.ancestors(git)) if git else ()
        return next(filter(os.path.isfile, places), None)
