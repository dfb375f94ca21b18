"""What the client can do, and what its user has set."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from cskill.contract import ENGINES, Engine
from cskill.contract.profiles import RUNTIMES
from cskill.lsp.positions import ENCODINGS, Encoding
from cskill.lsp.wording import WORDING
from cskill.settings.user import NUMERIC_SETTINGS, VARIABLES, UserSettings

SECTION = "cskill"
_CHOICES = {
    "runtime": ("auto", *RUNTIMES),
    "engine": ("auto", *ENGINES),
    "model.editor": ("never", "fallback", "always"),
}


def dig(value: object, dotted: str) -> Any:
    """What lies at a dotted path in JSON, or None."""
    for key in dotted.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


class Abilities:
    """What the client declares in `initialize`. It never changes, so threads can share it."""

    def __init__(self, initialize: Mapping[str, Any]) -> None:
        def declared(dotted: str) -> Any:
            return dig(initialize.get("capabilities"), dotted)

        def listed(dotted: str) -> list[object]:
            return found if isinstance(found := declared(dotted), list) else []

        options = initialize.get("initializationOptions")
        encodings = [name for name in listed("general.positionEncodings") if name in ENCODINGS]
        formats = listed("textDocument.hover.contentFormat")
        # It offers to pull, but never for closed files, nor for open ones when told that they changed.
        is_neovim = dig(initialize, "clientInfo.name") == "Neovim"
        self.encoding: Encoding = encodings[0] if encodings else "utf-16"
        self.pulls_diagnostics = isinstance(declared("textDocument.diagnostic"), dict) and not is_neovim
        self.refreshes_diagnostics = bool(declared("workspace.diagnostics.refreshSupport"))
        self.refreshes_lenses = bool(declared("workspace.codeLens.refreshSupport"))
        self.gives_configuration = bool(declared("workspace.configuration"))
        self.registers_configuration = bool(declared("workspace.didChangeConfiguration.dynamicRegistration"))
        self.shows_progress = bool(declared("window.workDoneProgress"))
        self.shows_documents = bool(declared("window.showDocument.support"))
        self.asks_questions = declared("window.showMessage") is not None
        self.applies_edits = bool(declared("workspace.applyEdit"))
        self.versions_edits = bool(declared("workspace.workspaceEdit.documentChanges"))
        self.moves_files = "rename" in listed("workspace.workspaceEdit.resourceOperations")
        self.cannot_move_files = bool(declared("workspace.workspaceEdit")) and not self.moves_files
        """It says what its edits can do, and moving is not among it. A client that says nothing may try."""
        self.prepares_renames = bool(declared("textDocument.rename.prepareSupport"))
        self.takes_action_literals = bool(declared("textDocument.codeAction.codeActionLiteralSupport"))
        self.takes_only_commands = (
            declared("textDocument.codeAction") is not None and not self.takes_action_literals
        )
        """It says which code actions it takes, and those with an edit are not among them."""
        self.nests_symbols = bool(declared("textDocument.documentSymbol.hierarchicalDocumentSymbolSupport"))
        self.hovers_markdown = not formats or "markdown" in formats
        self.has_prompt_box = dig(options, "promptBox") is True
        self.opens_only_saved_files = dig(options, "opensOnlySavedFiles") is True
        # A client that says nothing is trusted. Any value but `true` means that it is not.
        self.is_trusted = dig(options, "trusted") is None or dig(options, "trusted") is True


class EditorSettings(NamedTuple):
    user: UserSettings
    runtime: str | None = None
    engine: Engine | None = None
    borrow_model: Literal["never", "fallback", "always"] = "never"
    code_lens: bool = True
    problems: tuple[str, ...] = ()


def read_settings(*sources: object) -> EditorSettings:
    """Later sources win. Each holds nested or dotted keys, with or without the section's name."""
    values: dict[str, Any] = {}
    for source in sources:
        values.update(_flatten(source, ""))
    problems = []
    for key in (*VARIABLES, *_CHOICES):
        if key in _CHOICES and values.get(key, _CHOICES[key][0]) not in _CHOICES[key]:
            choices = ", ".join(_CHOICES[key])
            problems.append(f"The setting {SECTION}.{key} must be one of {choices}, not {values.pop(key)!r}.")
        elif key in NUMERIC_SETTINGS and key in values:
            values[key] = str(values[key])
        elif not isinstance(values.get(key, ""), str):
            del values[key]
            problems.append(f"The setting {SECTION}.{key} must be a string.")
    return EditorSettings(
        user=UserSettings({key: values[key] for key in VARIABLES if key in values}, wording=WORDING),
        runtime=values["runtime"] if values.get("runtime") in RUNTIMES else None,
        engine=values["engine"] if values.get("engine") in ENGINES else None,
        borrow_model=values.get("model.editor", "never"),
        code_lens=values.get("codeLens") is not False,
        problems=tuple(problems),
    )


def _flatten(value: object, prefix: str) -> dict[str, object]:
    if not isinstance(value, dict):
        return {} if value in (None, "") else {prefix.removeprefix(f"{SECTION}.").rstrip("."): value}
    return {
        key: leaf
        for name, inner in value.items()
        for key, leaf in _flatten(inner, f"{prefix}{name}.").items()
    }
