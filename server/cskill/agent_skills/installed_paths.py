"""Paths that lead to a file in the author's checkout, but not once the skill is installed."""

import os
import re

from cskill.agent_skills.claims import MADE_UP_NAME, Claims
from cskill.agent_skills.locating import BUNDLE_FOLDERS, HOME_FOLDER
from cskill.agent_skills.manual import Manual, Reference
from cskill.agent_skills.repeats import Occurrence
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix, Severity
from cskill.base.lazy_pattern import lazy_pattern
from cskill.contract.coding_agents import AGENT_FOLDERS, CODING_AGENTS, INSTALLER
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import Fault
from cskill.settings.project import project_settings
from cskill.skills.ignores import repository_root
from cskill.skills.model import Skill

_SKILL_DIR, _PLUGIN_ROOT = "${CLAUDE_SKILL_DIR}", "${CLAUDE_PLUGIN_ROOT}"
_VARIABLE = lazy_pattern(
    r"\$(?P<brace>\{)?(?P<name>CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT|PROJECT_DIR))(?(brace)\}|\b)"
)
_ANY_USER = lazy_pattern(r"(?i)you\w*|your.*|username|name|x+|example|claude|.*[^\w.-].*|\.+")
_USUAL_ACCOUNT = lazy_pattern(
    r"(?i)user\d?|dev|ubuntu|node|runner|agent|app|vscode|shared|ec2-user|sandbox|oai|jovyan|linuxbrew|pi"
)
_FOR_PEOPLE = lazy_pattern(
    r"(?i)SKILL\.md|(?:readme|licen[cs]e|contributing|changelog|notice|agents|claude)\b.*"
)
_AN_AGENTS_FOLDER = lazy_pattern(r"(?:^|/)\.\w")


class InstalledPaths:
    def __init__(self, snapshot: Snapshot, skill: Skill, manual: Manual, claims: Claims) -> None:
        self._snapshot = snapshot
        self._skill = skill
        self._manual = manual
        self._bundle = manual.bundle
        self._claims = claims

    def fault(self, reference: Reference) -> Occurrence | None:
        """For a file that was found where the text says, or a path through somebody's home."""
        target = reference.target
        if target.start == "home":
            return self._in_a_home(reference)
        may_be_a_plugin = target.start == "plugin" and not self._bundle.installation.is_plugin
        if not self._bundle.is_at_hand(target.path) and not may_be_a_plugin:
            return self.outside(reference, target.path)
        if target.start == "name":
            return self._by_name(reference)
        return self._unset(reference) if target.start else self._from_the_project(reference)

    def found_elsewhere(self, reference: Reference, path: str) -> Occurrence | None:
        """The path finds nothing, but `path` is the file that it means."""
        target, installation = reference.target, self._bundle.installation
        if not self._bundle.is_at_hand(path):
            return self.outside(reference, path)
        if target.start == "plugin" and not installation.is_plugin and reference.passage.role != "hook":
            return self._without_a_plugin(reference, path)
        relative, meant = target.relative.removeprefix("./"), self._spelled(reference, path)
        if target.start:
            place = "skill" if target.is_own else target.start
            message = f"The {place} has no `{relative}`. That file is at `{meant}`."
            return self._said(reference, message, ("level", target.start), meant=meant)
        if reference.launch is None or self._is_in_the_project(relative):
            return None
        if owner := self._bundle.other_owner(path):
            message = f"The skill has no `{relative}`. That script is in the skill `{owner}`, at `{meant}`."
            # Where the text names that skill, the agent finds the script all the same.
            is_named = self._manual.says(re.escape(owner))
            return self._said(reference, message, owner, "hint" if is_named else None, meant)
        return self._from_the_top(reference, path) if installation.is_plugin else None

    def outside(self, reference: Reference, path: str) -> Occurrence | None:
        target, name = reference.target, os.path.basename(path)
        owner = self._bundle.other_owner(self._snapshot.real(path))
        if not self._snapshot.is_file(path) or _FOR_PEOPLE.fullmatch(name):
            return None
        # A path that climbs further means some file of the system's.
        top = repository_root(self._snapshot, self._skill.folder)
        top = top or os.path.normpath(os.path.join(self._bundle.installation.top, "../../.."))
        if not paths.is_within(path, top):
            return None
        if not owner and self._claims.is_about_installing(reference):
            return None
        severity: Severity | None = None
        if reference.launch is None:
            if self._claims.is_illustration(reference):
                return None
            # A bare path may be the user's, and a link to another skill may only be further reading.
            is_read = reference.passage.form == "block" or self._claims.tells_to_read(reference)
            is_needed = is_read or target.start or (not owner and self._claims.tells_to_see(reference))
            is_sure = (target.is_there or target.start) and reference.page == self._skill.descriptor_path
            severity = None if is_needed and is_sure else "hint"
        elif not (target.is_there or target.start or owner):
            if "/" not in target.relative.removeprefix("./") or self._claims.is_illustration(reference):
                return None
            severity = "hint" if self._claims.is_for_maintainers(reference) else None
        if self._is_linked_into(top):
            severity = "hint"
        whole = "plugin" if self._bundle.installation.is_plugin else "skill"
        if owner:
            message = (
                f"`{name}` is in the skill `{owner}`, so it is missing where this {whole} is installed alone."
            )
        else:
            there = paths.relative(path, self._skill.folder)
            message = f"`{name}` is outside the {whole}, at `{there}`, so an installed copy lacks it."
        return self._said(reference, message, ("outside", owner), severity)

    def _unset(self, reference: Reference) -> Occurrence | None:
        """The path starts with a variable or a placeholder that nothing fills in."""
        target, role, written = reference.target, reference.passage.role, reference.written
        start, variable = written.partition("/")[0], _VARIABLE.match(written)
        meant = self._spelled(reference, target.path)
        is_entered = reference.is_after_cd and target.start == "plugin" and variable is None
        if is_entered or self._manual.says(re.escape(start.strip("${}")) + "="):
            return None
        if role == "hook":
            message = f"Claude Code does not set `{start}` for a hook. Write `{meant}`."
            return self._said(reference, message, role, meant=meant) if target.is_own else None
        if variable is None:
            message = f"Claude Code runs this as it stands, and does not fill in `{start}`. Write `{meant}`."
            return self._said(reference, message, start, meant=meant) if role == "loading" else None
        if (others := self._hosts_without_variables()) and not role:
            plain = paths.relative(target.path, self._skill.folder)
            message = f"Only Claude Code fills in `{start}`. In {others}, this path starts at the root."
            return self._said(reference, message, "host", meant=plain)
        installation = self._bundle.installation
        is_from_the_skill = target.path == os.path.normpath(self._skill.path(target.relative))
        if target.start == "plugin" and not installation.is_plugin and is_from_the_skill:
            return self._without_a_plugin(reference, target.path)
        if variable["brace"] or reference.page != self._skill.descriptor_path:
            return None
        braced = f"${{{variable['name']}}}"
        message = f"Claude Code fills in only `{braced}`, with braces. The shell has no `{start}`."
        is_certain = role == "loading" or (reference.launch and target.start != "project")
        meant = braced + written[variable.end() :]
        return self._said(reference, message, start, None if is_certain else "hint", meant)

    def _without_a_plugin(self, reference: Reference, path: str) -> Occurrence:
        meant = self._spelled(reference, path)
        message = f"The skill is in no plugin, so `{_PLUGIN_ROOT}` is not set. Write `{meant}`."
        return self._said(reference, message, "no plugin", meant=meant)

    def _from_the_project(self, reference: Reference) -> Occurrence | None:
        """An agent reads a relative path from the skill's folder, but the host's shell does not."""
        role, relative = reference.passage.role, reference.target.relative.removeprefix("./")
        is_ours = reference.launch or (
            relative.partition("/")[0] in BUNDLE_FOLDERS and self._snapshot.is_file(reference.target.path)
        )
        if role not in ("loading", "hook") or reference.is_after_cd or not is_ours:
            return None
        if self._is_in_the_project(relative):
            return None
        meant = self._spelled(reference, reference.target.path)
        message = f"Claude Code runs this in the user's project, which has no `{relative}`. Write `{meant}`."
        return self._said(reference, message, ("folder", role), meant=meant)

    def _by_name(self, reference: Reference) -> Occurrence | None:
        """The path leads to the skill's folder by its name."""
        target = reference.target
        start = reference.written.replace("\\", "/").removesuffix(target.relative).rstrip("/")
        name = start.rpartition("/")[2]
        if name != self._skill.name and reference.launch and not self._is_also_called(name):
            meant = self._spelled(reference, target.path)
            message = f"This path leads through a skill `{name}`, but `{target.relative}` is in this one."
            return self._said(reference, message, start, meant=meant)
        if HOME_FOLDER.match(start):
            return self._through_the_checkout(reference, start)
        project = self._bundle.installation.project
        if not self._is_used(reference) or "path/to" in start:
            return None
        if re.match(r"[A-Za-z]:/|/(?:opt|srv|Volumes|media|root|mnt/[a-z])/(?!\.)", start):
            return self._only_the_authors(reference, None if start[1] == ":" else "hint")
        if not re.fullmatch(r"[\w.][\w./-]*", start):
            return None
        if self._is_in_the_project(start) or (not project and _AN_AGENTS_FOLDER.search(start)):
            return None
        return self._from_the_top(reference, target.path)

    def _from_the_top(self, reference: Reference, path: str) -> Occurrence:
        meant, is_run_by_host = self._spelled(reference, path), reference.passage.role in ("loading", "hook")
        message = (
            f"`{reference.written}` starts above the skill's folder, and an agent works in the user's "
            "project."
        )
        severity: Severity | None = None if is_run_by_host else "hint"
        if path == self._skill.folder:
            return self._said(reference, message, "top", severity)
        return self._said(reference, f"{message} Write `{meant}`.", "top", severity, meant)

    def _through_the_checkout(self, reference: Reference, start: str) -> Occurrence | None:
        home = HOME_FOLDER.match(start)
        assert home is not None
        below, user = start[home.end() :], home["user"]
        is_anybodys = not user or _USUAL_ACCOUNT.fullmatch(user)
        if (below.startswith(".") if is_anybodys else _ANY_USER.fullmatch(user)) or self._is_set_up(below):
            return None
        # A skill in somebody's own home folder is for them alone.
        if self._bundle.installation.project and not repository_root(self._snapshot, self._skill.folder):
            return None
        return self._only_the_authors(reference, None if self._is_used(reference) else "hint")

    def _only_the_authors(self, reference: Reference, severity: Severity | None) -> Occurrence:
        meant = self._spelled(reference, reference.target.path) if reference.target.relative else None
        message = f"`{reference.written}` leads through the author's own folders, which other users lack."
        return self._said(reference, message, "checkout", severity, meant)

    def _is_used(self, reference: Reference) -> bool:
        return bool(reference.launch) or reference.passage.is_shell or self._claims.tells_to_read(reference)

    def _in_a_home(self, reference: Reference) -> Occurrence | None:
        """It may be a tool that the user installs there, unless it names a user or is in this repository."""
        steps = reference.target.relative.split("/")
        tails = ("/".join(steps[at:]) for at in range(1, min(len(steps) - 1, 8)))
        if reference.launch is None or self._claims.is_illustration(reference):
            return None
        home = HOME_FOLDER.match(written := reference.written.replace("\\", "/"))
        names_a_user = home and home["user"] and not _USUAL_ACCOUNT.fullmatch(home["user"])
        is_ours = names_a_user or any(map(self._bundle.in_the_project, tails))
        unfixable = reference._replace(target=reference.target._replace(relative=""))
        return self._through_the_checkout(unfixable, written) if is_ours else None

    def _is_set_up(self, below_home: str) -> bool:
        """The text tells the user to put it there."""
        folder = re.escape(below_home.partition("/")[0])
        return self._manual.says(rf"(?i)\b(?:clone|mkdir|install\w*)\b[^\n]{{0,200}}/{folder}\b")

    def _is_also_called(self, name: str) -> bool:
        """Installers name the folder after the front matter."""
        is_declared = self._manual.says(rf"""(?m)^name: *["']?{re.escape(name)}["']?\s*$""")
        return is_declared or MADE_UP_NAME.search(name) is not None

    def _is_linked_into(self, project: str) -> bool:
        """It may then be kept for that project alone."""
        links = (paths.join(project, f"{folder}/{self._skill.name}") for folder in AGENT_FOLDERS)
        is_linked = any(
            it != self._skill.folder and self._snapshot.real(it) == self._skill.folder for it in links
        )
        return is_linked and not self._bundle.installation.is_plugin

    def _is_in_the_project(self, relative: str) -> bool:
        project = self._bundle.installation.project
        return bool(project and self._snapshot.kind(os.path.normpath(os.path.join(project, relative))))

    def _hosts_without_variables(self) -> str:
        """A skill that Claude Code meets is taken to be for it, unless the settings ask for others too."""
        hosts = self._manual.hosts
        if "claude" in hosts:
            hosts = list(project_settings(self._snapshot, self._skill.folder).skill_hosts)
        return " and ".join(CODING_AGENTS[it].title for it in hosts if it not in ("claude", INSTALLER))

    def _spelled(self, reference: Reference, path: str) -> str:
        """A way to write the path that works in that place."""
        role, installation = reference.passage.role, self._bundle.installation
        from_the_skill = paths.relative(path, self._skill.folder)
        is_for_claude = role or reference.target.start == "plugin" or _VARIABLE.match(reference.written)
        is_plugins = installation.is_plugin and not self._bundle.holds(path) and self._bundle.installs(path)
        # In a hook, the plugin's variable is the skill's folder if there is no plugin.
        if role == "hook" or (is_plugins and (is_for_claude or not reference.target.start)):
            return f"{_PLUGIN_ROOT}/{paths.relative(path, installation.top)}"
        if is_for_claude:
            return f"{_SKILL_DIR}/{from_the_skill}"
        start = reference.written.removesuffix(reference.target.relative)
        return (start if reference.target.start == "skill" else "") + from_the_skill

    def _said(
        self,
        reference: Reference,
        message: str,
        cause: object,
        severity: Severity | None = None,
        meant: str | None = None,
    ) -> Occurrence:
        page, span = reference.page, reference.span
        is_plain = (
            self._snapshot.lines(page).line(span.line)[span.column : span.end_column] == reference.written
        )
        fixes = (
            (Fix(f"Change to `{meant}`", False, (Edit(page, span, meant),)),) if meant and is_plain else ()
        )
        fault = Fault("missing-resource", message, page, span, severity=severity, fixes=fixes)
        name = os.path.basename(reference.target.path)
        return Occurrence(fault, cause, name if name in message else "")
