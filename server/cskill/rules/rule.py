"""What a rule is, and what it may look at."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from cskill.analysis.context import Context
from cskill.base.diagnostics import Fix, Related, Severity
from cskill.base.text import Span
from cskill.languages.loading import Fault
from cskill.skills.kind import Kind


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
    involves: tuple[str, ...] = ()
    subject: str = ""
    cause: str = ""
    """Empty if that is the whole message."""
    is_echo: bool = False
    is_unproved: bool = False

    @staticmethod
    def of(fault: Fault) -> "Finding":
        involves = (*fault.sought, *([fault.imported] if fault.imported else ()))
        return Finding(
            fault.message,
            fault.path,
            fault.span,
            fault.chain,
            fault.fixes,
            fault.severity or ("warning" if fault.is_unproved else None),
            involves,
            fault.subject,
            fault.cause,
            fault.is_echo,
            fault.is_unproved and not fault.severity,
        )


def every_kind(kind: Kind) -> bool:
    return True


def loading_code(kind: Kind) -> bool:
    return kind.may_load_code


def running_code(kind: Kind) -> bool:
    """Also a kind whose text has an agent run scripts."""
    return kind.may_load_code or kind.is_skill_md


def for_coding_agents(kind: Kind) -> bool:
    return kind.is_skill_md


def no_kind(kind: Kind) -> bool:
    """For a rule that the checker reports by itself."""
    return False


Check = Callable[[Context], Iterable[Finding]]


class Rule(NamedTuple):
    name: str
    severity: Severity
    documentation: str
    """Markdown: a one-line summary, then the runtime behaviour that justifies the rule, and the fix."""
    check: Check
    applies_to: Callable[[Kind], object]
    compares_skills: bool
    """Whether it looks at other skills. Such rules are kept apart, as more changes affect them.

    They may use only `context.other_skills` and `context.mentions`.
    """
    rests_on_contract: bool
    """Whether it rests on what the library does, rather than Node. An unknown library may do otherwise."""
    rests_on_discovery: bool
    """Whether it rests on how the library finds skills, which even an unknown one may show."""
    is_about_library: bool
    """Whether it is silent on a `SKILL.md` that only coding agents load."""

    @property
    def summary(self) -> str:
        return self.documentation.partition("\n")[0]

    def may_not_hold(self, context: Context) -> bool:
        """Whether it rests on something that the installed library does not show."""
        runtime = context.runtime
        is_unknown = (self.rests_on_contract and runtime.doubt is not None) or (
            self.rests_on_discovery and runtime.guesses_discovery
        )
        return is_unknown and context.is_for_library


def rule(
    name: str,
    severity: Severity,
    documentation: str | None,
    *,
    applies_to: Callable[[Kind], object] = lambda kind: kind.has_code,
    compares_skills: bool = False,
    rests_on_contract: bool | None = None,
    is_about_library: bool = False,
) -> Callable[[Check], Rule]:
    """Turns a module's `check` function into its rule; the module's docstring documents it.

    Unless they say otherwise, the rules in `running/` and `discovery/` rest on the library's contract.
    """

    def make(check: Check) -> Rule:
        groups = check.__module__.split(".")
        is_of_discovery = "discovery" in groups
        return Rule(
            name,
            severity,
            (documentation or "").strip(),
            check,
            applies_to,
            compares_skills,
            (is_of_discovery or "running" in groups) if rests_on_contract is None else rests_on_contract,
            is_of_discovery,
            is_about_library,
        )

    return make


def rule_of_faults(
    name: str, severity: Severity, text: str | None, applies_to: Callable[[Kind], object]
) -> Rule:
    """For faults that the shared walk over a skill finds. Its file says where, and a test keeps that true."""
    make = rule(name, severity, text, applies_to=applies_to, rests_on_contract=False)
    return make(lambda it: map(Finding.of, it.faults(name)))
