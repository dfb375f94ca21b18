"""`cskill server`."""

import argparse
import gc
import logging
import os
import sys

from cskill.lsp.streams import claim_standard_streams

EXAMPLES = """\
cskill server            # your editor starts this
cskill server --stdio"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted for editors that pass it")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)  # `initialize` says the same.


def execute(arguments: argparse.Namespace) -> int:
    if sys.stdin.isatty():
        print("cskill server speaks LSP to an editor on standard input. Ctrl-C ends it.", file=sys.stderr)
    reader, writer = claim_standard_streams()
    logging.basicConfig(format="cskill: %(message)s")
    gc.set_threshold(10_000)  # Checking makes many objects and few cycles.
    sys.setswitchinterval(0.001)  # A message need not wait long for the analysis thread.
    gc.disable()  # Nothing that the imports make is garbage, and there is a lot of it.
    from cskill.lsp.server import serve

    gc.freeze()
    gc.enable()
    code = serve(reader, writer)
    sys.stderr.flush()
    os._exit(code)  # A thread is still reading, and there is no use in freeing the snapshot.
