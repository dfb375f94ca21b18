"""What a script accepts on its command line, whichever library it parses that with."""

from dataclasses import dataclass, field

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
    choices: tuple[str, ...] | None = None
    is_required: bool = False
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
    takes_prefixes: bool = False
    """An option may be shortened to any prefix that fits no other."""
    values_may_look_like_options: bool = False
    passes_on_the_rest: bool = False
    """From the first positional argument on, the words belong to another program."""
    is_known: bool = True
    """False if it is built in a way that could not be followed. Its options still serve completion."""
    one_of: list[list[Parameter]] = field(default_factory=list)
    """Groups of which at least one member must be given."""
    span: Span = FILE_START
    help: str = ""

    @property
    def options(self) -> dict[str, Parameter]:
        return {name: parameter for parameter in self.parameters for name in parameter.names}

    @property
    def positionals(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if not parameter.names]

    def all_parameters(self) -> list[Parameter]:
        signatures = [self]
        for signature in signatures:
            signatures += [
                command for command in dict.fromkeys(signature.commands.values()) if command not in signatures
            ]
        return list(
            dict.fromkeys(parameter for signature in signatures for parameter in signature.parameters)
        )


def help_option(*names: str) -> Parameter:
    return Parameter(dict.fromkeys(names), least=0, most=0, ends_parsing=True, help="Show the help.")
