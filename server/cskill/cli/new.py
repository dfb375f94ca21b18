"""`cskill new`."""

import argparse
import os
import shlex

from cskill import paths
from cskill.skill.scaffold import Language, create_skill
from cskill.text import printable

EXAMPLES = """\
cskill new greet
cskill new greet --spec
cskill new greet --python
cskill new packages/app/skills/greet"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the skill's name, for skills/NAME; or a folder's path")
    parser.add_argument("--spec", action="store_true", help="start from a spec, for `cskill generate`")
    parser.add_argument("--python", action="store_true", help="src/index.py, which only cskill can run")


def execute(arguments: argparse.Namespace) -> int:
    cwd = os.getcwd()
    language: Language = "python" if arguments.python else "javascript"
    created = create_skill(cwd, arguments.name, language=language, spec=arguments.spec)
    for path in created.files:
        print(f"Created {printable(paths.relative(path, cwd))}")
    folder = printable(shlex.quote(paths.relative(created.skill.folder, cwd)))
    first = [f"cskill generate {folder}"] if arguments.spec else []
    print("\nNext:", *first, f"cskill run {folder} Ada", f"cskill test {folder}", sep="\n  ")
    return 0
