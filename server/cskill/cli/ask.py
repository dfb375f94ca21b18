"""`cskill ask`: a run of the whole agent."""

import argparse
import os

from cskill.base.errors import UsageError
from cskill.cli.run import add_run_options, run_and_report
from cskill.cli.selection import selector_here
from cskill.skills.discovery import agent_for

EXAMPLES = """\
cskill ask "close order 17"
cskill ask "close order 17" --scratch --save "closes an order"
cskill ask --example "closes an order\""""


def configure(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.prompt is None and arguments.example is None:
        raise UsageError('Give the prompt, as in `cskill ask "close order 17"`.')
    selector = selector_here()
    return run_and_report(
        agent_for(selector.snapshot, selector.path_of(arguments.start_dir or os.curdir)), arguments
    )
