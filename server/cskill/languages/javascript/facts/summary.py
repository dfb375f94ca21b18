"""What is kept of a module once its tree is gone."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from cskill.languages.javascript.syntax.places import Place
from cskill.languages.loading import ActionFacts, Use

NAMESPACE = "*"
FUNCTION = "a function"
DEFAULT_BINDING = "*default*"


class Request(NamedTuple):
    """An import, or a `require` or `import()` that no condition or `try` guards."""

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


class Misuse(NamedTuple):
    kind: Literal["early", "constant", "import", "throw"]
    """A variable is used before it exists, a constant or an import is assigned, or there is a `throw`."""
    name: str
    place: Place
    at_load: bool


class ImportUse(NamedTuple):
    request: int
    name: str
    place: Place
    throws_at_load: bool = True


class NameFacts(NamedTuple):
    """Only of the authors' own modules."""

    free: tuple[str, ...] = ()
    """What the module uses and does not declare, but for the language's own globals."""
    misuses: tuple[Misuse, ...] = ()
    late_variables: frozenset[str] = frozenset()
    """The exported variables that do not exist until their declaration has run."""
    imports_read_at_load: tuple[ImportUse, ...] = ()
    members: tuple[ImportUse, ...] = ()
    """What it reads from namespaces, and does not test for."""
    async_functions: frozenset[str] = frozenset()
    bare_calls: tuple[tuple[str, str, str, bool], ...] = ()
    """Imports that are called with no `await`: the local name, the specifier, the export, and whether that
    is a member of the local name."""
    unawaited: tuple[Use, ...] = ()
    later_imports: tuple[Request, ...] = ()
    """The literal `import()` calls that loading may not reach, and whose failure nothing catches."""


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
    names: NameFacts = NameFacts()
    definitions: Mapping[str, Definition] = {}
    """Only that of the export `action`; others are worked out on demand."""
