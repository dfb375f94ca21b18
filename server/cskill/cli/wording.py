"""Advice in the words of the command line."""

from collections.abc import Mapping

from cskill.base.advice import Action, Wording
from cskill.settings.user import UserSettings

WORDING = Wording(
    {
        "generate": "run `cskill generate`",
        "generate again": "run `cskill generate --force {subject}`",
        "keep edits": "keep the edits with `cskill generate --accept {subject}`",
        "mark up to date": "run `cskill generate --accept {subject}`",
        "update specs": "run `cskill spec {subject}`",
        "replace specs": "run `cskill spec --force {subject}`",
        "replace protected": "use --force to replace {subject}",
        "roll back": "`cskill undo` rolls it back",
        "skip examples": "use --no-examples",
        "replace example": "use `--force`",
        "use built-in engine": "use `--engine builtin`",
        "use library engine": "run with `--engine library`",
        "run in scratch": "run it with `--scratch`",
        "list skills": "`cskill list` shows the skills",
        "check": "`cskill check` may tell why",
    },
    {"runtime": "--runtime"},
)


def user_settings(own_words: Mapping[Action, str] | None = None) -> UserSettings:
    """`own_words` are for a command whose flags differ."""
    return UserSettings(wording=WORDING._replace(actions={**WORDING.actions, **(own_words or {})}))
