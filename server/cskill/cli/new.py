"""`cskill new`."""

import argparse
import os
import shlex

from cskill.base import paths
from cskill.cli.terminal import escaped, print_notes
from cskill.cli.wording import user_settings
from cskill.languages.known import LANGUAGES
from cskill.operations.new import NEW_KINDS, create_skill

EXAMPLES = """\
cskill new greet
cskill new greet --spec
cskill new greet --python
cskill new packages/app/skills/greet
cskill new front-desk --kind oskill
cskill new .claude/skills/greet"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the skill's name, for skills/NAME; or a folder's path")
    parser.add_argument(
        "--kind",
        choices=NEW_KINDS,
        help="a Code Skill, an orchestrator or a SKILL.md skill "
        "(default: skill in a coding agent's folder or a plugin, and else cskill)",
    )
    parser.add_argument("--spec", action="store_true", help="start from a spec, for `cskill generate`")
    parser.add_argument("--python", action="store_true", help="src/index.py, which only cskill can run")


def execute(arguments: argparse.Namespace) -> int:
    cwd = os.getcwd()
    language = LANGUAGES["python"] if arguments.python else None
    created = create_skill(
        cwd, arguments.name, user_settings(), kind=arguments.kind, language=language, spec=arguments.spec
    )
    print_notes(created.notes)
    for path in created.files:
        print(f"Created {escaped(paths.relative(path, cwd))}")
    folder = escaped(shlex.quote(paths.relative(created.skill.folder, cwd)))
    trial = f'"{created.trial}"' if " " in created.trial else created.trial
    first = [f"cskill generate {folder}"] if arguments.spec else []
    print("\nNext:", *first, f"cskill run {folder} {trial}", f"cskill test {folder}", sep="\n  ")
    return 0
