"""Whether each file that the text names will be there once the skill is installed."""

import os
import re
from difflib import get_close_matches

from cskill.agent_skills.claims import Claims
from cskill.agent_skills.installed_paths import InstalledPaths
from cskill.agent_skills.locating import BUNDLE_FOLDERS
from cskill.agent_skills.manual import Manual, Reference
from cskill.agent_skills.repeats import Occurrence
from cskill.agent_skills.runners import SCRIPT_SUFFIXES
from cskill.base.diagnostics import Edit, Fix, Severity
from cskill.base.lazy_pattern import lazy_pattern
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import Fault
from cskill.skills.ignores import git_ignores
from cskill.skills.model import Skill

_FILE = lazy_pattern(r".*[^/.]\.[A-Za-z]\w{0,7}")
_USERS_FOLDERS = (
    "src",
    "tests",
    "docs",
    "data",
    "out",
    "output",
    "outputs",
    "reports",
    "results",
    "logs",
    "state",
)
_PROGRAMS = (*SCRIPT_SUFFIXES, ".rb", ".pl", ".php", ".lua", ".jl", ".swift", ".R", ".ps1")
_MOST_GUESSES = 50


class Resources:
    def __init__(self, snapshot: Snapshot, skill: Skill, manual: Manual) -> None:
        self._snapshot = snapshot
        self._skill = skill
        self._manual = manual
        self._bundle = manual.bundle
        self._claims = Claims(snapshot, skill, manual)
        self._installed = InstalledPaths(snapshot, skill, manual, self._claims)
        self._guesses = 0

    def fault(self, reference: Reference) -> Occurrence | None:
        target, is_run = reference.target, reference.launch is not None
        if target.other_case and (is_run or "/" in target.relative or reference.passage.form == "link"):
            message = f"The file is spelled `{target.other_case}`, so on Linux this path finds nothing."
            fault = _fault(reference, message, _correction(reference, target.other_case, is_safe=True))
            return Occurrence(fault, "case", target.other_case) if _FILE.fullmatch(target.relative) else None
        if target.is_there or target.start == "home":
            found = self._installed.fault(reference)
        elif (is_run or _FILE.fullmatch(target.relative)) and (target.start or not reference.is_elsewhere):
            found = self._absence(reference)
        else:
            return None
        return None if found is None or self._claims.is_tested(reference) else found

    def _absence(self, reference: Reference) -> Occurrence | None:
        target, is_run = reference.target, reference.launch is not None
        if elsewhere := self._elsewhere(reference):
            is_pointed_at = "/" in target.relative and self._claims.tells_to_read(reference)
            is_named = (target.start or is_pointed_at) and not self._claims.is_illustration(reference)
            found = self._installed.found_elsewhere(reference, elsewhere) if is_run or is_named else None
        elif not self._is_meant_as_bundled(reference) or git_ignores(self._snapshot, target.path):
            return None
        elif sibling := self._bundle.in_a_sibling(target.relative, reference.page):
            found = self._installed.found_elsewhere(reference, sibling) if is_run else None
        else:
            found = self._missing(reference)
        return None if found is None or self._claims.is_output(reference) else found

    def _elsewhere(self, reference: Reference) -> str | None:
        """The file that the path finds from another folder than the one that it starts at."""
        target = reference.target
        if target.start in ("plugin", "project"):
            inside = f"/{target.relative}".rpartition(f"/{self._skill.name}/")[2].lstrip("/")
            if self._snapshot.is_file(own := os.path.normpath(self._skill.path(inside))):
                return own
        return None if target.relative.startswith("../") else self._bundle.in_the_project(target.relative)

    def _missing(self, reference: Reference) -> Occurrence | None:
        target = reference.target
        relative = target.relative.removeprefix("./")
        meant = self._likeliest(relative) if target.start in ("", "skill", "name") else None
        severity = self._certainty(reference, has_likeness=meant is not None)
        if severity is None or self._claims.is_placeholder(reference, has_likeness=meant is not None):
            return None
        place = target.start if target.start in ("plugin", "project") else "skill"
        message = f"The {place} has no `{relative}`." + (f" Did you mean `{meant}`?" if meant else "")
        is_main_page = reference.page == self._skill.descriptor_path
        fixes = _correction(reference, meant, is_safe=False) if meant and is_main_page else ()
        fault = _fault(reference, message, fixes)._replace(
            severity=None if severity == "warning" else severity
        )
        # Files that all moved, that went with their folder, or that an outdated page names are one fault.
        folder = os.path.dirname(target.path)
        if meant and os.path.basename(meant) == os.path.basename(relative):
            return Occurrence(fault, (folder, os.path.dirname(meant)), relative)
        is_one_of_many = not meant and not (is_main_page and self._snapshot.is_dir(folder))
        return Occurrence(
            fault, folder if is_one_of_many else target.path, relative if is_one_of_many else ""
        )

    def _is_meant_as_bundled(self, reference: Reference) -> bool:
        target, passage = reference.target, reference.passage
        top, slash, _ = target.relative.removeprefix("./").partition("/")
        is_main_page = reference.page == self._skill.descriptor_path
        if target.start == "plugin":
            return bool(reference.launch or passage.role) or self._snapshot.is_dir(
                os.path.dirname(target.path)
            )
        if not self._bundle.holds(target.path):
            if target.start == "project":
                return passage.role in ("loading", "hook")
            is_beside = self._snapshot.is_dir(os.path.dirname(target.path)) and self._bundle.installs(
                target.path
            )
            return bool(reference.launch and (target.is_own or is_beside))
        if target.start or (slash and top in BUNDLE_FOLDERS):
            return True
        if passage.form == "link":
            return is_main_page and (
                self._snapshot.is_dir(self._skill.path(top)) if slash else top.endswith(".md")
            )
        stem, suffix = os.path.splitext(target.relative)
        if top == "templates" and is_main_page:
            is_renamed = any(os.path.splitext(file)[0] == stem for file in self._bundle.files)
            if is_renamed or (
                self._bundle.namesakes(target.relative) and self._claims.tells_to_see(reference)
            ):
                return True
        return (
            bool(slash)
            and top.lower() not in _USERS_FOLDERS
            and any(file.startswith(f"{top}/") and file.endswith(suffix) for file in self._bundle.files)
        )

    def _certainty(self, reference: Reference, *, has_likeness: bool) -> Severity | None:
        """How surely the text says that the file is there, rather than showing what one might look like."""
        target, passage = reference.target, reference.passage
        is_main_page = reference.page == self._skill.descriptor_path
        if target.start == "plugin" and not passage.role:
            # Skills that teach how to write a plugin are full of these.
            is_run = reference.launch and self._bundle.installation.is_plugin
            is_likely = is_main_page and (is_run or self._snapshot.is_dir(os.path.dirname(target.path)))
            return "warning" if is_likely and not self._claims.is_illustration(reference) else None
        if not is_main_page and re.search(r"(?i)example|sample|template", os.path.basename(reference.page)):
            return "warning" if target.start else None
        if passage.role and reference.launch and self._bundle.installation.project:
            return "warning"
        if passage.form == "link" or (target.start and (reference.launch or passage.role)):
            return "warning"
        if (self._claims.teaches_skills or not has_likeness) and self._claims.is_illustration(reference):
            return None
        folder = target.relative.removeprefix("./").partition("/")[0]
        has_folder = folder == os.pardir or self._snapshot.is_dir(self._skill.path(folder))
        # Projects have a `scripts` and an `assets` folder of their own.
        if target.start and not has_likeness and not target.relative.endswith((".md", *SCRIPT_SUFFIXES)):
            # A skill may keep settings or results in its folder.
            return "warning" if folder in (*BUNDLE_FOLDERS, "templates") and is_main_page else None
        if folder.startswith("reference") or target.start or has_likeness:
            return "warning" if has_folder or is_main_page else None
        if not is_main_page:
            return None
        if (has_folder and self._has_its_kind(target.relative)) or self._claims.is_called_bundled(reference):
            return "warning"
        return "hint" if reference.launch and not self._manual.says("git clone") else None

    def _has_its_kind(self, relative: str) -> bool:
        """A skill whose scripts are all Python does not mean its own by `scripts/deploy.sh`."""
        suffix = os.path.splitext(relative)[1]
        return suffix not in _PROGRAMS or any(file.endswith(suffix) for file in self._bundle.files)

    def _likeliest(self, relative: str) -> str | None:
        if len(namesakes := self._bundle.namesakes(relative)) == 1:
            return namesakes[0]
        self._guesses += 1
        by_name = {
            file.rpartition("/")[2]: file for file in self._bundle.files if self._guesses <= _MOST_GUESSES
        }
        near = get_close_matches(relative.rpartition("/")[2], by_name, 1, 0.85)
        return by_name[near[0]] if near else None


def _fault(reference: Reference, message: str, fixes: tuple[Fix, ...]) -> Fault:
    return Fault("missing-resource", message, reference.page, reference.span, fixes=fixes)


def _correction(reference: Reference, relative: str, *, is_safe: bool) -> tuple[Fix, ...]:
    old, span = reference.target.relative, reference.span
    is_plain = reference.written.endswith(old) and span.end_column - span.column == len(reference.written)
    if not is_plain or not re.fullmatch(r"[\w./-]+", relative):
        return ()
    edit = Edit(reference.page, span._replace(column=span.end_column - len(old)), relative)
    return (Fix(f"Change to `{relative}`", is_safe, (edit,)),)
