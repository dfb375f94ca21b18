"""Checks many skills once: from the cache where it holds, and on several cores where that pays."""

import gc
import os
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cskill.base.advice import Wording
from cskill.base.diagnostics import Diagnostic
from cskill.check.cache import Cache, CachedResult, Facts, cached_form, fact_of, result_of
from cskill.check.checker import Checker, SkillResult
from cskill.files.snapshot import Snapshot
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill

_CHUNK = 32
_SKILLS_PER_WORKER = 80
_COST_OF_SKILL_MD = 4
"""In Code Skills: its pages and scripts take about four times as long to check."""
_MAX_WORKERS = 3
"""Each has a Node of its own, and more would pass 500 MB in all."""
_SKILLS_REMEMBERED = 640


class _Chunk(NamedTuple):
    results: dict[Skill, CachedResult]
    facts: Facts | None
    """None if these results must not be cached."""
    notes: list[str]


def check_alone(
    checker: Checker, skills: list[Skill], cache: Cache | None
) -> tuple[dict[Skill, SkillResult], list[str]]:
    """Each skill's own result, and notes on what was left out."""
    results = dict(cache.results) if cache else {}
    notes: dict[str, None] = {}
    unchecked = [skill for skill in skills if skill not in results]
    if any(skill.traits.is_skill_md for skill in unchecked):
        # A skill and the links to it share their work if they go to the same process.
        unchecked.sort(key=lambda skill: checker.snapshot.real(skill.folder))
    for chunk in _check(checker, unchecked, cache is not None):
        results.update(chunk.results)
        notes.update(dict.fromkeys(chunk.notes))
        if cache and chunk.facts is not None:
            cache.add(chunk.results, chunk.facts)
    return {skill: result_of(results[skill]) for skill in skills}, list(notes)


def compare(
    checker: Checker, results: dict[Skill, SkillResult], cache: Cache | None
) -> dict[Skill, list[Diagnostic]]:
    """What the rules that look at other skills find in each."""

    def of(skills: Iterable[Skill]) -> dict[Skill, list[Diagnostic]]:
        return {skill: checker.compare(skill, results[skill]) for skill in skills}

    if cache is None:
        return of(results)
    kept = {
        skill: found for skill in results if (found := cache.comparison(skill, results[skill])) is not None
    }
    fresh, seen = checker.snapshot.traced(lambda: of(skill for skill in results if skill not in kept))
    if fresh and checker.is_complete:
        cache.add_comparisons(results, fresh, seen)
    return kept | fresh


def _check(checker: Checker, skills: list[Skill], for_cache: bool) -> Iterator[_Chunk]:
    cost = sum(_COST_OF_SKILL_MD if skill.traits.is_skill_md else 1 for skill in skills)
    size = _CHUNK * len(skills) // cost if skills else 1
    chunks = [skills[start : start + size] for start in range(0, len(skills), size)]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, _MAX_WORKERS, cost // _SKILLS_PER_WORKER)
    done = 0
    if workers > 1:
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
        from multiprocessing import get_context

        # Checking one skill imports what the rules need, so that the processes inherit it when they fork.
        next(checker.check_alone(skills[:1]))

        checker.close()  # A forked process must not inherit the pipes of the Node helper.
        context = get_context("fork" if sys.platform == "linux" else "spawn")
        try:
            with ProcessPoolExecutor(
                workers, context, _start_worker, (checker.runtime, checker.user.wording, for_cache)
            ) as pool:
                for chunk in pool.map(_work, chunks):
                    yield chunk
                    done += 1
        except (BrokenExecutor, OSError, NotImplementedError):
            pass  # Some sandboxes allow no pool, and a worker can be killed: the rest is done here.
    if chunks[done:]:
        yield from map(_Worker(checker, for_cache).check, chunks[done:])


class _Worker:
    def __init__(self, checker: Checker, for_cache: bool) -> None:
        self._checker = checker
        self._for_cache = for_cache
        self._remembered = 0
        checker.node_by_folder.start()

    def check(self, skills: list[Skill]) -> _Chunk:
        checker, snapshot = self._checker, self._checker.snapshot
        if self._remembered >= _SKILLS_REMEMBERED:
            snapshot.forget_all()
            gc.collect()
            # What survived will live on, and searching it at every collection would be quadratic.
            gc.freeze()
            self._remembered = 0
        self._remembered += len(skills)
        results = {
            skill: cached_form(result, checker.observations(skill) if self._for_cache else ())
            for skill, result in checker.check_alone(skills)
        }
        observed = set().union(*(cached[0] for cached in results.values()))
        facts = {observation: fact_of(snapshot, observation) for observation in observed}
        return _Chunk(results, facts if checker.is_complete else None, checker.notes)


_worker: _Worker


def _start_worker(runtime: str | None, wording: Wording, for_cache: bool) -> None:
    import signal

    global _worker
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.freeze()
    gc.disable()
    _worker = _Worker(Checker(Snapshot(), UserSettings(wording=wording), runtime), for_cache)
    _exit_with_parent()


def _exit_with_parent() -> None:
    from multiprocessing import parent_process
    from threading import Thread

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=wait, daemon=True).start()


def _work(skills: list[Skill]) -> _Chunk:
    return _worker.check(skills)
