"""`.env` files. cskill takes no setting from one, but must know what a run would."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping

from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import decode_as_saved
from cskill.files import disk

_NAME = lazy_pattern(r"\.env.*|.+\.env", re.IGNORECASE)
_START_VARIABLES = ("ACHILLES_ENV_START_DIR", "PLOINKY_CWD")
"""The library looks upward from the folder that one of these names, or else from the working folder."""


def is_dotenv(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def folders_searched(starts: Iterable[str], environment: Mapping[str, str]) -> list[str]:
    """Where the library could find its `.env`."""
    named = (os.path.abspath(environment[name]) for name in _START_VARIABLES if environment.get(name))
    return list(dict.fromkeys(folder for start in (*starts, *named) for folder in paths.ancestors(start)))


def read_dotenv(path: str) -> list[tuple[str, str]]:
    data, _ = disk.read(path)
    return list(dotenv_entries(decode_as_saved(data))) if isinstance(data, bytes) else []


def dotenv_entries(text: str) -> Iterator[tuple[str, str]]:
    """The library keeps a comment as part of the value and other loaders do not, so that gives two."""
    for line in map(str.strip, text.split("\n")):
        name, equals, value = line.removeprefix("export ").partition("=")
        if equals and not line.startswith("#"):
            for reading in dict.fromkeys(it.strip() for it in (value, re.split(r"\s#", value)[0])):
                is_quoted = reading[:1] in ("'", '"') and reading.endswith(reading[0])
                yield name.strip(), reading[1:-1] if is_quoted else reading
