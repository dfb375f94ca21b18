"""All that a rule may know of one skill. Each part is worked out when it is first asked for."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from cskill.analysis.other_skills import OtherSkills
from cskill.base.advice import Wording
from cskill.base.text import Span
from cskill.contract.builtin_engine import offered
from cskill.contract.members import Table
from cskill.contract.profile import Profile
from cskill.contract.runtime import AGENT_FIELDS, Runtime, runtime_of
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import Language, SkillCode
from cskill.languages.known import arguments_runtime, language_of
from cskill.languages.loading import Fault, Loading, Mention, Owner, Use, unawaited, unreadable_fault
from cskill.languages.node_by_folder import NodeByFolder
from cskill.settings.project import ProjectSettings, project_settings
from cskill.settings.user import UserSettings
from cskill.skills.allow_lists import allowed_names
from cskill.skills.descriptor import Descriptor, read_descriptor
from cskill.skills.library import choose_runtime, find_entry
from cskill.skills.model import Skill, agent_folder
from cskill.skills.specs import Spec, find_specs

if TYPE_CHECKING:
    from cskill.agent_skills.loading import Readings
    from cskill.skills.input_format.model import InputFormat


class Context:
    """Short-lived: it does not follow later changes to the snapshot."""

    def __init__(
        self,
        snapshot: Snapshot,
        skill: Skill,
        user: UserSettings,
        node_by_folder: NodeByFolder,
        requested: str | None,
        is_fixing: bool = False,
    ) -> None:
        """`requested` is the name of the runtime that the user asked for, if any."""
        self.snapshot = snapshot
        self.skill = skill
        self._user = user
        self._node_by_folder = node_by_folder
        self._requested = requested
        self._is_fixing = is_fixing

    @property
    def wording(self) -> Wording:
        return self._user.wording

    @cached_property
    def settings(self) -> ProjectSettings:
        return project_settings(self.snapshot, self.skill.folder)

    @cached_property
    def runtime(self) -> Runtime:
        return choose_runtime(self.snapshot, self.skill, self._requested).runtime

    @cached_property
    def entry(self) -> str | None:
        """From the skill's folder."""
        return find_entry(self.snapshot, self.skill, self.runtime)

    @cached_property
    def side_module(self) -> str | None:
        """The module beside the descriptor that some versions of the library load."""
        names = reversed(self.skill.traits.side_modules(self.skill.name))
        return next((name for name in names if self.snapshot.is_file(self.skill.path(name))), None)

    @property
    def entry_path(self) -> str:
        """The file where loading starts, symlinks resolved; empty if there is none."""
        return self.snapshot.real(self.skill.path(self.entry)) if self.entry else ""

    @property
    def language(self) -> Language:
        return language_of(self.entry or "")

    @property
    def code(self) -> SkillCode:
        return SkillCode(
            self.snapshot, self.skill, self.settings.limits, self._user, self._node_by_folder, self._is_fixing
        )

    @cached_property
    def is_for_library(self) -> bool:
        """A `SKILL.md` is, if the project is known to use the library and it is in no agent's folder."""
        if not self.skill.traits.is_skill_md:
            return True
        return not self.runtime.is_any and agent_folder(self.skill.folder) is None

    @cached_property
    def is_sample(self) -> bool:
        if not self.skill.traits.is_skill_md:
            return False
        from cskill.agent_skills.samples import is_sample

        return is_sample(self.snapshot, self.skill)

    @property
    def arguments_runtime(self) -> Runtime:
        return arguments_runtime(self.language, self.runtime)

    @cached_property
    def descriptor_bytes(self) -> bytes | None:
        """None if the descriptor is unreadable or too large to check."""
        data = self.snapshot.read(self.skill.descriptor_path)
        return data if isinstance(data, bytes) and len(data) <= self.settings.limits.file_size else None

    @cached_property
    def descriptor(self) -> Descriptor:
        if self.descriptor_bytes is None:
            return Descriptor(None, [], {})
        return read_descriptor(self.snapshot, self.skill)

    @cached_property
    def input_format(self) -> "InputFormat":
        from cskill.skills.input_format.reader import read_input_format

        return read_input_format(self.descriptor)

    @cached_property
    def readings(self) -> "Readings | Fault | None":
        """What the coding agents make of a `SKILL.md`. A fault if its front matter is too large."""
        from cskill.agent_skills.loading import read_header

        data, is_read = self.descriptor_bytes, self.runtime.reads(self.skill.descriptor_name)
        if data is None:
            return None
        return read_header(self.snapshot, self.skill, data, is_for_library=self.is_for_library and is_read)

    @cached_property
    def specs(self) -> list[Spec]:
        return find_specs(self.snapshot, self.skill)

    @cached_property
    def loading(self) -> Loading:
        def load() -> Loading:
            # A memo records only what is looked up inside it, so it cannot use this context's answers.
            fresh = Context(self.snapshot, self.skill, self._user, self._node_by_folder, self._requested)
            if fresh.entry:
                return fresh.language.loader.load(fresh.code, fresh.entry)
            if fresh.side_module and fresh.runtime.first_with(lambda profile: profile.loads_side_modules):
                return fresh.language.loader.load(fresh.code, fresh.side_module)
            return Loading()

        return self.snapshot.memo(("loading", self.skill, self._requested), load)

    @cached_property
    def loaded_files(self) -> tuple[str, ...]:
        return self.loading.files

    @property
    def uses(self) -> tuple[Use, ...]:
        return self.loading.facts.uses if self.loading.facts else ()

    @cached_property
    def mentions(self) -> list[Mention]:
        listed = [
            Mention(name, self.skill.descriptor_path, self.descriptor_span(at, at + len(name)), "allow-list")
            for name, at in allowed_names(self.descriptor, self.skill.traits.skill_lists)
        ]
        return [*listed, *self.loading.mentions]

    @cached_property
    def other_skills(self) -> OtherSkills:
        """Only for rules that are marked `compares_skills`."""
        return OtherSkills(self.snapshot, self.skill, self.runtime)

    def unguarded_uses(self, *owners: Owner) -> list[Use]:
        return [use for use in self.uses if use.owner in owners and not use.has_alternative]

    def runtime_behind(self, use: Use) -> Runtime | None:
        """Even under `any`, an agent's field tells its profile. None if that agent is never passed."""
        runtime = self.arguments_runtime
        if use.via not in AGENT_FIELDS:
            return runtime
        profile = runtime.first_with(lambda profile: profile.agent_field == use.via)
        return profile and runtime_of(profile)

    def usable_members(self, table: Table, runtime: Runtime) -> set[str]:
        """The members of an agent that work for this skill, on the best engine that can run it."""
        if self.language.is_loaded_by_library or table not in ("agent", "llm"):
            return runtime.member_names(table)
        return set().union(*(offered(table, profile, self.language.name) for profile in runtime.profiles))

    def descriptor_span(self, start: int, end: int) -> Span:
        return self.snapshot.lines(self.skill.descriptor_path).span(start, end)

    def faults(self, rule: str) -> list[Fault]:
        """Those of one rule that were met on the way through the import graph."""
        return [fault for fault in self._faults if fault.rule == rule]

    @cached_property
    def _faults(self) -> tuple[Fault, ...]:
        path = self.skill.descriptor_path
        fault = unreadable_fault(path, self.snapshot.read(path), self.settings.limits.file_size)
        facts = self.loading.facts
        promises = [unawaited(use) for use in facts.uses if use.owner == "promise"] if facts else []
        of_loading = filter(None, map(self._on_this_runtime, self.loading.faults))
        of_text = self._agent_skill_faults() if self.skill.traits.is_skill_md else ()
        return tuple(
            dict.fromkeys(
                (*([fault] if fault else ()), *of_loading, *self.loading.risks, *promises, *of_text)
            )
        )

    def _agent_skill_faults(self) -> Iterator[Fault]:
        from cskill.agent_skills.commands import command_faults

        if self.descriptor_bytes is None:
            return
        if isinstance(self.readings, Fault):
            yield self.readings
        # A linked text is checked where its scripts are.
        if self.skill.is_recognised and not self.snapshot.is_link(self.skill.descriptor_path):
            yield from command_faults(self.code)

    def _on_this_runtime(self, fault: Fault) -> Fault | None:
        """A fault that only some of the possible versions meet is a warning."""

        def meets_it(profile: Profile) -> bool:
            if self.entry is None:
                return profile.loads_side_modules and not fault.needs_entry_copy
            return fault.needs_entry_copy in (None, profile.escapes_entry_path)

        if self.runtime.certainly(meets_it) and (self.entry or self.skill.is_recognised):
            return fault
        profile = self.runtime.first_with(meets_it)
        return profile and fault.reworded(f"On the {profile.name} runtime: {fault.message}")._replace(
            severity="warning"
        )
