"""JavaScript, as the rest of cskill sees it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from cskill import contract
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix
from cskill.base.text import Span
from cskill.contract.profile import Profile
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import DRAFT_STRING, Language, Remedy, ReplySyntax, SkillCode, Style
from cskill.languages.loading import Commentary, Entered, Fault, Loading, Mention, Use
from cskill.settings.project import Limits
from cskill.skills.discovery import outermost_root
from cskill.skills.host import host_of
from cskill.skills.library import find_library
from cskill.skills.model import start_folder

if TYPE_CHECKING:
    from cskill.languages.javascript.imports.modules import Modules

_STRING_MEMBERS = """anchor at big blink bold charAt charCodeAt codePointAt concat constructor endsWith fixed
    fontcolor fontsize hasOwnProperty includes indexOf isWellFormed italics lastIndexOf length link
    localeCompare match matchAll normalize padEnd padStart repeat replace replaceAll search slice small split
    startsWith strike sub substr substring sup toLocaleLowerCase toLocaleString toLocaleUpperCase toLowerCase
    toString toUpperCase toWellFormed trim trimEnd trimLeft trimRight trimStart valueOf"""


class JavaScript(Language):
    name = "javascript"
    suffixes = (".mjs", ".js", ".cjs")
    entry = contract.JAVASCRIPT_ENTRIES[0]
    sample_entry = """\
export async function action({ promptText }) {
    const name = promptText.trim() || 'world';
    return `Hello, ${name}!`;
}
"""
    is_loaded_by_library = True
    action_verb = "exports"
    json_parser = "JSON.parse"
    string_members = frozenset(_STRING_MEMBERS.split())
    column_unit = ("utf-16-le", 2)
    draft_tokens = rf"""(?P<comment>//[^\r\n]*|/\*(?:(?!\*/).)*+(?P<ended>\*/)?)|{DRAFT_STRING}|[()\[\]{{}}`]
        |(?:(?<=[(,=:\[!&|?;])|(?<=return))\s*/(?![/*])(?:\\.|\[[^\]\r\n]*\]|[^/\r\n])++/"""
    draft_endings = ("", " {}", " => {}")

    def prepare(self, code: SkillCode, entry: str) -> None:
        from cskill.languages.javascript.checks.graph import prepare

        prepare(_modules(code), *_real_paths(code, code.skill.path(entry)))

    def load(self, code: SkillCode, entry: str) -> Loading:
        from cskill.languages.javascript.checks.entry import load_entry
        from cskill.languages.javascript.checks.graph import load_graph
        from cskill.languages.javascript.checks.risks import find_risks

        modules = _modules(code)
        graph = load_graph(modules, *_real_paths(code, code.skill.path(entry)))
        return load_entry(modules, graph)._replace(risks=tuple(find_risks(modules, graph, code.skill)))

    def module_faults(self, code: SkillCode, path: str) -> Iterable[Fault]:
        from cskill.languages.javascript.checks.graph import load_graph

        return load_graph(_modules(code), *_real_paths(code, path)).faults

    def exported_names(self, code: SkillCode, path: str) -> list[str] | None:
        from cskill.languages.javascript.imports.linking import Linker
        from cskill.languages.javascript.imports.resolution import Resolution

        modules, real = _modules(code), code.snapshot.real(path)
        names = Linker(modules).names(Resolution("file", real))
        # A star whose module is missing gives no names, but does not show that there are none.
        if names is None or (not names and modules.get(real).summary.stars):
            return None
        return sorted(names - {"module.exports"})

    def mentions(self, code: SkillCode, path: str) -> Iterable[Mention]:
        return _modules(code).get(path).mentions

    def possibly_loaded(self, code: SkillCode, files: Sequence[str]) -> Sequence[str]:
        from cskill.languages.javascript.imports.late_imports import possibly_loaded

        return possibly_loaded(_modules(code), files, packages=False)

    def has_in_a_string(self, code: SkillCode, path: str, text: str) -> bool:
        return _modules(code).get(path).scopes().source.has_in_a_string(text)

    def defines_action(self, path: str, data: bytes) -> bool:
        from cskill.languages.javascript.facts.definitions import exports_action

        return exports_action(data)

    def commentary(self, text: str) -> Commentary:
        from cskill.languages.javascript.syntax.comments import commentary

        return commentary(text)

    def runnable_lines(self, text: str) -> dict[int, int]:
        from cskill.languages.javascript.syntax.statements import statement_starts

        return statement_starts(text)

    def fix_missing_action(self, code: SkillCode, loading: Loading) -> Remedy:
        from cskill.languages.javascript.fixes.missing_action import fix_missing_action

        return fix_missing_action(_modules(code), loading)

    def fix_import(self, code: SkillCode, fault: Fault) -> Remedy | None:
        from cskill.languages.javascript.fixes.corrections import correct_import

        modules, project = _modules(code), code.snapshot.real(_project(code))
        correction = correct_import(modules, modules.get(fault.path), fault.span, project)
        if correction is None:
            return None
        specifier, is_safe, edit = correction
        return Remedy(f"Did you mean `{specifier}`?", fixes=(Fix(f"Import `{specifier}`", is_safe, (edit,)),))

    def fix_name(self, code: SkillCode, fault: Fault, loaded: Sequence[str]) -> Remedy | None:
        from cskill.languages.javascript.fixes.names import fix_name

        return fix_name(_modules(code), fault, loaded)

    def fix_export(self, code: SkillCode, fault: Fault) -> tuple[Fix, ...]:
        from cskill.languages.javascript.fixes.names import fix_export

        return fix_export(_modules(code), fault)

    def add_await(self, code: SkillCode, path: str, span: Span) -> tuple[Fix, ...]:
        from cskill.languages.javascript.fixes.names import add_await

        return add_await(_modules(code).get(path), span)

    def rename_member(self, code: SkillCode, use: Use, name: str) -> tuple[Edit, ...] | None:
        from cskill.languages.javascript.fixes.upgrades import rename_member

        return rename_member(_modules(code).get(use.path), use.span, name)

    def upgrade_call(self, code: SkillCode, use: Use, profile: Profile) -> tuple[Edit, ...] | None:
        from cskill.languages.javascript.fixes.upgrades import call_by_name, rewrite_call

        module = _modules(code).get(use.path)
        if use.name in profile.rewrites:
            return rewrite_call(module, use.span, profile.rewrites[use.name])
        is_by_name = (
            use.name in ("skillName", "executeWithReviewMode") and profile.skill_call != "executePrompt"
        )
        return call_by_name(module, use.span, profile.skill_call) if is_by_name else None

    def join_parameters(
        self, code: SkillCode, path: str, second: Span, agent_field: str
    ) -> tuple[Edit, ...] | None:
        from cskill.languages.javascript.fixes.upgrades import one_parameter

        return one_parameter(_modules(code).get(path), second, agent_field)

    def imports_of(self, code: SkillCode, path: str) -> Sequence[str]:
        from cskill.languages.javascript.imports.late_imports import requested_files

        return requested_files(_modules(code), path)

    def edits_for_folder(self, code: SkillCode, folder: str, name: str) -> tuple[Edit, ...]:
        from cskill.languages.javascript.fixes.moving import edits_for_folder

        return tuple(edits_for_folder(_modules(code), _project(code), folder, name))

    def edits_for_move(self, code: SkillCode, source: str, target: str) -> tuple[Edit, ...] | None:
        from cskill.languages.javascript.fixes.moving import edits_for_move

        return edits_for_move(_modules(code), code.skill.folder, _project(code), source, target)

    def uses_in_draft(
        self, text: str, path: str, actions: list[str], entered: Iterable[Entered], limits: Limits
    ) -> tuple[list[Use], bool]:
        from cskill.languages.javascript.checks.following import uses_in_draft

        return uses_in_draft(text, path, actions, entered, limits.nesting)

    @property
    def reply_syntax(self) -> ReplySyntax:
        from cskill.languages.javascript.prompts import REPLY_SYNTAX

        return REPLY_SYNTAX

    def style_of(self, snapshot: Snapshot, path: str) -> Style:
        from cskill.languages.javascript.prompts import style_of

        return style_of(snapshot, path)


def _modules(code: SkillCode) -> "Modules":
    from cskill.languages.javascript.imports.modules import Modules

    snapshot, folder = code.snapshot, code.skill.folder
    node_helper = code.node_by_folder.for_agent_in(snapshot, start_folder(folder))
    library = find_library(snapshot, code.skill)
    # A skill in the library's own checkout is written by the library's authors.
    foreign = (
        library.folder if library and not paths.is_within(snapshot.real(folder), library.folder) else None
    )
    return Modules(snapshot, node_helper, code.limits, host_of(snapshot, folder), foreign)


def _project(code: SkillCode) -> str:
    return outermost_root(code.snapshot, code.skill)


def _real_paths(code: SkillCode, path: str) -> tuple[str, str]:
    """Of the file and of the skill's folder."""
    return code.snapshot.real(path), code.snapshot.real(code.skill.folder)
