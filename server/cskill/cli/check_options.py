"""The options that `check` and `list` share."""

import argparse

from cskill.skill.contract import RUNTIMES


def add_check_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", default=["."], metavar="PATH", help="a folder to search, or any file of a skill"
    )
    parser.add_argument(
        "--runtime",
        choices=RUNTIMES,
        help="the generation of the library (default: cskill.toml, else the installed one, else any)",
    )
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write cached results")
