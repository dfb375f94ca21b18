"""Whether a project declares the package that an import needs."""

import ast
import configparser
import os
import re
from collections.abc import Iterable, Iterator, Set
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from cskill.base import paths
from cskill.base.text import decode_as_saved
from cskill.files.snapshot import Snapshot
from cskill.languages.python.modules import parse
from cskill.settings.toml import parse_toml, toml_text

_TABLES_OF_NAMES = ("dependencies", "dev-dependencies", "packages", "dev-packages", "pypi-dependencies")
"""Poetry, Pipenv and pixi make each package a key."""
_HOLDS_REQUIREMENTS = ("dependencies", "optional-dependencies", "dependency-groups", "dev-dependencies")
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "Bio": "biopython",
    "Crypto": "pycryptodome",
    "cv2": "opencv",
    "fitz": "pymupdf",
    "git": "gitpython",
    "google": "protobuf",
    "googleapiclient": "google-api-python-client",
    "grpc": "grpcio",
    "PIL": "pillow",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
}
"""Popular packages whose name cannot be told from the name under which they are imported."""


def distribution_of(name: str) -> str:
    """What to install for a top-level module, as far as that is known."""
    return _DISTRIBUTIONS.get(name, name)


def is_required(snapshot: Snapshot, folder: str, name: str, installed: Set[str] = frozenset()) -> bool:
    """`PyYAML`, `python-dotenv` and `psycopg2-binary` all count for the name that they are imported by.

    One that is `installed` does not: it has been seen not to hold the module.
    """
    wanted = {canonicalize_name(word) for word in (name, distribution_of(name))}
    declared = {it for above in paths.ancestors(folder) for it in declared_in(snapshot, above)} - installed
    spellings = (package.removeprefix(start) for package in declared for start in ("", "py", "python-"))
    return any(
        spelling.startswith(word) and not spelling[len(word) : len(word) + 1].isalpha()
        for spelling in spellings
        for word in wanted
    )


def declared_in(snapshot: Snapshot, folder: str) -> set[str]:
    def read(name: str) -> bytes:
        data = snapshot.read(paths.join(folder, name))
        return data if isinstance(data, bytes) else b""

    def declared() -> set[str]:
        lists = [f"requirements{end}" for end in (".txt", ".in", "-dev.txt", "_dev.txt")]
        lists += [f"requirements/{name}" for name in snapshot.names(paths.join(folder, "requirements"))]
        written = [
            *_listed(snapshot, [paths.join(folder, name) for name in lists]),
            *(
                line
                for name in ("pyproject.toml", "Pipfile")
                for line in _in_toml(parse_toml(toml_text(read(name))))
            ),
            *_in_setup_cfg(decode_as_saved(read("setup.cfg"))),
            *_in_setup_py(read("setup.py")),
            *(line for name in ("environment.yml", "environment.yaml") for line in _in_conda(read(name))),
        ]
        return set(_package_names(written))

    return snapshot.memo(("python requirements", folder), declared)


def _package_names(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        try:
            yield canonicalize_name(Requirement(line.strip()).name)
        except InvalidRequirement:
            continue


def _listed(snapshot: Snapshot, files: list[str]) -> Iterator[str]:
    """The lines of pip's requirements files, and of those that they include."""
    for path in files:
        data = snapshot.read(path)
        for line in decode_as_saved(data).splitlines() if isinstance(data, bytes) else ():
            line = line.partition(" #")[0].strip().removesuffix("\\")
            if included := re.fullmatch(r"(?:-r|--requirement)[ =]*(.+)", line):
                other = os.path.normpath(os.path.join(os.path.dirname(path), included[1]))
                files += [other] if other not in files else []
            else:
                yield line.rpartition("#egg=")[2].partition(" --")[0].partition("&")[0]


def _in_toml(document: object) -> Iterator[str]:
    pending: list[tuple[tuple[str, ...], Any]] = [((), document)]
    for keys, value in pending:
        if isinstance(value, dict):
            yield from value if keys and keys[-1] in _TABLES_OF_NAMES else ()
            pending += (((*keys, key), inner) for key, inner in value.items())
        elif isinstance(value, list) and set(keys).intersection(_HOLDS_REQUIREMENTS):
            yield from (item for item in value if isinstance(item, str))


def _in_setup_cfg(text: str) -> list[str]:
    config = configparser.RawConfigParser()
    try:
        config.read_string(text)
    except configparser.Error:
        return []
    extras = config["options.extras_require"].values() if "options.extras_require" in config else ()
    return "\n".join((config.get("options", "install_requires", fallback=""), *extras)).splitlines()


def _in_setup_py(data: bytes) -> Iterator[str]:
    """The strings in any list, since `install_requires` is often built from several."""
    tree = parse("setup.py", data).tree
    for node in ast.walk(tree) if tree else ():
        items = node.elts if isinstance(node, ast.List) else ()
        yield from (
            item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)
        )


def _in_conda(data: bytes) -> Iterator[str]:
    """The items of its lists. Conda pins a version with one `=`, which is not a requirement's syntax."""
    for line in decode_as_saved(data).splitlines():
        if line.lstrip().startswith("- "):
            yield line.lstrip()[2:].partition("#")[0].rpartition("::")[2].partition("=")[0].rstrip("<>~! ")
