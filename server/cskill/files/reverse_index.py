"""Which memos rest on each observation."""

from collections.abc import Hashable, Iterable, Iterator

_FEW = 16


class Bundle:
    """Many observations as one. Otherwise each skill that asks about the whole project would list it all."""

    __slots__ = ("parts",)

    def __init__(self, parts: "Basis") -> None:
        self.parts = parts


Basis = tuple[str | Bundle, ...]
"""What a memo rests on."""


def unbundled(basis: Iterable[str | Bundle]) -> Iterator[str]:
    """Each observation, at least once."""
    pending, opened = [basis], set()
    while pending:
        for part in pending.pop():
            if isinstance(part, str):
                yield part
            elif part not in opened:
                opened.add(part)
                pending.append(part.parts)


class ReverseIndex:
    """Most observations have a few readers, for which a list takes a fifth of a set's memory."""

    def __init__(self) -> None:
        self._readers: dict[str | Bundle, list[Hashable] | set[Hashable]] = {}

    def add(self, reader: Hashable, basis: Basis) -> None:
        for part in basis:
            readers = self._readers.get(part)
            if readers is None:
                self._readers[part] = [reader]
                if isinstance(part, Bundle):
                    self.add(part, part.parts)
            elif isinstance(readers, set):
                readers.add(reader)
            elif len(readers) < _FEW:
                readers.append(reader)
            else:
                self._readers[part] = {*readers, reader}

    def remove(self, reader: Hashable, basis: Basis) -> None:
        for part in basis:
            readers = self._readers[part]
            readers.remove(reader)
            if not readers:
                del self._readers[part]
                if isinstance(part, Bundle):
                    self.remove(part, part.parts)

    def of(self, observations: Iterable[str]) -> set[Hashable]:
        """The keys of the memos that rest on any of them."""
        found: set[Hashable] = set()
        pending: list[str | Bundle] = list(observations)
        while pending:
            new = [reader for reader in self._readers.get(pending.pop(), ()) if reader not in found]
            found.update(new)
            pending += (reader for reader in new if isinstance(reader, Bundle))
        return {reader for reader in found if not isinstance(reader, Bundle)}
