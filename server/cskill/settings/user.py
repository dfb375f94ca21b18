"""The user's own settings: the only ones that may name a program, a model endpoint or a key."""

import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from cskill.errors import UsageError
from cskill.settings.toml import TomlProblem, parse_toml, toml_text
from cskill.text import did_you_mean

VARIABLES = {
    "node": "CSKILL_NODE",
    "model.url": "CSKILL_MODEL_URL",
    "model.name": "CSKILL_MODEL",
    "model.key": "CSKILL_API_KEY",
    "model.api": "CSKILL_MODEL_API",
}
"""Each setting's key, in the user's file and in editor settings, and its environment variable."""


class Setting(NamedTuple):
    value: str
    origin: str
    """Where it came from, in words for the user."""

    def __repr__(self) -> str:
        return f"Setting(from {self.origin})"  # The value may be a key.


class UserSettings:
    """Editor settings win over the environment, and the environment over the user's file."""

    def __init__(
        self, editor: Mapping[str, str] | None = None, environment: Mapping[str, str] | None = None
    ) -> None:
        self.editor = dict(editor or {})
        self.environment = os.environ if environment is None else environment
        self._file: dict[str, str] | None = None

    def get(self, key: str) -> Setting | None:
        if value := self.editor.get(key, "").strip():
            return Setting(value, f"the editor setting cskill.{key}")
        if value := self.environment.get(VARIABLES[key], "").strip():
            return Setting(value, VARIABLES[key])
        if self._file is None:
            self._file = _read_file(self.file_path)
        return Setting(value, self.file_path) if (value := self._file.get(key, "").strip()) else None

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


def _read_file(path: str) -> dict[str, str]:
    try:
        with open(path, "rb") as file:
            table = parse_toml(toml_text(file.read()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if isinstance(table, TomlProblem):
        raise UsageError(f"{path}:{table.line + 1}: {table.message}.")
    if table.pop("version", 1) != 1:
        raise UsageError(f"{path} is in a newer format than this cskill reads. Upgrade cskill.")
    if isinstance(table.get("model"), dict):
        table.update({f"model.{key}": value for key, value in table.pop("model").items()})
    for key, value in table.items():
        if key not in VARIABLES:
            raise UsageError(f"{path}: there is no setting `{key}`.{did_you_mean(key, list(VARIABLES))}")
        if not isinstance(value, str):
            raise UsageError(f"{path}: `{key}` must be a string.")
    return table
