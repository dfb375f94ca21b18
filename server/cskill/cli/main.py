"""Parses the command line and hands over to one command. Only that command's module is imported."""

import argparse
import atexit
import errno
import io
import os
import stat
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from cskill import __version__
from cskill.base.errors import UsageError
from cskill.cli.terminal import escaped, print_json

COMMANDS = {
    "check": "Report what the runtime will refuse, without running anything",
    "run": "Run one skill",
    "ask": "Give a prompt to the whole agent, which picks the skills",
    "test": "Run the skills' examples",
    "draft": "Write a skill's first examples from its Input Format or its commands, with no model",
    "graph": "Show what the planner is offered, and which skills allow or call which",
    "generate": "Bring src/ up to date with specs/",
    "spec": "Write or update specs/ from the code in src/",
    "migrate": "Bring skills up to a newer version of the library",
    "undo": "Take back the latest change that cskill made to files",
    "new": "Create a skill",
    "list": "List the skills and their state",
    "explain": "Describe a rule",
    "guide": "Print a one-page guide for coding agents that write skills",
    "doctor": "Show the Node, library, engine and model in use",
    "server": "Start the language server on standard input and output",
}
"""Each is a module of this package with `EXAMPLES`, `configure(parser)` and `execute(arguments)`."""

_EXAMPLES = """\
cskill new shout
cskill check
cskill run shout "hello"
cskill check --help"""


def _formatter(prog: str) -> argparse.HelpFormatter:
    """With a fixed width: finding the terminal's would import `shutil` into every command."""
    return argparse.RawDescriptionHelpFormatter(prog, width=100)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cskill",
        description="Check, generate, run and test Code Skills and SKILL.md skills.",
        epilog=_epilog(_EXAMPLES),
        formatter_class=_formatter,
    )
    parser.add_argument("--version", action="version", version=f"cskill {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _command_parser(name: str) -> argparse.ArgumentParser:
    command = import_module(f"cskill.cli.{name}")
    parser = argparse.ArgumentParser(
        prog=f"cskill {name}",
        description=COMMANDS[name] + ".",
        epilog=_epilog(command.EXAMPLES),
        formatter_class=_formatter,
        allow_abbrev=False,  # An abbreviation would break when a flag is added.
    )
    parser.set_defaults(execute=command.execute)
    command.configure(parser)
    if parser.get_default("format"):
        parser.add_argument("--output", metavar="FILE", help="write to this file in place of standard output")
    return parser


def _epilog(examples: str) -> str:
    return "examples:\n" + "\n".join(f"  {line}" for line in examples.splitlines())


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        parser = _parser()
        parser.parse_args(argv or ["--help"])
        parser.error("the command must come first")
    arguments = _command_parser(argv[0]).parse_intermixed_args(argv[1:])
    if getattr(arguments, "output", None) is None:
        return _execute(arguments)
    from cskill.cli.output import printed_into, require_report_file

    try:
        require_report_file("--output", arguments.output)
        if getattr(arguments, "watch", False):
            raise UsageError("--watch never ends, so it cannot be combined with --output.")
        return printed_into(arguments.output, lambda: _execute(arguments))
    except (UsageError, OSError) as error:
        return _refuse(error, as_json=arguments.format == "json")


def _execute(arguments: argparse.Namespace) -> int:
    try:
        code: int = arguments.execute(arguments)
        sys.stdout.flush()
    except (UsageError, OSError) as error:
        if _is_closed_pipe(error):
            raise BrokenPipeError from error
        return _refuse(error, as_json=getattr(arguments, "format", None) == "json")
    return code


def _is_closed_pipe(error: Exception) -> bool:
    if os.name == "nt" and isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename:
        # Windows reports a write to a closed pipe as an invalid argument.
        return stat.S_ISFIFO(os.fstat(1).st_mode)
    return isinstance(error, BrokenPipeError)


def _refuse(error: UsageError | OSError, *, as_json: bool) -> int:
    message = str(error)
    if isinstance(error, OSError):
        message = (f"{error.filename}: " if error.filename else "") + (error.strerror or message)
    print(f"cskill: {escaped(message)}", file=sys.stderr)
    if as_json:
        with suppress(OSError):  # Standard output may be the very thing that failed.
            print_json({"ok": False, "error": {"message": message}})
    return 2


def _enter_real_folder() -> None:
    """Windows keeps the working folder as it was typed. Other systems give its real path."""
    real = os.path.realpath(os.curdir)
    # A mapped drive keeps its letter, as cmd.exe cannot start in a network path.
    if not real.startswith("\\\\"):
        os.chdir(real)


def _leave(codes: list[int]) -> None:
    """Spares Python the freeing of every object and module, which takes a tenth of a check."""
    for code in codes:
        with suppress(OSError, ValueError, AttributeError):  # Python reports a failed flush by itself.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(code)


def main() -> NoReturn:
    codes: list[int] = []
    atexit.register(_leave, codes)  # As the first, it runs after all threads and all other handlers.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would turn each `\n` into `\r\n`, and so change a result that has its own line ends.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace", newline="\n")
    try:
        if os.name == "nt":
            _enter_real_folder()
        code = _dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        # Python flushes again at exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    except OSError as error:
        code = _refuse(error, as_json=False)
    codes.append(code)
    sys.exit(code)
