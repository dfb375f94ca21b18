"""What a skill's code does with its prompt, and with the JSON in it."""

from operator import or_
from typing import NamedTuple

from cskill.base.json_keys import Keys
from cskill.base.text import Span


class Demand(NamedTuple):
    """Code that fails, or gives nonsense, without a field."""

    keys: Keys
    is_refusal: bool
    case: str
    """The value of another field for which this holds; empty if it always does."""


class Choice(NamedTuple):
    """A place where a field is compared with strings."""

    keys: Keys | None
    """None for a piece of the prompt's text."""
    path: str
    span: Span
    values: tuple[str, ...] | None
    """None if they cannot be told."""
    refuses_others: bool = False


class PromptFacts(NamedTuple):
    """The reads of fields are not here: they are the uses whose owner is `parsed`."""

    is_parsed: bool = False
    is_always_parsed: bool = False
    parses_a_piece: bool = False
    """The JSON is first cut out of the prompt, so a lost piece may be all of it."""
    loses_text: bool = False
    """The prompt's text goes where it was not followed, such as to a model."""
    loses_pieces: bool = False
    """So do its lines, its words, what a pattern matched, or a prompt that proved not to be JSON."""
    escaped: frozenset[Keys] = frozenset()
    """The parts of the JSON that go where any member may be read. The whole has no keys."""
    tolerated: frozenset[Keys] = frozenset()
    """The fields that the code tests for, or has a default for."""
    altered: frozenset[Keys] = frozenset()
    """The fields that may be given another value before they are compared."""
    demands: frozenset[Demand] = frozenset()
    choices: frozenset[Choice] = frozenset()
    keys_by_argument: frozenset[tuple[int | str, Keys]] = frozenset()
    """For a helper such as `field(input, name)`: the argument that names a member, and of which object."""

    @property
    def may_be_parsed(self) -> bool:
        return self.is_parsed or self.loses_text or self.loses_pieces

    def escapes(self, keys: Keys) -> bool:
        """Whether a field may be read from the JSON in some place that is not known."""
        return any(keys[:length] in self.escaped for length in range(len(keys)))

    def joined(self, other: "PromptFacts") -> "PromptFacts":
        return PromptFacts(*map(or_, self, other))
