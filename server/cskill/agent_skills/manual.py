"""A skill's text, from `SKILL.md` through the pages that it leads to: each command, and each file named."""

import os
import re
from typing import NamedTuple
from urllib.parse import unquote

from cskill.agent_skills.locating import Bundle, NamedFile
from cskill.agent_skills.pages import Passage, passages_of
from cskill.agent_skills.runners import ScriptStart, launch_of
from cskill.agent_skills.shell_lines import ShellLine, Word, shell_lines
from cskill.base import paths
from cskill.base.text import Span
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import Fault, unreadable_fault
from cskill.skills.model import Skill

_MOST_PAGES = 200
_LARGEST_PAGE = 1_000_000
_SAMPLE_FOLDERS = ("assets", "templates", "template", "examples", "evals", "tests")
"""A page in one of these is mostly for the user's project, or shows what another skill might say."""
_FILE_NAME = re.compile(r"\S*[^\s/.]\.[A-Za-z]\w{0,7}")


class Reference(NamedTuple):
    page: str
    span: Span
    written: str
    target: NamedFile
    passage: Passage
    launch: ScriptStart | None = None
    """If the file is run here."""
    is_whole: bool = False
    """The command is all that the agent is to type."""
    is_elsewhere: bool = False
    """It follows a `cd` to a folder that is not known."""


class Manual:
    def __init__(
        self, snapshot: Snapshot, skill: Skill, size_limit: int, *, every_page: bool = False
    ) -> None:
        """With `every_page`, also the Markdown files that nothing leads to."""
        self._snapshot = snapshot
        self._skill = skill
        self._size_limit = min(size_limit, _LARGEST_PAGE)
        self.bundle = Bundle(snapshot, skill)
        self.pages = [skill.descriptor_path]
        if every_page:
            others = (skill.path(file) for file in self.bundle.files if file.endswith(".md"))
            self.pages += [page for page in others if page != skill.descriptor_path][:_MOST_PAGES]
        self.references: list[Reference] = []
        self.lone_options: list[tuple[str, Passage]] = []
        """Code spans that start with an option, each with its page."""
        self.made: set[str] = set()
        """The names of the files that its commands write."""
        self.faults: list[Fault] = []
        for page in self.pages:
            self._read(page)

    def _read(self, page: str) -> None:
        if fault := unreadable_fault(page, self._snapshot.read(page), self._size_limit, "the limit"):
            self.faults.append(fault)
            return
        for passage in passages_of(self._snapshot, page):
            text = passage.text
            if passage.form == "link":
                written = re.split(r"[#?]", text)[0]
                self._name(page, passage._replace(text=written), unquote(written))
            elif passage.form == "bare" or (passage.form == "code" and _FILE_NAME.fullmatch(text)):
                self._name(page, passage, text)
            elif passage.form == "code" and text.startswith("-"):
                self.lone_options.append((page, passage))
            else:
                self._commands(page, passage)

    def _name(self, page: str, passage: Passage, path: str) -> None:
        if path and (target := self.bundle.locate(path, os.path.dirname(page))):
            if not target.is_there and passage.form != "link":
                target = self._by_name_alone(path) or self.bundle.locate(path) or target
            self._add(Reference(page, passage.span, passage.text, target, passage))

    def _by_name_alone(self, written: str) -> NamedFile | None:
        """Authors often leave out `scripts/` or `references/`."""
        found = [] if "/" in written.removeprefix("./") else self.bundle.namesakes(written)
        return NamedFile(written, self._skill.path(found[0]), True) if len(found) == 1 else None

    def _commands(self, page: str, passage: Passage) -> None:
        folder: str | None = self._skill.folder
        for line in shell_lines(passage):
            self.made.update(path.rpartition("/")[2] for path in line.written_to)
            words = [word for word in line.words if word.text != "$"]
            if len(words) > 1 and words[0].text in ("cd", "pushd"):
                entered = self.bundle.locate(words[1].text.rstrip("/") + "/", folder or self._skill.folder)
                folder = (
                    entered.path if entered and entered.is_there and self.bundle.holds(entered.path) else None
                )
                continue
            launch = launch_of(line.words)
            if launch:
                self._launch(page, passage, line, launch, folder)
            if words and words[0].text in ("cp", "mv", "tee", "touch", "curl", "wget"):
                self.made.add(words[-1].text.rpartition("/")[2])
            for word in line.words:
                if "/" in word.text and not (launch and word is launch.script):
                    self._argument(page, passage, word)

    def _launch(
        self, page: str, passage: Passage, line: ShellLine, launch: ScriptStart, folder: str | None
    ) -> None:
        written = launch.script.text
        path = f"{written.replace('.', '/')}.py" if launch.is_module else written.replace("\\", "/")
        target = self.bundle.locate(path, folder or self._skill.folder)
        if target and not target.is_there and not launch.is_module and folder:
            target = self._by_name_alone(path) or target
        if target is None or (
            launch.is_module and not target.is_there and not written.startswith("scripts.")
        ):
            return
        # A bare name in a block is mostly a line of a listing.
        is_run = (
            bool(launch.runner)
            or written.startswith(("./", "$", "{", "<"))
            or any(it.text.startswith("--") for it in launch.arguments[:2])
        )
        is_whole = passage.form == "block" and line.is_whole and bool(launch.runner or "/" in written)
        self._add(
            Reference(
                page,
                launch.script.span,
                written,
                target,
                passage,
                launch if is_run else None,
                is_whole,
                folder is None,
            )
        )

    def _argument(self, page: str, passage: Passage, word: Word) -> None:
        """It may as well be the user's own file, or one that the command makes."""
        target = self.bundle.locate(word.text)
        if target and target.is_there and self.bundle.holds(target.path):
            self._add(Reference(page, word.span, word.text, target, passage))

    def _add(self, reference: Reference) -> None:
        self.references.append(reference)
        path = reference.target.path
        if (
            path.endswith(".md")
            and path not in self.pages
            and len(self.pages) < _MOST_PAGES
            and self.bundle.holds(path)
        ):
            folders = paths.relative(path, self._skill.folder).split("/")[:-1]
            if (
                self._snapshot.is_file(path)
                and set(folders).isdisjoint(_SAMPLE_FOLDERS)
                and os.path.basename(path) != self._skill.descriptor_name
            ):
                self.pages.append(path)
