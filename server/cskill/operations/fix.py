"""Applies the fixes of a check, or shows them as a patch."""

import os

from cskill.base import paths
from cskill.base.patches import file_diff
from cskill.check.checker import Checker
from cskill.check.fixes import Changes, settle
from cskill.check.report import Fixed
from cskill.files.snapshot import Snapshot
from cskill.files.writing.edit_log import EditLog
from cskill.operations.check import CheckRequest, skills_to_check
from cskill.operations.select import Selector
from cskill.settings.node import find_node
from cskill.settings.user import UserSettings
from cskill.skills.ignores import repository_root


def with_stable_arguments(request: CheckRequest, user: UserSettings) -> CheckRequest:
    """A fix can move the very file that was asked for, or change a title, so these become their skills'
    folders.
    """
    selector = Selector(Snapshot(), request.cwd, user.wording)
    arguments = []
    for argument in request.arguments:
        is_searched = selector.snapshot.is_dir(path := selector.path_of(argument))
        skills = selector.all([argument])
        is_found_there = all(paths.is_within(skill.folder, path) for skill in skills)
        arguments.append(argument if is_searched and is_found_there else skills[0].folder)
    return request._replace(arguments=arguments)


def fix(request: CheckRequest, user: UserSettings, *, unsafe: bool, write: bool) -> Fixed:
    log = EditLog(user.state_folder)
    notes = log.recover(_places(request)) if write else []
    find_node(user)  # A setting that names no program stops a command.
    with Checker(Snapshot(), user, request.runtime) as checker:
        changes = settle(checker, lambda: skills_to_check(checker.snapshot, request, user)[0], unsafe=unsafe)
    if not write:
        return Fixed(changes.applied, patch_of(changes, checker.snapshot, request.cwd), notes)
    changes.write(log)
    return Fixed(changes.applied, None, notes)


def was_interrupted(request: CheckRequest, user: UserSettings) -> bool:
    return EditLog(user.state_folder).has_unfinished(_places(with_stable_arguments(request, user)))


def _places(request: CheckRequest) -> list[str]:
    return [os.path.join(request.cwd, argument) for argument in request.arguments]


def patch_of(changes: Changes, snapshot: Snapshot, cwd: str) -> str:
    diffs = []
    # Moves go last: git would take a plain diff after one for a part of it.
    for source, target, before, after in sorted(changes.files.values(), key=lambda c: c.source != c.target):
        if source == target:
            diffs.append(file_diff(before, after, paths.relative(target, cwd)))
        else:
            # Git reads the paths of a move from the top of the repository, wherever it is started.
            top = repository_root(snapshot, cwd) or cwd
            diffs.append(file_diff(before, after, paths.relative(target, top), paths.relative(source, top)))
    return "".join(diffs)
