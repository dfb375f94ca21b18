"""Which examples an edit can affect."""

import os
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import FILE_START
from cskill.files import disk
from cskill.files.snapshot import MODIFIED, Snapshot
from cskill.skills.examples import Example, read_examples
from cskill.skills.model import Skill
from cskill.testing.results import ExampleResult
from cskill.testing.used import Used, answer

_EDITORS_OWN = lazy_pattern(r"\..*\.sw[a-p]|\.#.*|#.*#|4913|\.DS_Store|.*___jb_\w+___")
"""An agent lists every folder, so these would start a round whenever a file is opened."""


class StandingResults:
    """The latest result of each example, for as long as it is known to hold."""

    def __init__(self) -> None:
        self._results: dict[Skill, dict[str, ExampleResult]] = {}
        self._written: set[str] = set()
        self._left: dict[str, disk.Stamp] = {}
        """How the examples left what they wrote."""

    def of(self, skill: Skill) -> dict[str, ExampleResult]:
        return self._results.setdefault(skill, {})

    @property
    def uses(self) -> list[Used]:
        return [
            it.used for results in list(self._results.values()) for it in list(results.values()) if it.used
        ]

    def due(self, skill: Skill, names: Collection[str]) -> list[str]:
        """Of the examples with these names, or of all: those with no result that stands."""
        examples = {it.name: _without_places(it) for it in read_examples(Snapshot(), skill).examples}
        results = self.of(skill)
        for name, result in list(results.items()):
            if _without_places(result.example) != examples.get(name):
                results.pop(name, None)
        return [name for name in examples if name not in results and (name in names or not names)]

    def changes(self) -> list[str]:
        """The paths that are not as an example found them, and that no example has changed itself."""
        now = cache(answer)
        changed = {
            key[1:]
            for used in self.uses
            for key, then in used.answers.items()
            if now(key) != then and _plain(now(key)) != _plain(then)
        }
        return [path for path in sorted(changed) if not self._is_own(path)]

    def edits_among(self, changed: Iterable[str]) -> list[str]:
        """For paths that no example need have looked at. Those that call for a round."""
        return [
            it for it in changed if not _EDITORS_OWN.fullmatch(os.path.basename(it)) and not self._is_own(it)
        ]

    def drop_outdated(self, skills: Iterable[Skill] | None = None, edited: Collection[str] = ()) -> None:
        """Begins a round. `edited` are files that count as changed, however they look."""
        now = cache(answer)

        def holds(used: Used) -> bool:
            is_edited = any(MODIFIED + path in used.answers for path in edited)
            return used.is_complete and not is_edited and all(now(k) == v for k, v in used.answers.items())

        for results in map(self.of, list(self._results if skills is None else skills)):
            for name, result in list(results.items()):
                if not (result.used and holds(result.used)):
                    results.pop(name, None)

    def end_round(self, ran: Iterable[ExampleResult]) -> None:
        """What these runs wrote must not start another round, or there would be no last one."""
        uses = [result.used for result in ran if result.used]
        written = {path for used in uses for path in used.written}
        self._written |= written
        kept = {path: it for path, it in self._left.items() if written.isdisjoint(paths.ancestors(path))}
        self._left = kept | {path: disk.stamp(path) for used in uses for path in _touched(used)}

    def _is_own(self, path: str) -> bool:
        is_near = path in self._left or not self._written.isdisjoint(paths.ancestors(path))
        return is_near and disk.stamp(path) == self._left.get(path)


def _plain(found: object) -> object:
    """A listing without editors' own files."""
    if not isinstance(found, dict):
        return found
    return {name: kind for name, kind in found.items() if not _EDITORS_OWN.fullmatch(name)}


def _without_places(example: Example) -> Example:
    turns = tuple(turn._replace(span=FILE_START) for turn in example.then)
    return example._replace(span=FILE_START, number=0, then=turns)


def _touched(used: Used) -> Iterator[str]:
    """All below each written path, and the folders that may have been made or changed on the way."""
    for top in used.written:
        yield from (
            it for it in paths.ancestors(top) if any(paths.is_within(it, root) for root in used.writable)
        )
        for folder, folders, files in os.walk(top):
            yield from (paths.join(folder, name) for name in (*folders, *files))
