"""Makes examples of attempts, and keeps those that pass twice."""

import asyncio
import itertools
import os
from collections.abc import Iterable, Sequence

from cskill.base.errors import UsageError
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.tasks import side_by_side
from cskill.base.text import first_of
from cskill.changes.model import ChangeSet
from cskill.drafting.attempts import Attempt, Lines
from cskill.drafting.model import NewExample, SkillDraft
from cskill.drafting.runner import Runner
from cskill.drafting.steady import Table, in_common, turns_of, without_timings
from cskill.execution.request import CannotRun
from cskill.files.snapshot import Snapshot
from cskill.skills.examples import Example
from cskill.testing.examples_editor import ExamplesEditor
from cskill.testing.expectations import as_text
from cskill.testing.requests import FolderPlaceholders
from cskill.testing.saving import recorded
from cskill.testing.unstable_values import Sources, UnstableValues
from cskill.testing.wildcards import ANY

_PASSES, _PASSES_WITH_CHANCE = 2, 10
_CHANCE = lazy_pattern(r"\bMath\.random\b|\brandomInt\b|\b(import|from) (random|secrets)\b")
_LONGEST_RESULT = 20_000


def table_of(runner: Runner, attempt: Attempt) -> Table | None:
    """None if no example can say what happened."""
    search_path = runner.user.environment.get("PATH")
    if search_path and search_path in as_text(attempt.outcome.result):
        return None  # It shows this machine.
    try:
        table = recorded(attempt.request, attempt.turns, attempt.files, runner.examples.defaults, runner.user)
    except UsageError:
        return None
    # The runtime that a front asked for is no part of the example.
    table.pop("runtime", None)
    for turn in turns_of(table):
        if isinstance(turn.get("result"), str) and len(turn["result"]) > _LONGEST_RESULT:
            turn["contains"] = turn.pop("result").strip().partition("\n")[0][:80]
    sources = Sources(FolderPlaceholders(Snapshot(), runner.skill).project, with_data=True)
    return without_timings(table, UnstableValues(attempt.prompt.texts, sources, has_fixed_clock=False))


def free_name(name: str, taken: set[str]) -> str:
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(it for it in itertools.chain([name], numbered) if it not in taken)


async def lines_of_earlier(runner: Runner) -> list[Lines]:
    """What each example reaches that the skill already has."""

    async def lines_of(example: Example) -> Lines:
        try:
            return runner.lines_of(await runner.test(example))
        except CannotRun:
            return frozenset()

    return await side_by_side(map(lines_of, runner.examples.examples))


def change_for(drafts: Sequence[SkillDraft]) -> ChangeSet:
    """Adds to the files as they are now."""
    added = [it for it in drafts if it.examples]
    files = [_appended(it.path, (new.table for new in it.examples)).file_change for it in added]
    return ChangeSet("draft", files, [os.path.realpath(it.skill.folder) for it in added])


def _appended(path: str, tables: Iterable[Table]) -> ExamplesEditor:
    editor = ExamplesEditor(path)
    for table in tables:
        editor.append(table)
    return editor


def reads_back(draft: SkillDraft, new: NewExample) -> Example | None:
    try:
        found = _appended(draft.path, [new.table]).examples
    except ValueError:
        return None
    return None if found.problems else next(it for it in found.examples if it.name == new.table["name"])


async def confirm(runner: Runner, draft: SkillDraft) -> None:
    """Drops each example that does not pass twice in a row."""
    # A tossed coin often falls the same way twice.
    passes = _PASSES_WITH_CHANCE if _CHANCE.search(runner.code) else _PASSES
    await side_by_side(_confirm(runner, draft, it, passes) for it in draft.examples)
    if unsteady := [f"`{it.table['name']}`" for it in draft.examples if it.passes < passes]:
        draft.notes.append(f"Left out, as the outcome differs from run to run: {first_of(unsteady, 5)}.")
    draft.examples = [it for it in draft.examples if it.passes == passes]


async def _confirm(runner: Runner, draft: SkillDraft, new: NewExample, passes: int) -> None:
    mends = 0
    while new.passes < passes and (example := reads_back(draft, new)):
        if (await runner.test(example)).ok:
            new.passes += 1
            continue
        new.passes, mends = 0, mends + 1
        again = await runner.attempt(new.attempt.prompt) if mends <= passes else None
        is_alike = again and again.makes_example and again.is_accepted == new.attempt.is_accepted
        table = await asyncio.to_thread(table_of, runner, again) if again and is_alike else None
        if table is None:
            return
        new.table = {"name": new.table["name"], **in_common(new.table, table)}
        if (
            ANY in (str(new.table.get("result")).strip(), new.table.get("result_json", "").strip('"'))
            and not new.attempt.files
        ):
            return  # It would expect nothing.
