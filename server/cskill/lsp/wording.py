"""Advice in the words of an editor: the titles of its code actions, and the names of its settings."""

from cskill.base.advice import Wording
from cskill.ide import commands
from cskill.settings.user import VARIABLES

WORDING = Wording(
    {
        "generate": f'choose "{commands.GENERATE_TITLE}"',
        "generate again": f'choose "{commands.GENERATE_AGAIN_TITLE}"',
        "keep edits": f'choose "{commands.KEEP_EDITS_TITLE}"',
        "mark up to date": f'choose "{commands.MARK_TITLE}"',
        "update specs": f'choose "{commands.UPDATE_SPEC_TITLE}"',
        "replace specs": f'choose "{commands.REPLACE_SPEC_TITLE}"',
        "skip examples": "move examples.toml away for now",
        "use built-in engine": "set cskill.engine to `builtin`",
        "use library engine": "set cskill.engine to `library`",
        "check": "its diagnostics may tell why",
    },
    {
        **{key: f"the editor setting cskill.{key}" for key in (*VARIABLES, "runtime")},
        # VS Code has no such setting: it keeps the key in its secret storage.
        "model.key": "the editor's API key",
    },
)
