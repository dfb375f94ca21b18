"""Which memos rest on each observation."""

from collections.abc import Hashable, Iterable

_FEW = 16


class ReverseIndex:
    """Most observations have a few readers, for which a list takes a fifth of a set's memory."""

    def __init__(self) -> None:
        self._keys: dict[str, list[Hashable] | set[Hashable]] = {}

    def add(self, key: Hashable, observations: Iterable[str]) -> None:
        for observation in observations:
            keys = self._keys.setdefault(observation, [])
            if isinstance(keys, set):
                keys.add(key)
            elif len(keys) < _FEW:
                keys.append(key)
            else:
                self._keys[observation] = {*keys, key}

    def remove(self, key: Hashable, observations: Iterable[str]) -> None:
        for observation in observations:
            self._keys[observation].remove(key)

    def of(self, observations: Iterable[str]) -> set[Hashable]:
        return {key for observation in observations for key in self._keys.get(observation, ())}
