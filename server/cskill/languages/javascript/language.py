"""JavaScript, as the rest of cskill sees it."""

from typing import TYPE_CHECKING

from cskill import contract
from cskill.languages.interface import Language, Parts

_STRING_MEMBERS = """anchor at big blink bold charAt charCodeAt codePointAt concat constructor endsWith fixed
    fontcolor fontsize hasOwnProperty includes indexOf isWellFormed italics lastIndexOf length link
    localeCompare match matchAll normalize padEnd padStart repeat replace replaceAll search slice small split
    startsWith strike sub substr substring sup toLocaleLowerCase toLocaleString toLocaleUpperCase toLowerCase
    toString toUpperCase toWellFormed trim trimEnd trimLeft trimRight trimStart valueOf"""

JAVASCRIPT = Language(
    name="javascript",
    suffixes=(".mjs", ".js", ".cjs"),
    entry=contract.JAVASCRIPT_ENTRIES[0],
    sample_entry="""\
export async function action({ promptText }) {
    const name = promptText.trim() || 'world';
    return `Hello, ${name}!`;
}
""",
    is_loaded_by_library=True,
    action_verb="exports",
    json_parser="JSON.parse",
    string_members=frozenset(_STRING_MEMBERS.split()),
    column_unit=("utf-16-le", 2),
)

if TYPE_CHECKING:
    from cskill.languages.javascript import completion, coverage, fixes, loader, prompts

    _PARTS: Parts = loader, fixes, completion, coverage, prompts
