"""What the commands that run skills have in common."""

import argparse
import asyncio
import contextlib
import signal
from collections.abc import Callable

from cskill.contract import ENGINES
from cskill.contract.profiles import RUNTIMES


def add_engine_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--runtime",
        choices=RUNTIMES,
        help=(
            "the version of the library whose arguments to pass (default: cskill.toml, "
            "else the library's, else any)"
        ),
    )
    parser.add_argument(
        "--engine",
        choices=ENGINES,
        help="what runs the skill (default: library, where the skill resolves one)",
    )


def add_timeout_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timeout", type=_seconds, metavar="SECONDS", help="stop a run after this long (default: 60)"
    )


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < 1e9:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")


def on_interrupt(act: Callable[[], object]) -> None:
    """Ctrl+C and SIGTERM call `act` on the running event loop."""
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        try:
            loop.add_signal_handler(number, act)
        except NotImplementedError:  # Windows has no signal handlers in the event loop.
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(act))
