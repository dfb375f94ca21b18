"""Fills in a command's paths and variables, as an agent does that knows where the skill is installed."""

import os
import re
import shlex
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from cskill.agent_skills.locating import Bundle
from cskill.agent_skills.pages import Passage
from cskill.agent_skills.runners import LAUNCHERS, launch_of
from cskill.agent_skills.shell_lines import OUTPUT_OPTION, ShellLine, Word, shell_lines
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import HIDDEN, LineIndex
from cskill.files.snapshot import Snapshot
from cskill.skills.model import Skill

_MAY_BE_A_FOLDER = lazy_pattern(
    r"\$\{(?P<braced>\w+)\}|\$(?P<bare>\w+)|\{\{?\w+\}\}?|<[\w -]{1,40}>|\[[\w -]{1,40}\](?=/)"
    r"|(?<![\w/.$-])(?:/?path/to/[\w-]+|[A-Z]+_[A-Z]+)(?=/)"
)
_QUOTED = lazy_pattern(
    r"""\\.|"(?:\\.|[^"\\])*+"|'[^']*+'|<<-?\s*['"]?(\w+)['"]?.*?\n(?P<document>.*?)^\s*\1$""", re.S | re.M
)
_OPTION_WITH_VALUE = lazy_pattern(r"(--[\w-]+=)?(.*)", re.DOTALL)
_OF_ONE_MACHINE = lazy_pattern(
    r"(?!.*(?:/\.\w+/(?:\w+/)?(?:skills|plugins)/|path/to/))(?:[/~]|\$\{?HOME\b|\w:)"
)
_WRITERS = ("rm", "rmdir", "mkdir", "touch", "tee", "mv", "truncate", "chmod")
_WRITE_THEIR_LAST = ("cp", "ln", "rsync", "install")
_IMPORT = lazy_pattern(r"\b(?:from|import) (\w+)")

_Edit = tuple[int, int, str]


class Operand(NamedTuple):
    """A word that may be a path."""

    text: str
    start: int
    """Its offset in the command."""
    is_output: bool = False
    is_script: bool = False
    is_entered: bool = False
    """It follows `cd`."""
    is_program: bool = False


class Filled(NamedTuple):
    command: str
    imports_from_skill: bool
    """Python must find the skill's modules, though it is started on none of its files."""


def operands_of(command: str) -> Iterator[Operand]:
    return _operands(command, _lines_of(command))


def _operands(command: str, lines: list[ShellLine]) -> Iterator[Operand]:
    index = LineIndex(command)
    for line in lines:
        launch, previous = launch_of(line.words), ""
        program = line.words[0].text if line.words else ""
        changed = (
            line.words[1:] if program in _WRITERS else line.words[-1:] if program in _WRITE_THEIR_LAST else []
        )
        for word in (*line.words, *line.read_from):
            option, text = _OPTION_WITH_VALUE.findall(word.text)[0]
            start = index.offset(*word.span[:2]) + len(option)
            start += bool(option) and command[start : start + 1] in "'\""
            if text and not text.startswith("-"):
                yield Operand(
                    text,
                    start,
                    is_output=word in changed or bool(OUTPUT_OPTION.fullmatch(option or previous)),
                    is_script=bool(launch and word is launch.script and not launch.is_module),
                    is_entered=previous in ("cd", "pushd"),
                    is_program=not previous,
                )
            previous = word.text


def outputs_of(command: str) -> Iterator[str]:
    lines = _lines_of(command)
    yield from (path for line in lines for path in line.written_to)
    yield from (it.text for it in _operands(command, lines) if it.is_output)


def _lines_of(command: str) -> list[ShellLine]:
    return list(shell_lines(Passage("block", command, 0), every_line=True))


class Filler:
    def __init__(
        self,
        snapshot: Snapshot,
        skill: Skill,
        cwd: str,
        variables: Container[str] = (),
        placed: Callable[[str], str] = str,
        lent: Callable[[str], str] | None = None,
    ) -> None:
        """`variables` are set for the command. `placed` gives where the command finds an installed file,
        and `lent` does so in its place where it is only a guess that the skill's file is meant."""
        self._skill = skill
        self._cwd = cwd
        self._variables = variables
        self._placed = placed
        self._lent = lent or placed
        self._bundle = Bundle(snapshot, skill)
        self.installation = self._bundle.installation

    def fill(self, command: str) -> Filled:
        lines = _lines_of(command)
        edits = [*self._launchers(command, lines), *self._paths(command, lines), *self._folders(command)]
        text, end = "", 0
        for start, stop, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
            if start >= end:
                text, end = text + command[end:start] + new, stop
        return Filled(text + command[end:], self._imports_from_skill(command, lines))

    def meant_by(self, operand: Operand) -> str | None:
        """The real path of the installed file that a word stands for, unless it is the working folder's."""
        text = operand.text
        if _OF_ONE_MACHINE.match(text) or not text.strip("./"):
            return None
        found, is_in_cwd = self._bundle.locate(text), os.path.lexists(os.path.join(self._cwd, text))
        # A bare word may be a sub-command.
        is_path = "/" in text or "." in text or operand.is_entered
        if not operand.is_script and (operand.is_output or is_in_cwd or not is_path):
            return None
        # Only a plugin has that variable. One with no manifest has its skills in `skills`.
        if found and found.start == "plugin" and not found.relative.startswith("skills/"):
            return None
        if found and found.start == "name" and f"{self._skill.name}/" not in text:
            return None
        if found and found.is_there and not found.other_case:
            return found.path if paths.is_within(found.path, self.installation.top) else None
        is_bare_script = operand.is_script and not is_in_cwd and "/" not in text.removeprefix("./")
        namesakes = self._bundle.namesakes(text) if is_bare_script else []
        return self._skill.path(namesakes[0]) if len(namesakes) == 1 else None

    def folder_meant_by(self, written: str) -> str | None:
        """For a variable or a placeholder. As the command sees it."""
        name = written.strip("${}")
        if written == HIDDEN:
            return written  # A saved command has it in place of a secret. It is no redirection.
        if name == "CLAUDE_PROJECT_DIR":
            return self._cwd
        if name == "CLAUDE_PLUGIN_ROOT":
            return self._placed(self.installation.top) if self.installation.is_plugin else None
        found = self._bundle.locate(f"{written}/")
        return self._placed(found.path) if found and found.is_own and not found.relative else None

    def _paths(self, command: str, lines: list[ShellLine]) -> Iterator[_Edit]:
        runs_a_script = any(launch_of(line.words) for line in lines)
        for operand in _operands(command, lines):
            # Of a pattern, only its folder is filled in.
            plain, *pattern = re.split(r"[*?]", operand.text, maxsplit=1)
            text = plain.rpartition("/")[0] + "/" if pattern else operand.text
            path = (
                self.meant_by(operand._replace(text=text))
                if command.startswith(text, operand.start)
                else None
            )
            # Only a script is a reason to enter a folder of the skill unasked.
            if path and (runs_a_script or not operand.is_entered):
                is_guess = not (operand.is_script or operand.is_entered) and path == os.path.normpath(
                    self._skill.path(text)
                )
                place = (self._lent if is_guess else self._placed)(path)
                yield (
                    operand.start,
                    operand.start + len(text.rstrip("/")),
                    _as_written_at(command, operand.start, place),
                )
            elif operand.is_entered:
                path = self.folder_meant_by(text.partition("/")[0])
            if operand.is_entered and path:
                return  # From inside the skill, its paths are right as they stand.

    def _folders(self, command: str) -> Iterator[_Edit]:
        for found in _MAY_BE_A_FOLDER.finditer(command):
            name = found["braced"] or found["bare"]
            is_set = name and (name in self._variables or re.search(rf"\b{name}=", command))
            if not is_set and (folder := self.folder_meant_by(found[0])):
                yield *found.span(), _as_written_at(command, found.start(), folder)

    def _launchers(self, command: str, lines: list[ShellLine]) -> Iterator[_Edit]:
        """`uv run` and its like would install packages, so the project's Python takes their place."""
        index = LineIndex(command)

        def start_of(word: Word) -> int:
            return index.offset(*word.span[:2]) - word.is_quoted

        for line in lines:
            words = line.words
            for at, word in enumerate(words[:-2]):
                rest = words[at + 2 :] if word.text in LAUNCHERS and words[at + 1].text == "run" else []
                if first := next((it for it in rest if re.fullmatch(r"python3?|-m|.*\.py", it.text)), None):
                    yield (
                        start_of(word),
                        start_of(first),
                        "" if re.fullmatch("python3?", first.text) else "python ",
                    )

    def _imports_from_skill(self, command: str, lines: list[ShellLine]) -> bool:
        launches = [it for line in lines if (it := launch_of(line.words))]
        modules = [it.script.text.partition(".")[0] for it in launches if it.is_module]
        modules += [] if launches else _IMPORT.findall(command)
        return any(
            file.startswith((f"{name}/", f"{name}.py")) for name in modules for file in self._bundle.files
        )


def _as_written_at(command: str, offset: int, path: str) -> str:
    """So that the shell takes it for text, in whichever quotes stand open there."""
    path = path.replace(os.sep, "/")
    around = next((it for it in _QUOTED.finditer(command) if it.start() < offset < it.end()), None)
    if around and around[0].startswith("'"):
        return path.replace("'", "'\\''")
    if around and around[0].startswith('"'):
        return re.sub(r'(["$`\\])', r"\\\1", path)
    return path if around and around["document"] and offset >= around.start("document") else shlex.quote(path)
