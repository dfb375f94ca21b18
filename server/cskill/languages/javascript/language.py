"""JavaScript, as the rest of cskill sees it."""

from cskill import contract
from cskill.languages.interface import Completion, Coverage, Fixes, Language, Loader, Prompts

_STRING_MEMBERS = """anchor at big blink bold charAt charCodeAt codePointAt concat constructor endsWith fixed
    fontcolor fontsize hasOwnProperty includes indexOf isWellFormed italics lastIndexOf length link
    localeCompare match matchAll normalize padEnd padStart repeat replace replaceAll search slice small split
    startsWith strike sub substr substring sup toLocaleLowerCase toLocaleString toLocaleUpperCase toLowerCase
    toString toUpperCase toWellFormed trim trimEnd trimLeft trimRight trimStart valueOf"""


class JavaScript(Language):
    name = "javascript"
    suffixes = (".mjs", ".js", ".cjs")
    entry = contract.JAVASCRIPT_ENTRIES[0]
    sample_entry = """\
export async function action({ promptText }) {
    const name = promptText.trim() || 'world';
    return `Hello, ${name}!`;
}
"""
    is_loaded_by_library = True
    action_verb = "exports"
    json_parser = "JSON.parse"
    string_members = frozenset(_STRING_MEMBERS.split())
    column_unit = ("utf-16-le", 2)

    @property
    def loader(self) -> Loader:
        from cskill.languages.javascript import loader

        return loader

    @property
    def fixes(self) -> Fixes:
        from cskill.languages.javascript import fixes

        return fixes

    @property
    def completion(self) -> Completion:
        from cskill.languages.javascript import completion

        return completion

    @property
    def coverage(self) -> Coverage:
        from cskill.languages.javascript import coverage

        return coverage

    @property
    def prompts(self) -> Prompts:
        from cskill.languages.javascript import prompts

        return prompts
