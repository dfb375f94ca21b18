"""Which lines of the authors' code the examples ran."""

import bisect
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.execution.outcome import Executed
from cskill.files.snapshot import Snapshot
from cskill.languages.known import language_of
from cskill.settings.project import project_settings
from cskill.skills.discovery import outermost_root
from cskill.skills.library import find_library
from cskill.skills.model import Skill, skills_root
from cskill.skills.trees import files_below
from cskill.testing.results import SkillResults


class FileCoverage(NamedTuple):
    path: str
    counts: dict[int, int]
    """How often each line that can run did so. Lines start at 1."""

    @property
    def covered(self) -> int:
        return sum(map(bool, self.counts.values()))

    @property
    def gaps(self) -> list[tuple[int, int]]:
        """The first and last line of each stretch that never ran."""
        stretches = (
            list(lines) for ran, lines in itertools.groupby(sorted(self.counts), self._ran) if not ran
        )
        return [(lines[0], lines[-1]) for lines in stretches]

    def _ran(self, line: int) -> bool:
        return bool(self.counts[line])

    def to_json(self, cwd: str) -> dict[str, Any]:
        missed = [line for line in sorted(self.counts) if not self.counts[line]]
        return {
            "path": paths.relative(self.path, cwd),
            "lines": len(self.counts),
            "covered": self.covered,
            "missed": missed,
        }


def coverage_of(tested: Sequence[SkillResults], untested: Iterable[Skill]) -> list[FileCoverage]:
    """A skill's code counts even if nothing loaded it."""
    snapshot = Snapshot()
    skills = [*(results.skill for results in tested), *untested]
    measured: dict[str, list[Executed]] = {path: [] for skill in skills for path in code_of(snapshot, skill)}
    for results in tested:
        library = find_library(snapshot, results.skill)
        project = snapshot.real(outermost_root(snapshot, results.skill))
        for result in results.results:
            setup = result.example.setup or project_settings(snapshot, results.skill.folder).host_setup
            for file in result.outcome.coverage:
                path = snapshot.real(file.path)
                is_the_librarys = library and paths.is_within(path, library.folder) and not skills_root(path)
                is_counted = (
                    paths.is_within(path, project)
                    and not is_the_librarys
                    and path not in map(snapshot.real, setup)
                )
                if path in measured or (is_counted and snapshot.is_file(path)):
                    measured.setdefault(path, []).append(file)
    files = (_file_coverage(snapshot, path, measured[path]) for path in sorted(measured))
    return [file for file in files if file.counts]


def lcov(files: Iterable[FileCoverage], cwd: str) -> str:
    return "".join(
        f"TN:\nSF:{paths.relative(file.path, cwd)}\n"
        + "".join(f"DA:{line},{count}\n" for line, count in sorted(file.counts.items()))
        + f"LF:{len(file.counts)}\nLH:{file.covered}\nend_of_record\n"
        for file in files
    )


def code_of(snapshot: Snapshot, skill: Skill) -> list[str]:
    if skill.traits.is_skill_md:
        from cskill.agent_skills.documented import scripts_of

        return [path for path in scripts_of(snapshot, skill) if path.endswith(contract.CODE_SUFFIXES)]
    files = (
        files_below(snapshot, skill.path("src"), None, only_regular=False) if skill.traits.has_code else ()
    )
    return [snapshot.real(path) for path in files if path.endswith(contract.CODE_SUFFIXES)]


def _file_coverage(snapshot: Snapshot, path: str, runs: list[Executed]) -> FileCoverage:
    text = (snapshot.text(path) or "").removeprefix("\ufeff")
    starts = language_of(path).coverage.runnable_lines(text)
    counts = Counter(dict.fromkeys(starts, 0))
    lines = sorted(starts)
    offsets = [starts[line] for line in lines]
    for run in runs:
        counts.update(dict(run.lines))
        innermost: dict[int, int] = {}
        for start, end, count in sorted(run.ranges, key=lambda it: it[0] - it[1]):
            within = lines[bisect.bisect_left(offsets, start) : bisect.bisect_left(offsets, end)]
            innermost |= dict.fromkeys(within, count)
        counts.update(innermost)
    return FileCoverage(path, {line + 1: count for line, count in counts.items()})
