"""Checks many skills once: from the cache where it holds, and on several cores where that pays."""

import gc
import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

from cskill.check.cache import Cache, Entry, Facts, entry_of, fact_of, result_of
from cskill.check.checker import Checker, SkillResult
from cskill.settings.user import UserSettings
from cskill.skill.contract import Runtime
from cskill.skill.model import Skill
from cskill.workspace.snapshot import Snapshot

_CHUNK = 32
_SKILLS_PER_WORKER = 80
_MAX_WORKERS = 3
"""Each has a Node of its own, and more would pass 500 MB in all."""
_SKILLS_REMEMBERED = 640


class _Chunk(NamedTuple):
    entries: dict[Skill, Entry]
    facts: Facts | None
    """None if these results must not be cached."""
    notes: list[str]


def check_alone(
    checker: Checker, skills: list[Skill], cache: Cache | None
) -> tuple[dict[Skill, SkillResult], list[str]]:
    """Each skill's own result, and notes on what was left out."""
    entries = dict(cache.entries) if cache else {}
    notes: dict[str, None] = {}
    for chunk in _check(checker, [skill for skill in skills if skill not in entries], cache is not None):
        entries.update(chunk.entries)
        notes.update(dict.fromkeys(chunk.notes))
        if cache and chunk.facts is not None:
            cache.add(chunk.entries, chunk.facts)
    if cache:
        cache.save()
    return {skill: result_of(entries[skill]) for skill in skills}, list(notes)


def _check(checker: Checker, skills: list[Skill], for_cache: bool) -> Iterator[_Chunk]:
    chunks = [skills[start : start + _CHUNK] for start in range(0, len(skills), _CHUNK)]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, _MAX_WORKERS, len(skills) // _SKILLS_PER_WORKER)
    done = 0
    if workers > 1:
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
        from multiprocessing import get_context

        import cskill.javascript.entry
        import cskill.javascript.summarise  # noqa: F401  Imported once, before the processes fork.

        checker.close()  # Or they would inherit its pipes.
        context = get_context("fork" if sys.platform == "linux" else "spawn")
        try:
            with ProcessPoolExecutor(workers, context, _start_worker, (checker.runtime, for_cache)) as pool:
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
        checker.judge.start()

    def check(self, skills: list[Skill]) -> _Chunk:
        checker, snapshot = self._checker, self._checker.snapshot
        if self._remembered >= _SKILLS_REMEMBERED:
            snapshot.forget_all()
            gc.collect()
            gc.freeze()  # What is left stays, and searching it each time would be quadratic.
            self._remembered = 0
        self._remembered += len(skills)
        entries = {
            skill: entry_of(result, observations if self._for_cache else ())
            for skill, result, observations in checker.check_alone(skills)
        }
        observed = set().union(*(entry[0] for entry in entries.values()))
        facts = {observation: fact_of(snapshot, observation) for observation in observed}
        return _Chunk(entries, None if checker.judge.gaps or checker.notes else facts, checker.notes)


_worker: _Worker


def _start_worker(runtime: Runtime | None, for_cache: bool) -> None:
    import signal

    global _worker
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.freeze()
    gc.disable()
    _worker = _Worker(Checker(Snapshot(), UserSettings(), runtime), for_cache)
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
