"""Specs: which files they are, what they generate, and what they say of each other."""

from typing import NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import decode_as_saved
from cskill.contract import CODE_SUFFIXES
from cskill.files.snapshot import Snapshot
from cskill.skills.descriptor import Line, split_lines
from cskill.skills.model import Skill
from cskill.skills.trees import files_below

SPEC_SUFFIXES = (".md", ".mds")
DATA_SUFFIXES = (".json",)

_HEADING = lazy_pattern(r"#{1,6}\s+(?=\S)")
_BULLET = lazy_pattern(r"\s*(?:[-*+]\s*)?")
_NEEDED_FILE = lazy_pattern(r"\s*[-*+]\s+[`*]*((?:\.\.?|src)/[\w./-]+\.(?:mjs|cjs|js|py))(?![\w.])")
_FUNCTION = lazy_pattern(r"\s*[-*+]\s+(\S+)")


class Spec(NamedTuple):
    path: str
    name: str
    """Its path inside `specs/`, with `/`."""
    target: str
    """The file that it generates, from the skill's folder, such as `src/index.mjs`."""

    @property
    def makes_code(self) -> bool:
        """Whether the target is something that a module can import, rather than notes."""
        return self.target.endswith(CODE_SUFFIXES + DATA_SUFFIXES)


class Dependency(NamedTuple):
    """A line `- <path> - <function> : <reason>`, with offsets into the spec's text."""

    path: str
    function: str
    path_offset: int
    function_offset: int


class SpecFunction(NamedTuple):
    offset: int
    description: str


class SpecText(NamedTuple):
    text: str
    dependencies: list[Dependency]
    functions: dict[str, SpecFunction]
    is_linked: bool
    """The library follows dependencies only if both `Dependencies` and `Main Functions` are there."""
    needed_files: tuple[Line, ...] = ()
    """The relative path with which a line under `Dependencies` starts, whatever else that line says."""


def target_of(spec_name: str) -> str:
    stem = spec_name.removeprefix("specs/").rpartition(".")[0]
    return "src/" + stem.removeprefix("src/")


def find_specs(snapshot: Snapshot, skill: Skill) -> list[Spec]:
    return snapshot.memo(("specs", skill), lambda: _find_specs(snapshot, skill))


def _find_specs(snapshot: Snapshot, skill: Skill) -> list[Spec]:
    root = skill.path(contract.SPECS_FOLDER)
    names = names_in_specs(snapshot, root) if skill.traits.has_code and snapshot.is_dir(root) else []
    return sorted(
        Spec(paths.join(root, name), name, target_of(name)) for name in names if name.endswith(SPEC_SUFFIXES)
    )


def names_in_specs(snapshot: Snapshot, root: str) -> list[str]:
    """The path from `root` of every file below it, but for the backup."""
    backup = paths.join(root, contract.BACKUP_FOLDER)
    files = files_below(snapshot, root, None, lambda folder: folder == backup, only_regular=False)
    return [paths.relative(path, root) for path in files if path != backup]


def read_spec(snapshot: Snapshot, spec: Spec) -> SpecText:
    def parse() -> SpecText:
        data = snapshot.read(spec.path)
        return parse_spec(decode_as_saved(data) if isinstance(data, bytes) else "")

    return snapshot.memo(("spec", spec.path), parse)


def parse_spec(text: str) -> SpecText:
    sections: dict[str, list[Line]] = {}
    current: list[Line] = []
    for line in split_lines(text):
        if heading := _HEADING.match(line.text):
            current = sections[line.text[heading.end() :].strip()] = []
        else:
            current.append(line)
    return SpecText(
        text,
        [found for line in sections.get("Dependencies", ()) if (found := _dependency(line))],
        _functions(sections.get("Main Functions", [])),
        "Dependencies" in sections and "Main Functions" in sections,
        tuple(
            Line(line.offset + file.start(1), file[1])
            for line in sections.get("Dependencies", ())
            if (file := _NEEDED_FILE.match(line.text))
        ),
    )


def _dependency(line: Line) -> Dependency | None:
    bullet = _BULLET.match(line.text)
    start = bullet.end() if bullet else 0
    names, _, reason = line.text[start:].partition(":")
    path, separator, function = names.rstrip().partition(" - ")
    if not (reason.strip() and separator and path.strip() and function.strip()):
        return None
    function_start = start + len(names.rstrip()) - len(function.lstrip())
    return Dependency(path.strip(), function.strip(), line.offset + start, line.offset + function_start)


def _functions(lines: list[Line]) -> dict[str, SpecFunction]:
    bullets: list[tuple[str, int, list[str]]] = []
    for line in lines:
        if match := _FUNCTION.match(line.text):
            bullets.append((match.group(1), line.offset + match.start(1), [line.text[match.start(1) :]]))
        elif bullets and line.text.strip():
            bullets[-1][2].append(line.text.strip())
    return {name: SpecFunction(offset, "\n".join(words)) for name, offset, words in bullets}


def resolve_dependency(specs: list[Spec], path: str) -> Spec | None:
    """The spec that a dependency's path names, by the library's rules."""
    name = path.replace("\\", "/").removeprefix("./")
    if name.startswith("specs/"):
        candidates = [name.removeprefix("specs/")]
    elif name.endswith(SPEC_SUFFIXES):
        candidates = [name]
    else:
        candidates = [name.removeprefix("src/") + suffix for suffix in SPEC_SUFFIXES]
    return next((spec for candidate in candidates for spec in specs if spec.name == candidate), None)
