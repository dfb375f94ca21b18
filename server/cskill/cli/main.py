"""Parses the command line and hands over to one command. Only that command's module is imported."""

import argparse
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from cskill import __version__
from cskill.errors import UsageError
from cskill.text import printable

COMMANDS = {
    "check": "Report what the runtime will refuse, without running anything",
    "run": "Run one skill",
    "test": "Run the skills' examples",
    "generate": "Bring src/ up to date with specs/",
    "new": "Create a skill",
    "list": "List the skills and their state",
    "explain": "Describe a rule",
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
        description="Check, generate, run and test Code Skills.",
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
    return parser


def _epilog(examples: str) -> str:
    return "examples:\n" + "\n".join(f"  {line}" for line in examples.splitlines())


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        parser = _parser()
        parser.parse_args(argv or ["--help"])
        parser.error("the command must come first")
    arguments = _command_parser(argv[0]).parse_intermixed_args(argv[1:])
    try:
        code: int = arguments.execute(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except (UsageError, OSError) as error:
        return _refuse(error, as_json=getattr(arguments, "format", None) == "json")
    return code


def _refuse(error: UsageError | OSError, *, as_json: bool) -> int:
    message = str(error)
    if isinstance(error, OSError):
        message = (f"{error.filename}: " if error.filename else "") + (error.strerror or message)
    print(f"cskill: {printable(message)}", file=sys.stderr)
    if as_json:
        import json

        with suppress(OSError):  # Standard output may be the very thing that failed.
            print(json.dumps({"ok": False, "error": {"message": message}}), flush=True)
    return 2


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        code = _dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        # Python flushes again at exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    except OSError as error:
        code = _refuse(error, as_json=False)
    sys.exit(code)
