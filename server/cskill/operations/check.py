"""One check of some skills, from the cache where that holds."""

from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from cskill.base import paths
from cskill.check.cache_file import CacheFile, code_identity
from cskill.check.last_report import load_report, save_report
from cskill.check.report import Report, without_repeats
from cskill.files.snapshot import TYPE, Snapshot
from cskill.languages.node_by_folder import NodeByFolder
from cskill.settings.node import find_node
from cskill.settings.user import UserSettings
from cskill.skills.examples import with_defaults_checked
from cskill.skills.model import Skill, start_folder

if TYPE_CHECKING:
    from cskill.operations.select import Selector


class CheckRequest(NamedTuple):
    arguments: list[str]
    cwd: str
    runtime: str | None = None
    cached: bool = True


def check(request: CheckRequest, user: UserSettings) -> Report:
    find_node(user)  # A setting that names no program stops a command.
    with closing(NodeByFolder(user)) as node_by_folder:
        snapshot = Snapshot()
        results_file = report_file = None
        if request.cached:
            subject = request.cwd, request.arguments, request.runtime
            skills = (
                _selector(snapshot, request, user).all(request.arguments)
                if node_by_folder.differ_by_folder
                else []
            )
            identity = (
                code_identity(),
                node_by_folder.identity(snapshot, (start_folder(skill.folder) for skill in skills)),
                tuple(user.get("python") or ()),
            )
            results_file = CacheFile(user.cache_folder, ("results", subject), identity)
            report_file = CacheFile(user.cache_folder, ("report", subject), identity)
            if report := load_report(report_file):
                return report
        node_by_folder.start()
        # Importing the rules takes about as long as Node needs to start.
        from cskill.check.batch import check_alone, compare
        from cskill.check.cache import Cache
        from cskill.check.checker import Checker

        checker = Checker(snapshot, user, request.runtime, node_by_folder)
        skills, search_notes = skills_to_check(snapshot, request, user)
        facts = dict(snapshot.facts)  # A large check drops facts from the snapshot to save memory.
        cache = Cache(results_file, snapshot, skills) if results_file else None
        results, notes = check_alone(checker, skills, cache)
        compared = compare(checker, results, cache)
        if cache:
            cache.save()
        diagnostics = [found for skill in skills for found in results[skill].diagnostics + compared[skill]]
        report = Report(skills, without_repeats(snapshot, skills, diagnostics), notes + search_notes)
        if report_file and cache and len(cache.results) == len(skills) and not report.notes:
            later = {**cache.facts, **snapshot.facts}
            # If two looks at one path disagree, it changed during the check, and the report cannot be kept.
            if all(key[0] != TYPE or later[key] == fact for key, fact in cache.facts.items()):
                save_report(report_file, report, facts | later, snapshot.created_ns)
        return report


def skills_to_check(
    snapshot: Snapshot, request: CheckRequest, user: UserSettings
) -> tuple[list[Skill], list[str]]:
    """The skills, and notes on what could not be searched. Broken settings stop the command."""
    from cskill.check.checker import with_rule_names_checked
    from cskill.settings.project import project_settings
    from cskill.skills.discovery import unlistable_folders

    selector = _selector(snapshot, request, user)
    skills = selector.all(request.arguments)
    folders = list(filter(snapshot.is_dir, map(selector.path_of, request.arguments)))
    notes = [
        f"The folder {paths.relative(unread, request.cwd)} cannot be read, so it was not searched."
        for folder in folders
        for unread in unlistable_folders(snapshot, folder)
    ]
    if skills and all(skill.traits.is_skill_md for skill in skills):
        notes += _note_on_samples(snapshot, skills)
    all_settings = (project_settings(snapshot, folder) for folder in (*folders, *(s.folder for s in skills)))
    for settings in {settings.path: settings for settings in all_settings}.values():
        with_defaults_checked(snapshot, with_rule_names_checked(settings)).valid(request.cwd)
    return skills, notes


def _note_on_samples(snapshot: Snapshot, skills: list[Skill]) -> list[str]:
    """No rule judges a sample, so a check of samples alone would be green for no reason."""
    from cskill.agent_skills.samples import is_sample

    note = (
        "Nothing was checked: no host loads a sample, such as a skill under `examples/` or `tests/`. "
        "To check one all the same, put an empty cskill.toml beside its SKILL.md."
    )
    return [note] if all(is_sample(snapshot, skill) for skill in skills) else []


def _selector(snapshot: Snapshot, request: CheckRequest, user: UserSettings) -> "Selector":
    from cskill.operations.select import Selector

    return Selector(snapshot, request.cwd, user.wording)
