"""The options that `check` and `list` share."""

import argparse
import os

from cskill.contract.profiles import RUNTIMES
from cskill.operations.check import CheckRequest


def add_check_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        default=["."],
        metavar="SKILL",
        help="a skill's name, any file of it, or a folder to search",
    )
    parser.add_argument(
        "--runtime",
        choices=RUNTIMES,
        help="the version of the library (default: cskill.toml, else the installed one, else any)",
    )
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write cached results")


def check_request(arguments: argparse.Namespace) -> CheckRequest:
    return CheckRequest(arguments.paths, os.getcwd(), arguments.runtime, cached=not arguments.no_cache)
