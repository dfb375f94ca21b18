"""A skill's text, from `SKILL.md` through the pages that it leads to: each command, and each file named."""

import os
import re
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from cskill.agent_skills.host_commands import with_host_commands
from cskill.agent_skills.locating import Bundle, NamedFile
from cskill.agent_skills.pages import Passage, passages_of
from cskill.agent_skills.placement import place
from cskill.agent_skills.runners import SCRIPT_SUFFIXES, ScriptStart, indirect_launch_of, launch_of
from cskill.agent_skills.shell_lines import OUTPUT_OPTION, Word, shell_lines
from cskill.agent_skills.text_imports import TextImport, imports_in
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Span
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import Fault, unreadable_fault
from cskill.skills.model import Skill

_MOST_PAGES = 200
_LARGEST_PAGE = 1_000_000
SAMPLE_FOLDERS = ("assets", "templates", "template", "examples", "evals", "tests")
"""A page in one of these is mostly for the user's project, or shows what another skill might say."""
_FILE_NAME = lazy_pattern(r"\S*[^\s/.]\.[A-Za-z]\w{0,7}")
_ASSIGNMENT = lazy_pattern(r"(?:[A-Za-z_]\w*|--[\w-]+)=")
_READERS = ("cat", "head", "tail", "less", ".")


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
    is_after_cd: bool = False
    imported: TextImport | None = None
    """If code in the text imports the file here."""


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
        self._said: dict[str, bool] = {}
        for page in self.pages:
            self._read(page)

    @cached_property
    def hosts(self) -> list[str]:
        """Those in question."""
        return place(self._snapshot, self._skill).hosts

    @cached_property
    def is_for_claude(self) -> bool:
        return "claude" in self.hosts

    @cached_property
    def main_passages(self) -> list[Passage]:
        page = self._skill.descriptor_path
        passages = passages_of(self._snapshot, page)
        return with_host_commands(self._snapshot.lines(page), passages, is_for_claude=self.is_for_claude)

    def says(self, pattern: str) -> bool:
        """Whether `SKILL.md` has it anywhere. Kept, as each of many commands may ask the same."""
        if pattern not in self._said:
            text = self._snapshot.lines(self._skill.descriptor_path).text
            self._said[pattern] = re.search(pattern, text) is not None
        return self._said[pattern]

    def _read(self, page: str) -> None:
        if fault := unreadable_fault(page, self._snapshot.read(page), self._size_limit, "the limit"):
            self.faults.append(fault)
            return
        is_main_page = page == self._skill.descriptor_path
        for passage in self.main_passages if is_main_page else passages_of(self._snapshot, page):
            text = passage.text
            for imported in imports_in(passage) if passage.form in ("block", "source") else ():
                self._import(page, passage, imported)
            if passage.form == "source" or passage.role == "example":
                continue
            if passage.form == "link":
                written = re.split(r"[#?]", text)[0]
                self._name(page, passage._replace(text=written), unquote(written))
            elif passage.form == "bare" or self._is_only_a_name(page, passage):
                self._name(page, passage, text)
            elif passage.form == "code" and text.startswith("-"):
                self.lone_options.append((page, passage))
            else:
                self._commands(page, passage)

    def _is_only_a_name(self, page: str, passage: Passage) -> bool:
        """Not so in "Run `./setup.sh`"."""
        if passage.form != "code" or not _FILE_NAME.fullmatch(passage.text):
            return False
        is_a_script = passage.text.endswith(SCRIPT_SUFFIXES) and "/" in passage.text
        return not (is_a_script and self.tells_to_run(page, passage))

    def tells_to_run(self, page: str, passage: Passage) -> bool:
        before = self._snapshot.lines(page).line(passage.line)[: passage.column][-20:]
        return re.search(r"(?i)\b(?:run|execute)\W{1,4}$", before) is not None

    @cached_property
    def _module_names(self) -> set[str]:
        """What the name of a bundled Python module can start with."""
        folders = (self._skill.folder, self._skill.path("scripts"))
        return {"scripts", *(name.removesuffix(".py") for it in folders for name in self._snapshot.names(it))}

    def _import(self, page: str, passage: Passage, imported: TextImport) -> None:
        """A name that the skill has no module for is a package's, or the user's own."""
        module = imported.module
        if imported.language == "python":
            if module.partition(".")[0] not in self._module_names:
                return
            stem = module.replace(".", "/")
            tried = [f"{stem}.py", f"{stem}/__init__.py"]
            tried += [f"{stem}/{name}.py" for name, _ in imported.names[:1] if module == "scripts"]
            is_named = "sys.path" in passage.text or self.says(re.escape(f"scripts/{stem}.py"))
            tried += [f"scripts/{it}" for it in tried if is_named or "_" in module]
            is_ours = module.startswith("scripts.") and not self._snapshot.is_dir(self._skill.path(stem))
        else:
            tried = [module, f"{module}.js", f"{module}/index.js", f"{module.removesuffix('.js')}.ts"]
            tried = tried if "/" in module else []
            is_ours = "scripts/" in module and module.endswith((".js", ".mjs", ".cjs"))
        targets = [
            it for it in map(self.bundle.locate, tried) if it and not it.other_case and it.start != "name"
        ]
        found = [it for it in targets if self.bundle.installs(it.path) and self._snapshot.is_file(it.path)]
        for target in (found or (targets if is_ours else []))[:1]:
            self._add(Reference(page, imported.span, module, target, passage, imported=imported))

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
        is_after_cd = False
        for line in shell_lines(passage):
            self.made.update(path.rpartition("/")[2] for path in line.written_to)
            words = [word for word in line.words if word.text != "$"]
            if len(words) > 1 and words[0].text in ("cd", "pushd"):
                folder, is_after_cd = self._enter(page, passage, words[1], folder), True
                continue
            first, launch = len(self.references), launch_of(line.words)
            is_whole = line.is_whole and launch is not None
            if launch := launch or indirect_launch_of(line.words):
                self._launch(page, passage, launch, folder, is_whole=is_whole)
            if words and words[0].text in ("cp", "mv", "tee", "touch", "curl", "wget"):
                self.made.add(words[-1].text.rpartition("/")[2])
            for before, word in zip([None, *words], words, strict=False):
                if before and OUTPUT_OPTION.fullmatch(before.text):
                    self.made.add(word.text.rpartition("/")[2])
                if ("/" in word.text or "=${CLAUDE_" in word.text) and not (launch and word is launch.script):
                    is_read = before is None or words[0].text in _READERS or before.text == "-r"
                    is_read |= words[0].text == "cp" and word is not words[-1]
                    self._argument(page, passage, word, is_read=is_read)
            if is_after_cd:
                self.references[first:] = [it._replace(is_after_cd=True) for it in self.references[first:]]

    def _enter(self, page: str, passage: Passage, word: Word, folder: str | None) -> str | None:
        """The folder after a `cd`, if it is known."""
        entered = self.bundle.locate(word.text.rstrip("/") + "/", folder or self._skill.folder)
        if not (entered and entered.is_there) or os.path.basename(word.text.rstrip("/")) == os.pardir:
            return None
        if entered.start:
            entered = entered._replace(relative=entered.relative.rstrip("/"))
            self._add(Reference(page, word.span, word.text, entered, passage))
        return entered.path

    def _launch(
        self, page: str, passage: Passage, launch: ScriptStart, folder: str | None, *, is_whole: bool
    ) -> None:
        written = launch.script.text
        path = f"{written.replace('.', '/')}.py" if launch.is_module else written.replace("\\", "/")
        target = self.bundle.locate(path, folder or self._skill.folder)
        top, is_plugin, _ = self.bundle.installation
        if is_plugin and folder == top != self._skill.folder and target and not target.start:
            # After a `cd` to the plugin's top, the skill's own folder is not searched.
            target = self.bundle.locate(f"${{CLAUDE_PLUGIN_ROOT}}/{path}")
        if launch.is_module and not (target and target.is_there):
            package = self.bundle.locate(
                f"{path.removesuffix('.py')}/__main__.py", folder or self._skill.folder
            )
            target = package if package and package.is_there else target
        if target and not target.is_there and not launch.is_module and folder:
            target = self._by_name_alone(path) or target
        if target is None or (
            launch.is_module and not target.is_there and not written.startswith("scripts.")
        ):
            return
        # A bare name in a block is mostly a line of a listing.
        is_run = (
            bool(launch.runner)
            or written.startswith(("./", "../", "$", "{", "<", "~", "/"))
            or ("/" in written and (passage.is_shell or self.tells_to_run(page, passage)))
            or (written == passage.text and written.endswith(SCRIPT_SUFFIXES) and "/" in written)
            or any(it.text.startswith("--") for it in launch.arguments[:2])
        )
        is_whole &= passage.form == "block" and bool(launch.runner or "/" in written)
        # A grant names only a command's start, and a hook may list its arguments apart.
        is_whole &= passage.role != "grant" and (passage.role != "hook" or bool(launch.arguments))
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

    def _argument(self, page: str, passage: Passage, word: Word, *, is_read: bool) -> None:
        """One that is not there may as well be the user's own file, or one that the command makes."""
        text, span = word.text, word.span
        if assignment := _ASSIGNMENT.match(text):
            text, is_read = text[assignment.end() :], False
            quote = span.end_column - span.column > len(word.text)
            span = span._replace(
                column=span.column + assignment.end() + quote, end_column=span.end_column - quote
            )
        target = self.bundle.locate(text)
        if assignment and text.endswith(f"/{self._skill.name}"):
            target = self.bundle.locate(f"{text}/")
        # A folder is mostly named to be made, listed or installed.
        if target is None or (target.start and not assignment and self._snapshot.is_dir(target.path)):
            return
        is_ours = target.start in ("skill", "plugin") or self.bundle.holds(target.path) or text[:3] == "../"
        is_needed = is_read or text.endswith(SCRIPT_SUFFIXES)
        is_claimed = target.start in ("skill", "plugin") or (
            passage.is_shell and text.startswith("references/")
        )
        if (is_ours or is_read) if target.is_there else (is_claimed and is_needed):
            self._add(Reference(page, span, text, target, passage))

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
                and set(folders).isdisjoint(SAMPLE_FOLDERS)
                and os.path.basename(path) != self._skill.descriptor_name
            ):
                self.pages.append(path)
