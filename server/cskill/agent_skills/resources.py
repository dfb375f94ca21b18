"""Tells a bundled file that is missing from an illustration, an output, or a file of the user's."""

import os
import re
from difflib import get_close_matches

from cskill.agent_skills.locating import BUNDLE_FOLDERS
from cskill.agent_skills.manual import Manual, Reference
from cskill.agent_skills.runners import SCRIPT_SUFFIXES
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import Fault
from cskill.skills.ignores import git_ignores
from cskill.skills.model import Skill

_MADE_UP_NAME = re.compile(
    r"(?i)(?:^|[/_-])(?:foo|bar|baz|my|your|example|some|xx+|name|script|file|path|url|link)(?:[._/-]|$)"
)
_ILLUSTRATES = re.compile(
    r"(?i)\be\.g\.|^[\s\d.*_-]*examples?\W*:|\b(?:for (?:example|instance)|such as|like|would|could|might"
    r"|if (?:it |one )?(?:exists?|present|available)|optional(?:ly)?|your|allowed"
    r"|(?:user|project|repo\w*|skill)'s"
    r"|(?:creat|writ|sav|generat|stor|plac)(?:e[sd]?|ing|ten)|add|put|outputs?|delete|remove[sd]?"
    r"|never|don't|do not|instead of)\b"
)
_DOUBTS = re.compile(r"(?i)[^.]{0,80}\b(?:would|could|might|if (?:it )?(?:exists|present))\b")
_POINTS = re.compile(
    r"(?i)\b(?:see|read|refer to|consult|load|open|follow|check|run)\b|(?:reference|template)\W*:"
)
_LEADS_TO_SAMPLES = re.compile(r"(?i).*\b(?:create|for example|such as|might|could|your)\b.*:\W*$")
_PROJECT_TOOLS = re.compile(r"(?m)^\W*(?:docker|kubectl|helm|make|npm (?:run|test)|(?:python -m )?pytest) ")
_FILE = re.compile(r".*[^/.]\.[A-Za-z]\w{0,7}")
_LIST_ITEM = re.compile(r"\s*[-*+] ")
_MOST_GUESSES = 50


class Resources:
    def __init__(self, snapshot: Snapshot, skill: Skill, manual: Manual) -> None:
        self._snapshot = snapshot
        self._skill = skill
        self._manual = manual
        self._bundle = manual.bundle
        self._guesses = 0

    def fault(self, reference: Reference) -> Fault | None:
        target, is_run = reference.target, reference.launch is not None
        fault = Fault("missing-resource", "", reference.page, reference.span)
        if (
            target.is_there
            and target.other_case
            and (is_run or "/" in target.relative or reference.passage.form == "link")
        ):
            message = f"The file is spelled `{target.other_case}`, so on Linux this path finds nothing."
            return (
                fault._replace(message=message, fixes=_correction(reference, target.other_case, is_safe=True))
                if _FILE.fullmatch(target.relative)
                else None
            )
        if target.is_there or target.start in ("plugin", "project"):
            return (
                self._outside(fault, target.path)
                if is_run and not self._bundle.installs(target.path)
                else None
            )
        name = target.relative.rpartition("/")[2]
        if (
            not (is_run or _FILE.fullmatch(name))
            or name in self._manual.made
            or (reference.is_elsewhere and not target.is_own)
        ):
            return None
        if elsewhere := self._bundle.in_the_project(target.relative):
            if not target.is_own:
                return self._outside(fault, elsewhere) if is_run else None
            if is_run:
                there = paths.relative(elsewhere, self._skill.folder)
                message = f"The skill has no `{target.relative}`. That script is outside it, at `{there}`."
                return self._outside(fault, elsewhere) or fault._replace(message=message)
        if not self._is_meant_as_bundled(reference) or git_ignores(self._snapshot, target.path):
            return None
        text = self._snapshot.lines(reference.page).text
        if sibling := self._bundle.in_a_sibling(target.relative, text):
            return self._outside(fault, sibling) if is_run else None
        meant = self._likeliest(target.relative)
        if not self._is_claimed(reference, has_likeness=meant is not None):
            return None
        hint = f" Did you mean `{meant}`?" if meant else ""
        fixes = (
            _correction(reference, meant, is_safe=False)
            if meant and reference.page == self._skill.descriptor_path
            else ()
        )
        return fault._replace(
            message=f"The skill has no `{target.relative.removeprefix('./')}`.{hint}", fixes=fixes
        )

    def _outside(self, fault: Fault, path: str) -> Fault | None:
        owner = self._bundle.other_owner(self._snapshot.real(path))
        name = os.path.basename(path)
        message = f"`{name}` is in the skill `{owner}`, so it is missing where this one is installed alone."
        return fault._replace(message=message) if owner else None

    def _is_meant_as_bundled(self, reference: Reference) -> bool:
        target = reference.target
        if not self._bundle.holds(target.path):
            return False
        top, slash, _ = target.relative.removeprefix("./").partition("/")
        if target.is_own or (slash and top in BUNDLE_FOLDERS):
            return True
        if reference.passage.form == "link":
            is_main_page = reference.page == self._skill.descriptor_path
            return is_main_page and (
                self._snapshot.is_dir(self._skill.path(top)) if slash else top.endswith(".md")
            )
        return (
            bool(slash)
            and top not in ("src", "tests", "docs", "data")
            and self._snapshot.is_dir(self._skill.path(top))
        )

    def _is_claimed(self, reference: Reference, *, has_likeness: bool) -> bool:
        """Whether the text says that the file is there, rather than showing what one might look like."""
        target, passage = reference.target, reference.passage
        if not has_likeness and _MADE_UP_NAME.search(target.relative.rpartition("/")[2]):
            return False
        if passage.form == "link" or (target.is_own and reference.launch):
            return True
        if not has_likeness and self._is_illustration(reference):
            return False
        folder = target.relative.removeprefix("./").partition("/")[0]
        has_folder = self._snapshot.is_dir(self._skill.path(folder))
        is_main_page = reference.page == self._skill.descriptor_path
        # Projects have a `scripts` and an `assets` folder of their own.
        if folder.startswith("reference") or target.is_own or has_likeness:
            return has_folder or is_main_page
        return has_folder and is_main_page and self._has_its_kind(target.relative)

    def _is_illustration(self, reference: Reference) -> bool:
        passage, (number, start, _, end) = reference.passage, reference.span
        lines = self._snapshot.lines(reference.page)
        above = [lines.line(at)[-300:] for at in reversed(range(max(passage.line - 8, 0), passage.line))]
        if passage.form == "block":
            is_theirs = re.search(r"(?i)\byour\b|user's|project's|\bcreate\b", " ".join(above[:3]))
            return bool(is_theirs or _PROJECT_TOOLS.search(passage.text))
        line = lines.line(number)
        before = line[max(start - 300, 0) : start]
        if _ILLUSTRATES.search(before) or _DOUBTS.match(line, end):
            return True
        list_lead = next((it for it in above if it.strip() and not _LIST_ITEM.match(it)), "")
        if _LIST_ITEM.match(line) and _LEADS_TO_SAMPLES.match(list_lead):
            return True
        # Other pages often describe other skills, so there the text must send the reader to the file.
        return reference.page != self._skill.descriptor_path and not _POINTS.search(before)

    def _has_its_kind(self, relative: str) -> bool:
        """A skill whose scripts are all Python does not mean its own by `scripts/deploy.sh`."""
        suffix = os.path.splitext(relative)[1]
        return suffix not in SCRIPT_SUFFIXES or any(file.endswith(suffix) for file in self._bundle.files)

    def _likeliest(self, relative: str) -> str | None:
        if len(namesakes := self._bundle.namesakes(relative)) == 1:
            return namesakes[0]
        self._guesses += 1
        by_name = {
            file.rpartition("/")[2]: file for file in self._bundle.files if self._guesses <= _MOST_GUESSES
        }
        near = get_close_matches(relative.rpartition("/")[2], by_name, 1, 0.85)
        return by_name[near[0]] if near else None


def _correction(reference: Reference, relative: str, *, is_safe: bool) -> tuple[Fix, ...]:
    old, span = reference.target.relative, reference.span
    is_plain = reference.written.endswith(old) and span.end_column - span.column == len(reference.written)
    if not is_plain or not re.fullmatch(r"[\w./-]+", relative):
        return ()
    edit = Edit(reference.page, span._replace(column=span.end_column - len(old)), relative)
    return (Fix(f"Change to `{relative}`", is_safe, (edit,)),)
