"""The trees of the modules that were parsed last. A check soon asks again, and a server cannot keep all."""

import threading
from collections import OrderedDict

from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import Source

_MAX_BYTES = 400_000
"""Of source. A tree with its index takes some forty times as much."""


class _RecentTrees(threading.local):
    def __init__(self) -> None:
        self.scopes: OrderedDict[bytes, Scopes] = OrderedDict()
        self.size = 0


_recent = _RecentTrees()


def scopes_of(data: bytes) -> Scopes:
    if data in _recent.scopes:
        _recent.scopes.move_to_end(data)
        return _recent.scopes[data]
    scopes = _recent.scopes[data] = Scopes(Source(data))
    _recent.size += len(data)
    while _recent.size > _MAX_BYTES and len(_recent.scopes) > 1:
        _recent.size -= len(_recent.scopes.popitem(last=False)[0])
    return scopes
