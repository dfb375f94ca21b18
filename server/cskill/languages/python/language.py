"""Python, as the rest of cskill sees it."""

from typing import TYPE_CHECKING

from cskill import contract
from cskill.languages.interface import Language, Parts

PYTHON = Language(
    name="python",
    suffixes=(".py",),
    entry=contract.PYTHON_ENTRY,
    sample_entry="""\
def action(args):
    name = args["promptText"].strip() or "world"
    return f"Hello, {name}!"
""",
    is_loaded_by_library=False,
    action_verb="defines",
    json_parser="json.loads",
    string_members=None,
    column_unit=("utf-8", 1),
)

if TYPE_CHECKING:
    from cskill.languages.python import completion, coverage, fixes, loader, prompts

    _PARTS: Parts = loader, fixes, completion, coverage, prompts
