"""All that a rule may know of one skill. Each part is worked out when it is first asked for."""

from typing import TYPE_CHECKING

from cskill.javascript.judge import Judge
from cskill.lazy import lazy
from cskill.rules.catalogue import Catalogue
from cskill.rules.rule import Finding
from cskill.settings.project import ProjectSettings, project_settings
from cskill.skill import contract
from cskill.skill.allow_lists import allowed_names
from cskill.skill.contract import Runtime
from cskill.skill.descriptor import Descriptor
from cskill.skill.library import choose_runtime
from cskill.skill.loading import Fault, Loading, Mention, Owner, Use, unreadable_fault
from cskill.skill.model import Skill, find_entry, read_descriptor
from cskill.skill.specs import Spec, find_specs
from cskill.text import Span
from cskill.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from cskill.javascript.graph import Graph
    from cskill.javascript.modules import Modules


class Context:
    """Short-lived: it does not follow later changes to the snapshot."""

    def __init__(self, snapshot: Snapshot, skill: Skill, judge: Judge, requested: Runtime | None) -> None:
        self.snapshot = snapshot
        self.skill = skill
        self._judge = judge
        self._requested = requested

    @lazy
    def settings(self) -> ProjectSettings:
        return project_settings(self.snapshot, self.skill.folder)

    @lazy
    def runtime(self) -> Runtime:
        return choose_runtime(self.snapshot, self.skill, self._requested).runtime

    @lazy
    def entry(self) -> str | None:
        """One of `contract.ENTRIES`."""
        return find_entry(self.snapshot, self.skill) if self.skill.is_code else None

    @lazy
    def entry_path(self) -> str:
        """The file where loading starts, symlinks resolved; empty if there is none."""
        return self.snapshot.real(self.skill.path(self.entry)) if self.entry else ""

    @lazy
    def is_python(self) -> bool:
        return self.entry == contract.PYTHON_ENTRY

    @lazy
    def arguments_runtime(self) -> Runtime:
        """The generation whose arguments the action gets. A Python action gets those of both."""
        return "any" if self.is_python else self.runtime

    @lazy
    def descriptor_bytes(self) -> bytes | None:
        """None if the descriptor is unreadable or too large to check."""
        data = self.snapshot.read(self.skill.descriptor_path)
        return data if isinstance(data, bytes) and len(data) <= self.settings.limits.file_size else None

    @lazy
    def descriptor(self) -> Descriptor:
        if self.descriptor_bytes is None:
            return Descriptor(None, [], {})
        return read_descriptor(self.snapshot, self.skill)

    @lazy
    def specs(self) -> list[Spec]:
        return find_specs(self.snapshot, self.skill) if self.skill.is_code else []

    @lazy
    def modules(self) -> "Modules":
        from cskill.javascript.modules import Modules

        return Modules(self.snapshot, self._judge, self.settings.limits)

    @lazy
    def graph(self) -> "Graph | None":
        """The import graph of a JavaScript entry."""
        if not self.entry or self.is_python:
            return None
        from cskill.javascript.graph import load_graph

        modules, entry, folder = self.modules, self.entry_path, self.snapshot.real(self.skill.folder)
        key = ("graph", entry, folder, modules.limits)
        return self.snapshot.memo(key, lambda: load_graph(modules, entry, folder))

    @lazy
    def loading(self) -> Loading:
        # A fresh context, so that the memo sees every observation that it rests on.
        fresh = Context(self.snapshot, self.skill, self._judge, None)
        return self.snapshot.memo(("loading", self.skill), fresh._load)

    @property
    def loaded_files(self) -> tuple[str, ...]:
        return self.loading.files

    @property
    def uses(self) -> tuple[Use, ...]:
        return self.loading.facts.uses if self.loading.facts else ()

    @lazy
    def mentions(self) -> list[Mention]:
        if self.skill.kind != "oskill":
            return list(self.loading.mentions)
        return [
            Mention(name, self.skill.descriptor_path, self.descriptor_span(at, at + len(name)), "allow-list")
            for name, at in allowed_names(self.descriptor)
        ]

    @lazy
    def catalogue(self) -> Catalogue:
        """Only for rules that are marked `compares_skills`."""
        return Catalogue(self.snapshot, self.skill, self.runtime)

    def unguarded_uses(self, *owners: Owner) -> list[Use]:
        return [use for use in self.uses if use.owner in owners and not use.has_alternative]

    def generation_of(self, use: Use) -> Runtime:
        """Under `any`, a member of `mainAgent` can still only be one of the main generation."""
        implied = (generation for generation, field in contract.AGENT_FIELDS.items() if field == use.via)
        return next(implied, self.arguments_runtime) if not self.is_python else "any"

    def descriptor_span(self, start: int, end: int) -> Span:
        return self.snapshot.lines(self.skill.descriptor_path).span(start, end)

    def load_findings(self, rule: str) -> list[Finding]:
        """The faults of one rule that were met on the way through the import graph."""
        return [Finding.of(fault) for fault in self.load_faults(rule)]

    def load_faults(self, rule: str) -> list[Fault]:
        return [fault for fault in self._faults if fault.rule == rule]

    @lazy
    def _faults(self) -> tuple[Fault, ...]:
        path = self.skill.descriptor_path
        fault = unreadable_fault(path, self.snapshot.read(path), self.settings.limits.file_size)
        return (fault, *self.loading.faults) if fault else self.loading.faults

    def _load(self) -> Loading:
        if self.is_python:
            from cskill.python import entry as python_entry
            from cskill.python.graph import Graph as PythonGraph

            package, path = (self.skill.path(name) for name in ("src", contract.PYTHON_ENTRY))
            loading = python_entry.load_entry(
                PythonGraph(self.snapshot, package, path, self.settings.limits), path
            )
        elif self.graph:
            from cskill.javascript.entry import load_entry

            loading = load_entry(self.modules, self.graph)
        else:
            loading = Loading()
        return loading
