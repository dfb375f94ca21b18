"""`cskill draft`."""

import argparse
import asyncio
import os
import sys
import textwrap
from typing import TextIO

from cskill import contract
from cskill.base import paths
from cskill.base.text import count
from cskill.cli.selection import selector_here
from cskill.cli.terminal import (
    Paint,
    escaped,
    escaped_line,
    print_json,
    print_notes,
    print_patch,
    show_progress,
)
from cskill.cli.wording import user_settings
from cskill.drafting.search import MOST_PROMPTS
from cskill.operations.draft import BUDGET, CAUTION, Draft, draft_examples, draftable, shown, write_draft
from cskill.skills.example_keys import keys_for

EXAMPLES = """\
cskill draft
cskill draft close-order --diff"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = f"{parser.description}\nIt tries at most {MOST_PROMPTS} prompts or commands a skill."
    add = parser.add_argument
    add("skills", metavar="SKILL", nargs="*", help="a skill's name, or a folder of skills (default: .)")
    add("--diff", action="store_true", help="print the examples as a patch, and write nothing")
    add("--format", choices=("text", "json"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    user, cwd, selector = user_settings(), os.getcwd(), selector_here()
    skills = draftable(selector.all(arguments.skills or [os.curdir]))
    print(BUDGET, file=sys.stderr, flush=True)
    try:
        draft = asyncio.run(draft_examples(skills, user, None, show_progress))
    finally:
        show_progress("")
    draft = shown(draft, cwd) if arguments.diff else write_draft(draft, user, cwd)
    print_notes(draft.notes)
    if arguments.format == "json":
        print_json(draft.to_json(cwd))
    else:
        print_patch(draft.patch or "")
        _print(draft, cwd, sys.stderr if arguments.diff else sys.stdout)
    return int(not draft.ok)


def _print(draft: Draft, cwd: str, stream: TextIO) -> None:
    label = Paint(stream)("broken promise", "yellow")
    for done in draft.skills:
        lines = [escaped_line(f"{paths.relative(done.skill.folder, cwd)}: {draft.headline(done)}")]
        lines += [f"  + {escaped_line(name)}" for name in done.names]
        key = keys_for(done.skill.traits.is_skill_md).call
        for prompt, message, path, line in done.findings:
            place = escaped_line(f"{paths.relative(path, cwd)}:{line + 1}")
            lines += [f"  {place}: {label}: {escaped_line(message)}", f"    {key}: {escaped_line(prompt)}"]
        lines += [textwrap.indent(escaped(note), "  ") for note in done.notes]
        print(*lines, sep="\n", file=stream)
    findings, runs = sum(len(it.findings) for it in draft.skills), sum(it.runs for it in draft.skills)
    found = f"{count(draft.added, 'example')} and {count(findings, 'broken promise')}"
    print(f"\n{found}, from {count(runs, 'run')}.", file=stream)
    if draft.added:
        print(CAUTION, file=stream)
    if draft.added and draft.patch is None:
        print(f"They are in each skill's {contract.EXAMPLES}. `cskill undo` takes them back.", file=stream)
