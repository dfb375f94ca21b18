"""Session memory: dictionaries here, and JSON entries to the run, which stores and shares them."""

import contextlib
import json
import threading
from collections.abc import Mapping
from typing import Any

Change = tuple[str, str | None]


class SessionMemory(dict[Any, Any]):
    """A dictionary that also has the methods of a JavaScript Map, so that one spec fits both languages."""

    def __init__(self, session: str | None) -> None:
        super().__init__()
        self.session = session

    def set(self, key: Any, value: Any) -> "SessionMemory":
        self[key] = value
        return self

    def has(self, key: Any) -> bool:
        return key in self

    def delete(self, key: Any) -> bool:
        present = key in self
        self.pop(key, None)
        return present

    @property
    def size(self) -> int:
        return len(self)


class Sessions:
    def __init__(self) -> None:
        self._memories: dict[str | None, SessionMemory] = {}
        self._reported: dict[str, str] = {}
        self._lock = threading.Lock()

    def get(self, session: str | None = None) -> SessionMemory:
        return self._memories.setdefault(session or None, SessionMemory(session or None))

    def of(self, context: Mapping[str, Any]) -> SessionMemory:
        user = context.get("user")
        user = user if isinstance(user, dict) else {}
        return self.get(context.get("sessionId") or user.get("sessionId") or user.get("sessionToken"))

    def apply(self, changes: list[Change]) -> None:
        with self._lock:
            for place, text in changes:
                session, key = json.loads(place)
                if isinstance(key, dict | list):
                    continue  # A Map may have such a key, but a dictionary may not.
                if text is None:
                    self.get(session).pop(key, None)
                    self._reported.pop(place, None)
                else:
                    self.get(session)[key] = json.loads(text)
                    self._reported[place] = _encode(json.loads(text))

    def changes(self) -> list[Change]:
        """What changed since the run last heard. A value that JSON cannot hold stays in this process."""
        with self._lock:
            before, self._reported = self._reported, {}
            for session, memory in list(self._memories.items()):
                for key, value in list(memory.items()):
                    with contextlib.suppress(TypeError, ValueError, RecursionError):
                        self._reported[_encode([session, key])] = _encode(value)
            deleted: list[Change] = [(place, None) for place in before if place not in self._reported]
            return deleted + [item for item in self._reported.items() if before.get(item[0]) != item[1]]


def _encode(value: Any) -> str:
    """As JavaScript writes it, since the text of a key is its identity."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
