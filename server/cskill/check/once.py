"""One check of some paths, as a command makes it."""

import os
from contextlib import closing

from cskill.check.cache_file import CacheFile, code_identity
from cskill.check.last_report import load_report, save_report
from cskill.check.report import Report
from cskill.javascript.judge import Judge
from cskill.settings.node import find_node
from cskill.settings.user import UserSettings
from cskill.skill.contract import Runtime
from cskill.workspace.snapshot import ENTRY, Snapshot


def check_paths(arguments: list[str], user: UserSettings, runtime: Runtime | None, *, cached: bool) -> Report:
    find_node(user)  # A setting that names no program stops a command.
    with closing(Judge.of(user)) as judge:
        results_file = report_file = None
        if cached:
            subject = [os.path.abspath(argument) for argument in arguments], runtime
            identity = code_identity(), judge.identity()
            results_file = CacheFile(user.cache_folder, ("results", subject), identity)
            report_file = CacheFile(user.cache_folder, ("report", subject), identity)
            if report := load_report(report_file):
                return report
        judge.start()
        # Importing the rules takes about as long as Node needs to start.
        from cskill.check.batch import check_alone
        from cskill.check.cache import Cache
        from cskill.check.checker import Checker
        from cskill.check.selection import select_skills

        snapshot = Snapshot()
        checker = Checker(snapshot, user, runtime, judge)
        skills, search_notes = select_skills(snapshot, arguments)
        facts = dict(snapshot.facts)  # Checking may forget some.
        cache = Cache(results_file, snapshot, skills) if results_file else None
        results, notes = check_alone(checker, skills, cache)
        diagnostics = [
            found
            for skill, result in results.items()
            for found in result.diagnostics + checker.compare(skill, result)
        ]
        report = Report(skills, diagnostics, notes + search_notes)
        if report_file and cache and len(cache.entries) == len(skills) and not report.notes:
            later = {**cache.facts, **snapshot.facts}
            # Two looks at one entry that disagree mean that it changed during the check.
            if all(key[0] != ENTRY or later[key] == fact for key, fact in cache.facts.items()):
                save_report(report_file, report, facts | later, snapshot.created_ns)
        return report
