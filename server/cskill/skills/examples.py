"""`examples.toml`: prompts or commands, with the outcome that each should have."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cskill import contract
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import FILE_START, LineIndex, Span
from cskill.files.disk import Unreadable
from cskill.files.snapshot import Snapshot
from cskill.settings.project import ProjectSettings, project_settings
from cskill.settings.toml import TomlProblem, parse_toml, toml_text
from cskill.skills.model import Skill
from cskill.skills.scripted_replies import ScriptedReply

_MISNAMED = lazy_pattern(r"(?i)examples?\.to?ml(\.txt)?")
MAX_SIZE = 8 * 1024 * 1024


class Turn(NamedTuple):
    """One call of an example, with what it expects."""

    prompt: str
    """For a `SKILL.md` skill, the command."""
    expected: Mapping[str, Any]
    """By key of `EXPECTATIONS`, as that key reads it."""
    context: Mapping[str, Any] = {}
    replies: tuple[ScriptedReply, ...] | None = None
    """None goes on with the replies that earlier turns left."""
    skill: str | None = None
    span: Span = FILE_START


class Example(NamedTuple):
    """The project's defaults and the file's are already applied."""

    name: str
    prompt: str
    expected: Mapping[str, Any]
    context: Mapping[str, Any] = {}
    replies: tuple[ScriptedReply, ...] | None = None
    attachments: tuple[str, ...] = ()
    """Absolute paths."""
    timeout: float | None = None
    span: Span = FILE_START
    """Its `[[example]]` header."""
    start_dir: str | None = None
    working_dir: str | None = None
    """Both lead from the skill's usual start folder."""
    runtime: str | None = None
    engine: contract.Engine | None = None
    model: str | None = None
    setup: tuple[str, ...] | None = None
    """Absolute paths. None leaves it to `host-setup`."""
    fixtures: Mapping[str, str] = {}
    """The absolute source of each path."""
    files: Mapping[str, str] = {}
    env: Mapping[str, str | None] = {}
    now: float | None = None
    network: bool | None = None
    nothing_else: bool = False
    any_order: bool = False
    drafted: bool = False
    then: tuple[Turn, ...] = ()
    number: int = 0
    """Its place among the file's examples, the malformed ones included."""

    @property
    def turns(self) -> tuple[Turn, ...]:
        return (Turn(self.prompt, self.expected, self.context, self.replies, span=self.span), *self.then)


class ExampleProblem(NamedTuple):
    message: str
    span: Span


class Examples(NamedTuple):
    path: str
    examples: tuple[Example, ...] = ()
    """The sound ones. An example with a problem is left out."""
    problems: tuple[ExampleProblem, ...] = ()
    defaults: Example = Example("", "", {})
    """An example that has nothing but the defaults."""
    skill_names: tuple[tuple[str, Span], ...] = ()
    """Each name in `calls` and in a turn's `skill`."""


def with_defaults_checked(snapshot: Snapshot, settings: ProjectSettings) -> ProjectSettings:
    if not settings.example_defaults:
        return settings
    from cskill.skills.examples_reader import project_defaults

    return settings._replace(problems=(*settings.problems, *project_defaults(snapshot, settings)[1]))


def read_examples(snapshot: Snapshot, skill: Skill) -> Examples:
    path = skill.path(contract.EXAMPLES)

    def parse(path: str) -> Examples:
        return parse_examples(path, snapshot.read(path), (snapshot, skill))

    def read() -> Examples:
        if snapshot.kind(path) is not None:
            return parse(path)
        # A disk that ignores letter case reads `Examples.toml`, so every disk does.
        for name in sorted(snapshot.names(skill.folder)):
            if name.lower() == contract.EXAMPLES:
                return parse(skill.path(name))
        for name in filter(_MISNAMED.fullmatch, sorted(snapshot.names(skill.folder))):
            message = f"Examples are read only from {contract.EXAMPLES}. Rename this file."
            return Examples(skill.path(name), problems=(ExampleProblem(message, FILE_START),))
        has_defaults = project_settings(snapshot, skill.folder).example_defaults
        return parse_examples(path, b"", (snapshot, skill)) if has_defaults else Examples(path)

    return snapshot.memo(("examples", path), read)


def parse_examples(
    path: str, data: bytes | Unreadable, owner: tuple[Snapshot, Skill] | None = None
) -> Examples:
    """With the `owner`, the paths that the examples name are checked too."""
    # It is slow to import, and many skills have no examples.
    from cskill.skills.examples_reader import ExamplesReader

    if isinstance(data, Unreadable) or len(data) > MAX_SIZE:
        reason = data.reason if isinstance(data, Unreadable) else f"it is over {MAX_SIZE >> 20} MB"
        return Examples(path, problems=(ExampleProblem(f"Cannot read the examples: {reason}.", FILE_START),))
    text = toml_text(data)
    document = parse_toml(text)
    if isinstance(document, TomlProblem):
        line = LineIndex(text).line_span(document.line)
        span = line._replace(column=document.column) if document.column < line.end_column else line
        return Examples(
            path, problems=(ExampleProblem(f"This is not valid TOML. {document.message}.", span),)
        )
    return ExamplesReader(path, text, owner).read(document)
