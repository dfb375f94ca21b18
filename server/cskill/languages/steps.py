"""What a language tells the flow of values: what one expression does with a value."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Span
from cskill.languages.loading import Position

Handle = Any
"""A language's own reference to an expression or to a name that is bound."""

KEEPS_ELEMENTS = ("filter", "slice", "sort", "toSorted", "reverse", "toReversed", "values")
GIVES_AN_ELEMENT = ("find", "findLast", "at")
PASSES_ELEMENTS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(
        ("map", "flatMap", "filter", "find", "findLast", "findIndex", "forEach", "some", "every"), (0,)
    ),
    **dict.fromkeys(("sort", "toSorted"), (0, 1)),
    "reduce": (1,),
}
"""The positions in which a list's method gives elements to its callback."""
COMPLAINT = lazy_pattern(
    r"""(?i)['"`]([\w-]+: )?(error|invalid|unknown|unsupported|unrecogni[sz]ed|missing"""
    r"""|usage|expected|please)\b"""
    r"""(?!['"]?\s*:\s*(null|none|false|undefined))"""
    r"""|\b((is|are) required|must (be|have|contain)|not supported)\b"""
    r"""|\berror\s*:\s*+(?!null|false|undefined)|\b(ok|success)['"]?\s*:\s*false"""
    r"""|\b(e|err|error)\??\.message\b|\bstr\(e\w*\)|(?<![\w.])(fail|failure|error)\("""
)
"""Many skills return a failure instead of throwing it. These words tell it from a result."""


def pattern_words(pattern: str) -> set[str]:
    """The words that a regular expression spells out."""
    return set(re.findall(r"\w+", re.sub(r"\\.", " ", pattern)))


class Same(NamedTuple):
    """The value is also that of `to`."""

    to: Handle
    how: Literal["plainly", "awaited", "as a fallback", "reassigned"] = "plainly"


class Read(NamedTuple):
    name: str
    span: Span
    to: Handle
    """What holds the member."""
    call: Handle = None
    """If the member is called on the spot."""
    style: Literal["key", "attribute", "either"] = "either"
    is_called: bool = False
    is_tested: bool = False
    is_supplied: bool = False
    """The code assigns it, or catches its absence."""
    others: Sequence[Span] = ()
    """The real alternatives to it, such as `b` in `a ?? b`."""
    readers: Sequence[Span] = ()
    """Where the member is then used."""


class Passed(NamedTuple):
    call: Handle
    position: Position


class Held(NamedTuple):
    """Put in an object, under a key or, for None, spread into it."""

    to: Handle
    key: str | None
    beside: tuple[str, ...] = ()


class Element(NamedTuple):
    """Iterated, or indexed by something that is computed."""

    to: Handle
    index: Handle = None


class Operand(NamedTuple):
    """Used as a plain value. `to` is the text that it becomes a part of, if it does."""

    to: Handle = None


class Tested(NamedTuple):
    """For a member; for None, for its type."""

    name: str | None
    key: Handle = None
    """What gives the member's name."""
    is_supplied: bool = False


class Exposed(NamedTuple):
    """It is followed on, but is also kept where other code could reach it."""


class Returned(NamedTuple):
    function: Handle


class Lost(NamedTuple):
    """It goes where it cannot be followed."""


Step = Same | Read | Passed | Held | Element | Operand | Tested | Exposed | Returned | Lost


class Callee(NamedTuple):
    kind: Literal["local", "imported", "parser", "shows", "converts"]
    """The last three are built in: they parse JSON, print a value, or make text of it."""
    target: Any = None
    """A function, or whatever the language needs to find an imported one."""
    gets_other_things: bool = False


class Call(NamedTuple):
    """How a value came into a function, so that it can be followed back out."""

    function: Handle
    call: Handle = None
    outer: "Call | None" = None
    depth: int = 0


class Text(NamedTuple):
    """A string that is written out. The span leaves out its quotes."""

    text: str
    span: Span


class Parameter(NamedTuple):
    function: Handle
    position: Position


class Comparison(NamedTuple):
    texts: Sequence[Text] | None
    """What the value is compared with; None if that cannot be told."""
    refuses_others: bool = False

    @staticmethod
    def of(texts: Sequence[Text | None], refuses_others: bool) -> "Comparison":
        """Unknown unless there is something to compare with, and all of it is written out."""
        known = [text for text in texts if text]
        return Comparison(known, refuses_others) if texts and len(known) == len(texts) else Comparison(None)


Absence = Literal["refused", "breaks", "allowed", "replaced"]
"""What follows if a value is missing. `replaced` puts something real in its place."""


class Conditions(Protocol):
    """What one module tests, and what follows from a test."""

    def texts(self, handle: Handle) -> Sequence[Text | Parameter] | None:
        """All that an expression may be; None unless each is a string or a parameter."""

    def absence(self, handle: Handle) -> Absence | None: ...

    def comparison(self, handle: Handle) -> Comparison | None: ...

    def case(self, handle: Handle) -> str | None:
        """When its function gets here, failures aside: "" for always, or for one `case`. Else None."""

    def is_not_json(self, handle: Handle) -> bool:
        """Whether the code gets here only where it did not parse JSON, or could not."""


class Reader(Protocol):
    """The syntax of one module."""

    path: str

    @property
    def conditions(self) -> Conditions: ...
    def steps(self, handle: Handle) -> Iterable[Step]: ...
    def span(self, handle: Handle) -> Span: ...
    def callee(self, call: Handle) -> Callee | None: ...
    def parameter(self, function: Handle, position: Position) -> Handle: ...
    def argument(self, call: Handle, position: Position) -> Handle: ...
    def callback(self, call: Handle) -> Handle: ...
    def options(self, call: Handle, index: int) -> Iterable[tuple[str, Span, str | None]]: ...
    def gives_promise(self, call: Handle) -> bool: ...
    def spelled(self, member: str) -> Iterable[Span]: ...
