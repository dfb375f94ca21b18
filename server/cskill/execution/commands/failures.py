"""Reads from a failed command's output what went wrong, and where."""

import os
import re
from collections.abc import Iterator
from urllib.parse import unquote

from cskill.agent_skills.locating import Bundle
from cskill.agent_skills.runners import SCRIPT_SUFFIXES
from cskill.base import paths
from cskill.execution.outcome import Failure, Frame
from cskill.files.snapshot import Snapshot
from cskill.languages.python.environment import Environment, is_standard_module
from cskill.languages.python.requirements import distribution_of
from cskill.secrets.known import authors_files
from cskill.skills.ignores import repository_root
from cskill.skills.model import Skill

_THROWN = re.compile(
    r'(?m)^ +File ".*", line \d+.*\n(?: .*\n)*+(\S.*)'
    r"|^(\w*(?:Error|Exception)\b.*)\n(?:[^ \n].*\n|\n){0,20} +at "
)
"""How Python prints what was thrown, and how Node does."""
_PYTHON_FRAME = re.compile(r'(?m)^ +File "(?P<path>[^"\n]+)", line (?P<line>\d+)(?:, in (?P<function>\w+))?')
_NODE_FRAME = re.compile(
    r"(?m)^(?: +at (?:(?P<function>[^\n(]+) \()?)?(?P<path>(?:file:|/|\w:\\)[^\n]*?):(?P<line>\d+)"
    r"(?::(?P<column>\d+))?\)?(?: \{)?$"
)
_SHELL_FRAME = re.compile(r"(?m)^(?P<path>[^\n]+?): (?:line )?(?P<line>\d+): ")
UNREAD_BY_SHELL = re.compile(r"(?m)^.*: line \d+: (?:source: |\.: )?([^:\n]*/[^:\n]*): No such file")
_NO_MODULE = re.compile(r"(?m)(?:^ModuleNotFoundError|python[\w.]*): No module named '?([\w.]+)'?$")
_NO_PACKAGE = re.compile(r"Cannot find (?:package|module) '((?:@[\w.-]+/)?\w[\w.-]*)[/']")
_NO_PROGRAM = re.compile(
    r"(?m)(?:^|: )([\w.+-]+): (?:command )?not found$|^(?:/usr/bin/)?env: \W?([\w.+-]+)\W?: No such file"
)
_LONGEST_MESSAGE, _MOST_FRAMES = 2000, 30


class FailureReader:
    def __init__(self, snapshot: Snapshot, skill: Skill, python: Environment, top: str) -> None:
        """`top` is where the command found what is installed with the skill."""
        self._snapshot = snapshot
        self._skill = skill
        self._python = python
        self._top = top

    def read(self, status: int, stdout: str, stderr: str) -> Failure:
        said = (stderr if stderr.strip() else stdout).replace("\r\n", "\n")
        name, frames = f"exit code {status}", tuple(self._frames(said))[:_MOST_FRAMES]
        if missing := self._missing(said, frames):
            return Failure("dependency", missing, None, frames, stdout, stderr)
        return Failure(
            "action", _gist(stderr.replace("\r\n", "\n"))[:_LONGEST_MESSAGE], name, frames, stdout, stderr
        )

    def is_installed(self, frame: Frame) -> bool:
        return paths.is_within(frame.path, self._top) and not paths.is_in_package(frame.path)

    def _frames(self, said: str) -> Iterator[Frame]:
        last_traceback = said.rpartition("Traceback (most recent call last):")[2]
        found = [
            *reversed([*_PYTHON_FRAME.finditer(last_traceback)]),
            *_NODE_FRAME.finditer(said),
            *reversed([*_SHELL_FRAME.finditer(said)]),
        ]
        seen = set[tuple[str, int]]()
        for match in found:
            part = match.groupdict()
            url = re.match(r"file://(?:/(?=\w:))?(.*)", part["path"])
            path, line = os.path.normpath(unquote(url[1]) if url else part["path"]), int(part["line"]) - 1
            if self.is_installed(Frame(path, 0, 0)) and os.path.isfile(path) and (path, line) not in seen:
                seen.add((path, line))
                text = Snapshot().lines(path).line(line)
                column = int(part.get("column") or 0) - 1
                yield Frame(
                    path,
                    line,
                    column if column >= 0 else len(text) - len(text.lstrip()),
                    part.get("function"),
                )

    def _missing(self, said: str, frames: tuple[Frame, ...]) -> str | None:
        """What the machine lacks. A module of the author's own is for the skill to bring."""
        if (
            (module := _NO_MODULE.search(said))
            and "." not in module[1]
            and not self._is_the_authors(module[1], frames)
        ):
            python = self._python
            place = f"{python.prefix or python.interpreter} (from {python.origin})"
            if is_standard_module(module[1]):
                return f"The Python in {place} has no `{module[1]}`. The script needs another version."
            return _not_installed(f"Python package `{distribution_of(module[1])}`", f"in {place}")
        if package := _NO_PACKAGE.search(said):
            return _not_installed(f"Node package `{package[1]}`", "in the skill or above it")
        program = _NO_PROGRAM.search(said)
        name = program and (program[1] or program[2])
        # A function is missing as well if the file that defines it was not found.
        if (
            name
            and not UNREAD_BY_SHELL.search(said)
            and said.rstrip().rpartition("\n")[2].count(name)
            and not self._is_the_authors(name, ())
        ):
            return _not_installed(f"program `{name}`", "on PATH")
        return None

    def _is_the_authors(self, name: str, frames: tuple[Frame, ...]) -> bool:
        snapshot, folder = self._snapshot, self._skill.folder
        names = (name, f"{name}.py")
        scripts = (file for file in Bundle(snapshot, self._skill).files if file.endswith(SCRIPT_SUFFIXES))
        if any(part in names for file in scripts for part in file.split("/")):
            return True
        top = repository_root(snapshot, folder) or os.path.dirname(os.path.dirname(folder))
        if any("sys.path" in Snapshot().lines(it.path).text for it in frames):
            return any(
                set(names) & set(paths.relative(it, top).split("/"))
                for it in authors_files(top)
                if it.endswith(".py")
            )
        above = [it for it in paths.ancestors(folder) if paths.is_within(it, top)]
        places = (
            paths.join(it, f"{inner}{name}") for it in above for inner in ("", "src/", "lib/", "scripts/")
        )
        return any(
            snapshot.is_file(f"{path}.py")
            or (path != folder and any(it.endswith(".py") for it in snapshot.names(path)))
            for path in places
        )


def _not_installed(what: str, where: str) -> str:
    return f"The {what} is not installed {where}. cskill installs nothing."


def thrown_in(stderr: str) -> str | None:
    """The last error that came with a stack."""
    found = _THROWN.findall(stderr.replace("\r\n", "\n"))
    return "".join(found[-1]) if found else None


def _gist(stderr: str) -> str:
    lines = [line.strip() for line in stderr.split("\n") if line.strip()]
    complaints = [line for line in lines if re.search(r"(?i)\berror\b", line)]
    return thrown_in(stderr) or (complaints or lines or [""])[-1]
