"""Applies the fixes of a check, or shows them as a patch."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from cskill.base import paths
from cskill.base.diagnostics import Fix
from cskill.base.errors import UsageError
from cskill.changes import may_have_unfinished
from cskill.changes.transaction import Transaction
from cskill.check.checker import Checker
from cskill.check.fixes import AppliedFixes, settle
from cskill.check.report import Fixed
from cskill.files.snapshot import Snapshot
from cskill.operations.check import CheckRequest, skills_to_check
from cskill.operations.select import Selector
from cskill.operations.undo import places_of
from cskill.settings.node import find_node
from cskill.settings.user import UserSettings


def fix(
    request: CheckRequest, user: UserSettings, *, unsafe: bool, write: bool
) -> tuple[CheckRequest, Fixed]:
    """Also gives the request that means the same skills afterwards."""
    find_node(user)  # A setting that names no program stops a command.
    with changing(request, user, write=write) as (request, transaction):
        with Checker(Snapshot(), user, request.runtime, is_fixing=True) as checker:
            skills = skills_to_check(checker.snapshot, request, user)[0]
            fixes = settle(checker, skills, unsafe=unsafe)
        changes = fixes.as_change("check --fix")
        if transaction is None:
            return request, Fixed(fixes.applied, changes.diff(request.cwd))
        transaction.require_writable(changes.files)
        transaction.write(changes)
    if changes.folder_moves:
        request = request._replace(arguments=[skill.folder for skill in fixes.skills_now(skills)])
    return request, Fixed(fixes.applied, None, transaction.notes)


def write_fix(fix: Fix, user: UserSettings, base: str, unsaved: Collection[str]) -> list[str]:
    """Returns the files that it changed."""
    with Transaction(user.state_folder, fix.files, base) as transaction:
        fixes = AppliedFixes(Snapshot())
        if not fixes.apply(fix):
            raise UsageError("This fix no longer applies.")
        changes = fixes.as_change("check --fix")
        transaction.require_writable(changes.files, unsaved)
        transaction.write(changes)
    return changes.changed


@contextmanager
def changing(
    request: CheckRequest, user: UserSettings, *, write: bool
) -> Iterator[tuple[CheckRequest, Transaction | None]]:
    """The request with stable arguments and, unless it is only a preview, its transaction."""
    if not write:
        yield _with_stable_arguments(request, user), None
        return
    with Transaction(user.state_folder, (), request.cwd) as transaction:
        if may_have_unfinished(user.state_folder):  # Finding the places takes a search for skills.
            selector = Selector(Snapshot(), request.cwd, user.wording)
            transaction.recover(places_of(selector, request.arguments, transaction.history))
        yield _with_stable_arguments(request, user), transaction


def _with_stable_arguments(request: CheckRequest, user: UserSettings) -> CheckRequest:
    """A fix can move the file that was named, or change a title, so these become their skills' folders."""
    selector = Selector(Snapshot(), request.cwd, user.wording)
    arguments = []
    for argument in request.arguments:
        is_searched = selector.snapshot.is_dir(path := selector.path_of(argument))
        skills = selector.all([argument])
        is_found_there = all(paths.is_within(skill.folder, path) for skill in skills)
        arguments.append(argument if is_searched and is_found_there else skills[0].folder)
    return request._replace(arguments=arguments)
