"""`cskill explain`."""

import argparse

from cskill.base.errors import UsageError
from cskill.base.text import did_you_mean
from cskill.rules.reference import reference
from cskill.rules.registry import GROUPS, RULES

EXAMPLES = """\
cskill explain                  list the rules
cskill explain missing-action"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE")
    parser.add_argument("--all", action="store_true", help="print the whole reference, in Markdown")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.all:
        print(reference(), end="")
    elif arguments.rule is None:
        width = max(map(len, RULES))
        for title, rules in GROUPS.items():
            print(title)
            for rule in rules:
                print(f"  {rule.name:{width}}  {rule.severity:7}  {rule.summary}")
    elif found := RULES.get(arguments.rule.lower().replace("_", "-")):
        print(f"{found.name} ({found.severity})\n\n{found.documentation}")
    else:
        hint = did_you_mean(arguments.rule, list(RULES)) or " `cskill explain` lists the rules."
        raise UsageError(f"There is no rule `{arguments.rule}`.{hint}")
    return 0
