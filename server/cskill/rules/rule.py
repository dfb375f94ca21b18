"""What a rule is, and what it may look at."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from cskill.diagnostics import Fix, Related, Severity
from cskill.skill.loading import Fault
from cskill.text import Span

if TYPE_CHECKING:
    from cskill.rules.context import Context


class Finding(NamedTuple):
    message: str
    path: str | None = None
    """None for the first line of the descriptor."""
    span: Span | None = None
    """None for the first line of the file."""
    related: tuple[Related, ...] = ()
    fixes: tuple[Fix, ...] = ()
    severity: Severity | None = None
    """Where it differs from the rule's."""

    @staticmethod
    def of(fault: Fault) -> "Finding":
        return Finding(fault.message, fault.path, fault.span, fault.chain, severity=fault.severity)


Check = Callable[["Context"], Iterable[Finding]]


class Rule(NamedTuple):
    name: str
    severity: Severity
    documentation: str
    """Markdown: a one-line summary, then the runtime behaviour that justifies the rule, and the mend."""
    check: Check
    kinds: tuple[str, ...] | None
    """The kinds of skill that it applies to; None for all."""
    compares_skills: bool
    """Whether it looks at other skills. Such rules are kept apart, as more changes affect them."""

    @property
    def summary(self) -> str:
        return self.documentation.partition("\n")[0]


def rule(
    name: str,
    severity: Severity,
    documentation: str | None,
    *,
    kinds: tuple[str, ...] | None = ("cskill",),
    compares_skills: bool = False,
) -> Callable[[Check], Rule]:
    """Turns a module's `check` function into its rule; the module's docstring documents it."""
    return lambda check: Rule(name, severity, (documentation or "").strip(), check, kinds, compares_skills)
