"""Advice names what the user can do. Each front says how, in the words of its own flags or buttons."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Action = Literal[
    "generate",
    "generate again",
    "keep edits",
    "mark up to date",
    "update specs",
    "replace specs",
    "replace protected",
    "roll back",
    "skip examples",
    "replace example",
    "use built-in engine",
    "use library engine",
    "run in scratch",
    "list skills",
    "check",
]

_PLAIN: dict[Action, str] = {
    "generate": "generate the code from the specs",
    "generate again": "generate this file again",
    "keep edits": "accept the edits",
    "mark up to date": "mark the code as up to date",
    "update specs": "update the spec from the code",
    "replace specs": "update the spec from the code",
    "replace protected": "use force to replace {subject}",
    "roll back": "undo the last change to roll it back",
    "skip examples": "do without the examples",
    "replace example": "replace that example",
    "use built-in engine": "use the built-in engine",
    "use library engine": "run on the library engine",
    "run in scratch": "run it in a scratch copy",
    "list skills": "list the skills to see their names",
    "check": "a check may tell why",
}


class Wording(NamedTuple):
    actions: Mapping[Action, str] = {}
    """Clauses in lower case, with no full stop. `{subject}` stands for what the action applies to."""
    settings: Mapping[str, str] = {}
    """What this front's user calls each setting, where that is not its environment variable."""

    def clause(self, action: Action, subject: str = "") -> str:
        return self.actions.get(action, _PLAIN[action]).format(subject=subject)

    def sentence(self, action: Action, subject: str = "") -> str:
        """With a capital, but with no full stop, so that it can go on."""
        clause = self.clause(action, subject)
        return clause[:1].upper() + clause[1:]
