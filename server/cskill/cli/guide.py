"""`cskill guide`."""

import argparse
import os

from cskill.base import paths
from cskill.cli.terminal import escaped_line, print_json, print_notes
from cskill.cli.wording import user_settings
from cskill.contract.runtime import BY_NAME
from cskill.operations.guide import Outcome, guide, install_guide

EXAMPLES = """\
cskill guide
cskill guide --install          as a skill, where Claude Code, Codex and Gemini CLI look"""

_SAID: dict[Outcome, str] = {
    "written": "Wrote {}",
    "current": "{} is up to date",
    "kept": "Kept {}, which has changes that are not cskill's. Delete it to get a new copy.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--install", action="store_true", help="write it into the project as a skill")
    parser.add_argument("--runtime", choices=list(BY_NAME), help="default: that of the installed library")
    parser.add_argument("--format", choices=("text", "json"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    cwd, as_json = os.getcwd(), arguments.format == "json"
    if not arguments.install:
        text = guide(cwd, arguments.runtime)
        if as_json:
            print_json({"ok": True, "text": text})
        else:
            print(text.rstrip())
        return 0
    installed, notes = install_guide(cwd, user_settings(), arguments.runtime)
    print_notes(notes)
    outcomes = {paths.relative(path, cwd): outcome for path, outcome in installed.items()}
    is_whole = "kept" not in outcomes.values()
    if as_json:
        files = [{"path": path, "status": outcome} for path, outcome in outcomes.items()]
        print_json({"ok": is_whole, "files": files})
    else:
        print(*(_SAID[outcome].format(escaped_line(path)) for path, outcome in outcomes.items()), sep="\n")
    return 0 if is_whole else 1
