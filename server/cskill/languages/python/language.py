"""Python, as the rest of cskill sees it."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from cskill import contract
from cskill.base.diagnostics import Edit, Fix
from cskill.base.text import Span
from cskill.files.snapshot import Snapshot
from cskill.languages.action_fixes import exporting, likeliest_action
from cskill.languages.interface import DRAFT_STRING, Language, Remedy, ReplySyntax, SkillCode, Style
from cskill.languages.loading import Commentary, Entered, Fault, Loading, Mention, Use
from cskill.settings.project import Limits
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill

if TYPE_CHECKING:
    from cskill.languages.python.graph import PythonGraph
    from cskill.languages.python.modules import PythonModule


class Python(Language):
    name = "python"
    suffixes = (".py",)
    entry = contract.PYTHON_ENTRY
    sample_entry = """\
def action(args):
    name = args["promptText"].strip() or "world"
    return f"Hello, {name}!"
"""
    is_loaded_by_library = False
    action_verb = "defines"
    json_parser = "json.loads"
    string_members = None
    column_unit = ("utf-8", 1)
    draft_tokens = rf"""(?P<comment>\#[^\r\n]*|(?P<long>'''|\"\"\")(?:(?!(?P=long)).)*+(?P<ended>(?P=long))?)
        |{DRAFT_STRING}|[()\[\]{{}}]"""
    draft_endings = ("", ":", ": pass")

    def load(self, code: SkillCode, entry: str) -> Loading:
        from cskill.languages.python.entry import load_entry

        return load_entry(_graph(code, code.skill.path(entry)), code.skill.path(entry))

    def module_faults(self, code: SkillCode, path: str) -> Iterable[Fault]:
        from cskill.languages.python.names import name_faults

        graph = _graph(code, path)
        return [*graph.faults, *(fault for fault in name_faults(graph) if not fault.severity)]

    def exported_names(self, code: SkillCode, path: str) -> list[str] | None:
        module = _module(code, path)
        public = sorted(name for name in module.bindings if name[0] not in "_*")
        return None if module.tree is None or (not public and "*" in module.bindings) else public

    def mentions(self, code: SkillCode, path: str) -> Iterable[Mention]:
        from cskill.languages.python.value_uses import skill_mentions

        return skill_mentions(_module(code, path))

    def defines_action(self, path: str, data: bytes) -> bool:
        from cskill.languages.python.modules import parse

        return contract.ACTION in parse(path, data).bindings

    def commentary(self, text: str) -> Commentary:
        from cskill.languages.python.comments import commentary

        return commentary(text)

    def runnable_lines(self, text: str) -> dict[int, int]:
        from cskill.languages.python.statements import runnable_lines

        return dict.fromkeys(runnable_lines(text), 0)

    def interpreter(self, snapshot: Snapshot, skill: Skill, user: UserSettings) -> tuple[str, str, bool]:
        from cskill.languages.python.environment import environment_for

        found = environment_for(snapshot, skill, user)
        return found.problem or found.interpreter, found.origin, not found.problem

    def fix_missing_action(self, code: SkillCode, loading: Loading) -> Remedy:
        found = likeliest_action(loading, exported=True)
        if found is None:
            return Remedy("Add `def action(args):`.")
        name, declaration = found
        fixes = exporting(code.snapshot, loading.files[0], name, f"action = {name}")
        return Remedy(f"Rename `{name}`, or add `action = {name}`.", declaration.span, fixes)

    def fix_name(self, code: SkillCode, fault: Fault, loaded: Sequence[str]) -> Remedy | None:
        from cskill.languages.python.name_fixes import fix_name

        return fix_name(_graph(code, loaded[0]), fault)

    def fix_export(self, code: SkillCode, fault: Fault) -> tuple[Fix, ...]:
        from cskill.languages.python.name_fixes import fix_export

        return fix_export(_graph(code, fault.path), fault)

    def add_await(self, code: SkillCode, path: str, span: Span) -> tuple[Fix, ...]:
        from cskill.languages.python.name_fixes import add_await

        return add_await(_module(code, path), span)

    def edits_for_move(self, code: SkillCode, source: str, target: str) -> tuple[Edit, ...] | None:
        from cskill.languages.python.moving import can_move

        return () if can_move(code.snapshot, code.skill.folder, source, target) else None

    def uses_in_draft(
        self, text: str, path: str, actions: list[str], entered: Iterable[Entered], limits: Limits
    ) -> tuple[list[Use], bool]:
        from cskill.languages.python.following import uses_in_draft

        return uses_in_draft(text, path, actions, entered)

    def as_library_spells(self, code: str) -> str:
        """A Python skill may write methods and options in snake case."""
        return re.sub(r"_([a-z])", lambda match: match[1].upper(), code)

    def other_member_shape(self, before: str) -> str:
        """A key in quotes, or else a keyword argument."""
        return '"{}"' if re.search(r"(?:\[|\.get\()\s*$", before) else "{}=None"

    def script(self, text: str, path: str) -> Any:
        from cskill.languages.python.inference import script

        return script(text, path)

    @property
    def reply_syntax(self) -> ReplySyntax:
        from cskill.languages.python.prompts import REPLY_SYNTAX

        return REPLY_SYNTAX

    def style_of(self, snapshot: Snapshot, path: str) -> Style:
        from cskill.languages.python.prompts import PythonStyle

        return PythonStyle()


def _graph(code: SkillCode, path: str) -> "PythonGraph":
    from cskill.languages.python.environment import environment_for
    from cskill.languages.python.graph import PythonGraph

    environment = environment_for(code.snapshot, code.skill, code.user)
    return PythonGraph(code.snapshot, code.skill.path("src"), path, code.limits, environment)


def _module(code: SkillCode, path: str) -> "PythonModule":
    from cskill.languages.python.modules import read_module

    return read_module(code.snapshot, path, code.limits.file_size)
