"""Regular expressions that cost nothing until they are used."""

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, pattern: Any, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def lazy_pattern(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """For a module's constant: a check uses few of those it imports. Call its methods, not those of `re`."""
    return cast(re.Pattern[AnyStr], _LazyPattern(pattern, flags))
