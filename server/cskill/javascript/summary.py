"""What is kept of a module once its tree is gone."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from cskill.javascript.places import Place
from cskill.skill.loading import ActionFacts

NAMESPACE = "*"
FUNCTION = "a function"
DEFAULT_BINDING = "*default*"


class Request(NamedTuple):
    """An import, or a `require` or `import()` that loading certainly reaches."""

    specifier: str
    place: Place
    """The specifier, with its quotes."""
    kind: Literal["import", "require", "dynamic"] = "import"
    attributes: Mapping[str, str] | None = {}
    """None where they could not be read."""
    names: tuple[tuple[str, Place], ...] = ()
    """The exports that it asks for by name."""


class Export(NamedTuple):
    place: Place
    name: str
    """The local variable; with a request, the export (or `NAMESPACE`) of that module."""
    request: int | None = None


class GlobalUse(NamedTuple):
    """A CommonJS name, such as `require`, that the module does not declare."""

    name: str
    place: Place
    at_load: bool


class Definition(NamedTuple):
    """What a top-level variable holds."""

    place: Place
    value: str | None = None
    """Such as `FUNCTION` or "a string"; None if it cannot be told."""
    alias_of: Export | None = None
    facts: ActionFacts | None = None


class Summary(NamedTuple):
    requests: tuple[Request, ...] = ()
    exports: Mapping[str, Export] = {}
    stars: tuple[int, ...] = ()
    """The requests of `export * from`."""
    is_exact: bool = False
    """The parser understood the whole file, so what is not listed is not there."""
    has_module_syntax: bool = False
    globals: tuple[GlobalUse, ...] = ()
    load_reads: tuple[tuple[str, Place], ...] = ()
    """Constant paths that loading reads; a relative one starts at the working folder."""
    skill_names: tuple[tuple[str, Place], ...] = ()
    definitions: Mapping[str, Definition] = {}
    """Only that of the export `action`; others are worked out on demand."""
