"""The secrets that a run could come by: in the environment, in `.env` files and in cskill's own settings."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import HIDDEN
from cskill.files.snapshot import Snapshot
from cskill.secrets.forms import SHORTEST, found_by_form, is_named_secret, random_parts
from cskill.secrets.headers import headers_in, secret_parts
from cskill.settings.dotenv import dotenv_entries, folders_searched, is_dotenv, read_dotenv
from cskill.settings.user import UserSettings
from cskill.skills.discovery import outermost_root
from cskill.skills.examples import read_examples
from cskill.skills.model import Skill
from cskill.skills.trees import files_below

_SAMPLE = lazy_pattern(r"example|sample|template|\.dist$", re.IGNORECASE)
_MOST_FOLDERS = 10_000
_RANDOM_IN_DOTENV, _RANDOM_ELSEWHERE = 8, 16
"""Under any name, so many letters and digits in a row make a secret."""


class DotenvFinder:
    """Searches each project once, so keep one only while nothing is to change the project."""

    def __init__(self) -> None:
        self._by_top: dict[str, list[str]] = {}

    def below(self, top: str) -> list[str]:
        if top not in self._by_top:
            self._by_top[top] = list(filter(_is_real_dotenv, authors_files(top)))
        return self._by_top[top]


def known_secrets(
    snapshot: Snapshot,
    skill: Skill,
    user: UserSettings,
    cwd: str | None = None,
    *,
    finder: DotenvFinder | None = None,
) -> set[str]:
    folders = folders_searched(filter(None, (skill.folder, cwd)), user.environment)
    near = (paths.join(folder, name) for folder in folders for name in Snapshot().names(folder))
    in_project = (finder or DotenvFinder()).below(outermost_root(snapshot, skill))
    values = set(_secret_values(user.environment.items(), _RANDOM_ELSEWHERE))
    for path in {*filter(_is_real_dotenv, near), *in_project}:
        values.update(_secret_values(read_dotenv(path), _RANDOM_IN_DOTENV))
    with contextlib.suppress(UsageError):  # Broken settings are reported where they are needed.
        values.update(it.value for it in user.by_source("model.key") if it and len(it.value) >= SHORTEST)
    return values


def secrets_of_examples(snapshot: Snapshot, skill: Skill) -> set[str]:
    """Those that the examples hand to the skill."""
    entries: list[tuple[str, str]] = []
    for example in read_examples(snapshot, skill).examples:
        entries += [(name, value) for name, value in example.env.items() if value]
        for path in filter(lambda it: is_dotenv(os.path.basename(it)), {*example.files, *example.fixtures}):
            is_written = path in example.files
            entries += (
                dotenv_entries(example.files[path]) if is_written else read_dotenv(example.fixtures[path])
            )
    return set(_secret_values(entries, _RANDOM_ELSEWHERE))


def hidden_if_secret(name: str, value: str) -> str:
    return HIDDEN if any(_secret_values([(name, value)], _RANDOM_ELSEWHERE)) else value


def authors_files(top: str) -> Iterator[str]:
    """With the links, as a `.env` is often one."""
    return files_below(Snapshot(), top, _MOST_FOLDERS, _is_not_the_authors, only_regular=False)


def _is_real_dotenv(path: str) -> bool:
    return is_dotenv(name := os.path.basename(path)) and not _SAMPLE.search(name)


def _is_not_the_authors(folder: str) -> bool:
    return os.path.basename(folder) in ("node_modules", ".git", "site-packages", "__pycache__")


def _secret_values(entries: Iterable[tuple[str, str]], random_length: int) -> Iterator[str]:
    for name, value in ((name, value.strip()) for name, value in entries):
        # In a `.env`, a line break is written as `\n`.
        for _, header in headers_in(name, value.replace("\\n", "\n")):
            yield from (part for part in secret_parts(header) if is_named_secret("secret", part))
        if _is_path(value):
            continue
        parts = [value[start:end] for start, end in found_by_form(value)]
        yield from (part for part in parts if len(part) >= SHORTEST)
        if is_named_secret(name, value) and "://" not in value:
            yield value
        elif random := random_parts(value, random_length):
            # The rest of a URL or of a list helps to understand an error.
            yield from random if re.search(r"://|\s", value) else [value]


def _is_path(value: str) -> bool:
    """A key in base64 can start with a slash too."""
    first = value.split(os.pathsep)[0]
    above = list(paths.ancestors(first))[-2:-1] if os.path.isabs(first) else []
    return value.startswith(("./", "../")) or any(map(os.path.exists, above))
