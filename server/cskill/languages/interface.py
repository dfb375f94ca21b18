"""All that the rest of cskill may ask about the language of a skill's code."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from cskill.base.diagnostics import Edit, Fix
from cskill.base.text import Span
from cskill.contract.profile import Profile
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import ActionFacts, Commentary, Entered, Fault, Loading, Mention, Use
from cskill.languages.node_by_folder import NodeByFolder
from cskill.settings.project import Limits
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill

if TYPE_CHECKING:
    from cskill.languages.flow import OpenModule

DRAFT_STRING = r"""(?P<quote>['"])(?:\\.|(?!(?P=quote))[^\\\r\n])*+(?P<closed>(?P=quote))?"""
"""The part of `DRAFT_TOKENS` that matches a string on one line, closed or not."""
CALL_OR_ASSIGNMENT = r"[\w$.]+(?:\(|\[|\s*=)"


class Obstacle(Exception):
    """A rewrite would not be safe, because of what the code at this place does."""

    def __init__(self, deed: str, path: str, line: int | None = None) -> None:
        self.deed, self.path, self.line = deed, path, line


class SkillCode(NamedTuple):
    """What a language needs in order to read one skill's code."""

    snapshot: Snapshot
    skill: Skill
    limits: Limits
    user: UserSettings
    node_by_folder: NodeByFolder
    is_fixing: bool = False
    """Only then do fixes look beyond the skill's folder, so only then may they be applied.

    Otherwise each skill that has a fix would rest on every file of the project.
    """


class Remedy(NamedTuple):
    """Advice, with the place that it speaks of and the fixes that follow it."""

    advice: str
    span: Span | None = None
    fixes: tuple[Fix, ...] = ()


class ReplySyntax(NamedTuple):
    """The little that it takes to find a file in a model's reply."""

    name: str
    tags: tuple[str, ...]
    """What a fence around it may be labelled; the first is usual."""
    statement: re.Pattern[str]
    """The start of a line that is code rather than prose."""
    comment: re.Pattern[str]
    export: re.Pattern[str]
    """Tells a module from a snippet that shows its use."""
    parses: Callable[[str], bool]
    """Good enough to find where code ends. The checker gives the verdict."""


class Style(ABC):
    """How a model is told to write one file. A language can have several, as JavaScript does."""

    form: str
    """Completes "The file is …"."""
    platform: str
    args_kind: str
    """Completes "`args` is …"."""
    calls_note: str = ""
    sample_body: str
    """What follows the parameters of a function that returns `width * height`."""

    @abstractmethod
    def function_head(self, name: str, *, is_async: bool = False) -> str: ...

    @abstractmethod
    def action_head(self, fields: Sequence[str]) -> str: ...

    @abstractmethod
    def import_statement(self, specifier: str, names: Sequence[str], other: "Style | None") -> str | None:
        """For a file of the `other` style, or of JSON if that is None. None if it cannot be imported."""

    @abstractmethod
    def outline(self, source: str) -> str:
        """A module without the bodies of its functions."""

    @abstractmethod
    def declared_packages(self, snapshot: Snapshot, folders: Iterable[str]) -> list[str]:
        """What the manifests in these folders depend on."""

    def offered_names(self, source: str, names: list[str]) -> list[str]:
        """Those of a module's importable names that it means to offer."""
        return names


class Loader(Protocol):
    """What loading a module would do."""

    def prepare(self, code: SkillCode, entry: str) -> None:
        """Starts whatever can go on in the background before `load` is asked."""

    def load(self, code: SkillCode, entry: str) -> Loading:
        """`entry` is the path from the skill's folder."""

    def module_faults(self, code: SkillCode, path: str) -> Iterable[Fault]:
        """What would stop one module from loading, whether or not the entry imports it."""

    def exported_names(self, code: SkillCode, path: str) -> list[str] | None:
        """What a module offers to importers; None if that cannot be told."""

    def mentions(self, code: SkillCode, path: str) -> Iterable[Mention]:
        """The names of skills that one module calls."""

    def imports_of(self, code: SkillCode, path: str) -> Sequence[str]:
        """The files outside its own package that one module may import."""

    def possibly_loaded(self, code: SkillCode, files: Sequence[str]) -> Sequence[str]:
        """These files, and the authors' files outside the skill that they may load at any time."""

    def has_in_a_string(self, code: SkillCode, path: str, text: str) -> bool: ...

    def word_lists(self, code: SkillCode, path: str, word: str) -> Iterable[set[str]]:
        """The words of each pattern, and the strings of each list, that has this word."""

    def defines_action(self, data: bytes) -> bool: ...

    def commentary(self, text: str) -> Commentary: ...


class Fixes(Protocol):
    """Those that give edits raise `Obstacle` where they cannot keep all the code right."""

    def fix_missing_action(self, code: SkillCode, loading: Loading) -> Remedy: ...

    def fix_import(self, code: SkillCode, fault: Fault) -> Remedy | None: ...

    def fix_name(self, code: SkillCode, fault: Fault, loaded: Sequence[str]) -> Remedy | None:
        """For a name that is not defined. `loaded` are the files that might offer it."""

    def fix_export(self, code: SkillCode, fault: Fault) -> tuple[Fix, ...]: ...

    def add_await(self, code: SkillCode, fault: Fault) -> tuple[Fix, ...]: ...

    def rename_member(self, code: SkillCode, use: Use, name: str) -> Iterable[Edit]: ...

    def rename_field(self, code: SkillCode, facts: ActionFacts, old: str, new: str) -> Iterable[Edit]:
        """A field of `args`, wherever it is read or passed."""

    def rename_called_skill(self, code: SkillCode, mention: Mention, name: str) -> Iterable[Edit]: ...

    def upgrade_call(self, code: SkillCode, use: Use, profile: Profile) -> Iterable[Edit]:
        """Rewrites a call that only another version of the library understands."""

    def join_parameters(self, code: SkillCode, facts: ActionFacts, agent_field: str) -> Iterable[Edit]: ...

    def require_text_result(self, code: SkillCode, facts: ActionFacts) -> None:
        """Raises if other code would notice that the action's result is no longer turned into text."""

    def edits_for_folder(self, code: SkillCode, folder: str, name: str) -> Iterable[Edit]:
        """What keeps the project's paths true when a folder is renamed."""

    def edits_for_move(self, code: SkillCode, source: str, target: str) -> Iterable[Edit]:
        """What keeps the project's paths true when a module moves."""


class Completion(Protocol):
    """Reading half-typed code."""

    DRAFT_TOKENS: str
    """A pattern for its comments, strings and brackets."""
    DRAFT_ENDINGS: tuple[str, ...]
    """What may have to follow it to make it parse."""

    def uses_in_draft(
        self, text: str, path: str, actions: list[str], entered: Iterable[Entered], code: SkillCode
    ) -> tuple[list[Use], bool]:
        """The uses that these actions and what has `entered` lead to, and whether the text parsed."""

    def open_module(
        self, code: SkillCode, path: str, actions: list[str], entered: Iterable[Entered]
    ) -> "OpenModule": ...

    def as_library_spells(self, code: str) -> str: ...

    def other_member_shape(self, before: str) -> str | None:
        """How else a member may be written after this text, with `{}` for its name."""


Reach = Literal["whole", "doubtful", "none"]
"""How much of a line ran. A doubtful one ran in part, or the counts cannot show that all of it did."""


class Counted(NamedTuple):
    """What one run counted in one file, as lines or as ranges."""

    lines: Sequence[tuple[int, int]]
    ranges: Sequence[Sequence[int]]
    thrown_at: Sequence[tuple[int, int]]
    """The lines and columns on the stack of the error that ended the run."""


class Coverage(Protocol):
    def runnable_lines(self, text: str) -> dict[int, int]:
        """The lines on which a statement starts, from 0, each with that place as its profiler counts."""

    def reach(self, text: str, runs: Sequence[Counted]) -> dict[int, Reach]:
        """For every line with code, from 0, even one that only continues a statement."""


class Prompts(Protocol):
    """Asking a model for code."""

    REPLY_SYNTAX: ReplySyntax

    def style_of(self, snapshot: Snapshot, path: str) -> Style: ...


Parts = tuple[Loader, Fixes, Completion, Coverage, Prompts]
"""A language lists its modules under this type, so that mypy holds them to the protocols."""


class Language(NamedTuple):
    """Each part is a module of its package, imported on first use so that commands start quickly."""

    name: str
    suffixes: tuple[str, ...]
    entry: str
    """The one that a new skill gets."""
    sample_entry: str
    is_loaded_by_library: bool
    """Otherwise only the built-in engine runs it, and passes the arguments of every profile."""
    action_verb: str
    """What a module does to its `action`, such as "exports"."""
    json_parser: str
    string_members: frozenset[str] | None
    """What can be read from a string without a mistake. None if reading any key is a mistake."""
    column_unit: tuple[str, int]
    """The codec and the bytes of the unit in which its stack traces count columns."""

    @property
    def loader(self) -> Loader:
        return import_module(f"cskill.languages.{self.name}.loader")

    @property
    def fixes(self) -> Fixes:
        return import_module(f"cskill.languages.{self.name}.fixes")

    @property
    def completion(self) -> Completion:
        return import_module(f"cskill.languages.{self.name}.completion")

    @property
    def coverage(self) -> Coverage:
        return import_module(f"cskill.languages.{self.name}.coverage")

    @property
    def prompts(self) -> Prompts:
        return import_module(f"cskill.languages.{self.name}.prompts")
