"""What a script accepts on its command line, whichever library it parses that with."""

from dataclasses import dataclass, field
from math import inf
from typing import Literal

from cskill.base.text import FILE_START, Span


@dataclass(eq=False)
class Parameter:
    names: dict[str, Span | None] = field(default_factory=dict)
    """Each spelling of an option, with the place that spells it. Empty for a positional argument."""
    label: str = ""
    span: Span = FILE_START
    least: int = 1
    most: int | None = 1
    """How many values it takes; None for any number."""
    takes_any_word: bool = False
    """The values that it needs may look like options."""
    choices: tuple[str, ...] | None = None
    ignores_case: bool = False
    number: type[int] | type[float] | None = None
    bounds: tuple[float, float] = (-inf, inf)
    """The lowest and the highest number."""
    default: str | None = None
    """To give this value may count as not giving the option."""
    is_required: bool = False
    is_certain: bool = True
    """False if it is declared only under some condition."""
    ends_parsing: bool = False
    """Like `--help`."""
    help: str = ""
    keeps_variable: tuple[Span, str] | None = None
    """What to insert, and where, so that the code's variable keeps its name when the option is renamed."""
    uses: list[Span] | None = field(default_factory=list)
    """Where the code spells the name without dashes. None if some such place cannot be found."""

    @property
    def title(self) -> str:
        return max(self.names, key=len, default=self.label)


@dataclass(eq=False)
class Signature:
    parameters: list[Parameter] = field(default_factory=list)
    commands: dict[str, "Signature"] = field(default_factory=dict)
    needs_command: bool = False
    takes_no_words: bool = False
    """With no word at all it does something else, such as to show its help."""
    dialect: Literal["argparse", "click", "node"] = "argparse"
    """Whose rules split the words. typer follows click's."""
    takes_prefixes: bool = False
    """An option may be shortened to any prefix that fits no other."""
    passes_on_the_rest: bool = False
    """From the first positional argument on, the words belong to another program."""
    is_known: bool = True
    """False if it is built in a way that could not be followed. Its options still serve completion."""
    one_of: list[list[Parameter]] = field(default_factory=list)
    """Groups of which at least one member must be given."""
    exclusive: list[list[Parameter]] = field(default_factory=list)
    """Groups of which at most one member may be given."""
    span: Span = FILE_START
    help: str = ""

    def add(self, parameter: Parameter | None) -> None:
        """None is one that could not be read. Libraries and their versions differ on a name given twice."""
        self.is_known &= parameter is not None and self.options.keys().isdisjoint(parameter.names)
        self.parameters += [parameter] if parameter else []

    def add_command(self, names: tuple[str, ...] | None, command: "Signature") -> None:
        self.is_known &= names is not None and self.commands.keys().isdisjoint(names)
        self.commands |= dict.fromkeys(names or (), command)

    @property
    def options(self) -> dict[str, Parameter]:
        return {name: parameter for parameter in self.parameters for name in parameter.names}

    @property
    def positionals(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if not parameter.names]

    def with_commands(self) -> list["Signature"]:
        """Itself and its sub-commands, at any depth."""
        signatures = [self]
        for signature in signatures:
            signatures += [it for it in dict.fromkeys(signature.commands.values()) if it not in signatures]
        return signatures

    def all_parameters(self) -> list[Parameter]:
        return list(dict.fromkeys(it for signature in self.with_commands() for it in signature.parameters))


def help_option(*names: str) -> Parameter:
    return Parameter(dict.fromkeys(names), least=0, most=0, ends_parsing=True, help="Show the help.")
