"""The user's own settings: the only ones that may name a program, a model endpoint or a key."""

import os
import sys
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cskill.base.advice import Wording
from cskill.base.errors import UsageError
from cskill.base.text import did_you_mean
from cskill.settings.toml import TomlProblem, parse_toml, toml_text

VARIABLES = {
    "node": "CSKILL_NODE",
    "python": "CSKILL_PYTHON",
    "model.url": "CSKILL_MODEL_URL",
    "model.name": "CSKILL_MODEL",
    "model.key": "CSKILL_API_KEY",
    "model.api": "CSKILL_MODEL_API",
    "model.timeout": "CSKILL_MODEL_TIMEOUT",
    "model.max-tokens": "CSKILL_MODEL_MAX_TOKENS",
    "model.concurrency": "CSKILL_MODEL_CONCURRENCY",
}
"""Each setting's key, in the user's file and in editor settings, and its environment variable."""
NUMERIC_SETTINGS = ("model.timeout", "model.max-tokens", "model.concurrency")


class Setting(NamedTuple):
    value: str
    origin: str
    """Where it came from, in words for the user."""

    def __repr__(self) -> str:
        return f"Setting(from {self.origin})"  # The value may be a key.


class SettingError(UsageError):
    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem}. {advice.strip()}".rstrip())
        self.problem = problem
        """A clause that other sentences can build on."""


class UserSettings:
    """Editor settings win over the environment, and the environment over the user's file."""

    def __init__(
        self,
        editor: Mapping[str, str] | None = None,
        environment: Mapping[str, str] | None = None,
        wording: Wording | None = None,
    ) -> None:
        self.editor = dict(editor or {})
        self.environment = os.environ if environment is None else environment
        self.wording = wording or Wording()
        """How the front that this user works with words its advice."""
        self._file: dict[str, str] | None = None

    def name_of(self, key: str) -> str:
        """What to tell this user to set."""
        return self.wording.settings.get(key) or VARIABLES.get(key, f"the option `{key}`")

    def get(self, key: str) -> Setting | None:
        return next(filter(None, self.by_source(key)), None)

    def by_source(self, key: str) -> Iterator[Setting | None]:
        """What the editor, the environment and the file each say, in that order."""
        yield _setting(
            self.editor.get(key), self.wording.settings.get(key, f"the editor setting cskill.{key}")
        )
        yield _setting(self.environment.get(VARIABLES[key]), VARIABLES[key])
        if self._file is None:
            self._file = _read_file(self.file_path)
        yield _setting(self._file.get(key), self.file_path)

    @property
    def file_path(self) -> str:
        return os.path.join(self._folder("XDG_CONFIG_HOME", ".config", "APPDATA"), "config.toml")

    @property
    def cache_folder(self) -> str:
        """For what can be computed again."""
        posix = "Library/Caches" if sys.platform == "darwin" else ".cache"
        chosen = self.environment.get("CSKILL_CACHE_DIR")
        return chosen or os.path.join(self._folder("XDG_CACHE_HOME", posix, "LOCALAPPDATA"), "cache")

    @property
    def state_folder(self) -> str:
        """For what must last but does not belong in the workspace."""
        chosen = self.environment.get("CSKILL_STATE_DIR")
        return chosen or self._folder("XDG_STATE_HOME", ".local/state", "LOCALAPPDATA")

    def _folder(self, xdg_variable: str, in_home: str, windows_variable: str) -> str:
        base = self.environment.get(xdg_variable, "")
        if not os.path.isabs(base) and os.name == "nt":
            base = self.environment.get(windows_variable, "")
        if not os.path.isabs(base):
            base = os.path.join(self.environment.get("HOME") or os.path.expanduser("~"), in_home)
        return os.path.join(base, "cskill")


def _setting(value: str | None, origin: str) -> Setting | None:
    return Setting(value.strip(), origin) if value and value.strip() else None


def _read_file(path: str) -> dict[str, str]:
    try:
        with open(path, "rb") as file:
            table = parse_toml(toml_text(file.read()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise SettingError(f"Cannot read {path}: {error.strerror}") from None
    if isinstance(table, TomlProblem):
        raise SettingError(f"{path}:{table.line + 1}: {table.message}")
    if table.pop("version", 1) != 1:
        raise SettingError(f"{path} is in a newer format than this cskill reads", "Upgrade cskill.")
    if isinstance(table.get("model"), dict):
        table.update({f"model.{key}": value for key, value in table.pop("model").items()})
    for key, value in table.items():
        if key not in VARIABLES:
            raise SettingError(f"{path}: there is no setting `{key}`", did_you_mean(key, list(VARIABLES)))
        if key in NUMERIC_SETTINGS:
            table[key] = str(value)
        elif not isinstance(value, str):
            raise SettingError(f"{path}: `{key}` must be a string")
    return table
