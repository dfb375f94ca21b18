"""Python, as the rest of cskill sees it."""

from cskill import contract
from cskill.languages.interface import Completion, Coverage, Fixes, Language, Loader, Prompts


class Python(Language):
    name = "python"
    suffixes = (".py",)
    entry = contract.PYTHON_ENTRY
    sample_entry = """\
def action(args):
    name = args["promptText"].strip() or "world"
    return f"Hello, {name}!"
"""
    is_loaded_by_library = False
    action_verb = "defines"
    json_parser = "json.loads"
    string_members = None
    column_unit = ("utf-8", 1)

    @property
    def loader(self) -> Loader:
        from cskill.languages.python import loader

        return loader

    @property
    def fixes(self) -> Fixes:
        from cskill.languages.python import fixes

        return fixes

    @property
    def completion(self) -> Completion:
        from cskill.languages.python import completion

        return completion

    @property
    def coverage(self) -> Coverage:
        from cskill.languages.python import coverage

        return coverage

    @property
    def prompts(self) -> Prompts:
        from cskill.languages.python import prompts

        return prompts
