"""A generation's outcome, as text for a terminal."""

import os
import sys
from collections.abc import Iterator

from cskill import paths
from cskill.cli.terminal import Paint, count
from cskill.generation.outcome import Outcome
from cskill.text import printable

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def print_outcome(outcome: Outcome, *, has_specs: bool, undo: bool, diff: bool) -> None:
    """With `diff`, standard output holds only the patch."""
    if outcome.preview:
        _print_patch(outcome)
    stream = sys.stderr if diff or not outcome.ok else sys.stdout
    paint = Paint(stream)
    name = paths.relative(outcome.skill.folder, os.getcwd())
    headline, *details = (outcome.error or _achievement(outcome, has_specs, undo)).split("\n")
    lead = printable(outcome.skill.name if name == os.curdir else name)
    print(f"{paint(lead, 'green' if outcome.ok else 'red')}: {printable(headline)}", file=stream)
    for line in (*details, *_details(outcome)):
        print(f"  {printable(line)}", file=stream)
    stream.flush()


def _print_patch(outcome: Outcome) -> None:
    paint = Paint(sys.stdout)
    for change in filter(None, (*outcome.changes, outcome.record_change)):
        for line in change.diff(paths.relative(change.path, os.getcwd())).split("\n")[:-1]:
            # A patch for a CRLF file needs its line ends.
            text = line.removesuffix("\r")
            colour = _DIFF_COLOURS.get(line[:1])
            print((paint(printable(text), colour) if colour else printable(text)) + line[len(text) :])
    sys.stdout.flush()


def _achievement(outcome: Outcome, has_specs: bool, undo: bool) -> str:
    if outcome.preview:
        return f"Would write {', '.join(sorted(change.target for change in outcome.changes))}."
    if outcome.written:
        return f"Wrote {', '.join(outcome.written)}."
    if outcome.accepted:
        return f"Accepted {', '.join(outcome.accepted)} as up to date."
    if undo:
        return f"Undid the generation of {', '.join(outcome.restored)}." if outcome.restored else "Undone."
    return (
        "Up to date."
        if has_specs
        else "Nothing to generate: it has no spec for code, such as specs/index.mjs.md."
    )


def _details(outcome: Outcome) -> Iterator[str]:
    if outcome.ok and outcome.verified:
        examples = outcome.verified.examples
        if examples:
            yield f"Verified by `cskill check` and {count(examples, 'example')}."
        else:
            why = "the examples were turned off" if examples is None else "the skill has no examples"
            yield f"Verified by `cskill check` only: {why}."
    if cost := outcome.cost if outcome.cost.calls else None:
        tokens = (
            f", {cost.input_tokens:,} tokens in and {cost.output_tokens:,} out" if cost.input_tokens else ""
        )
        yield f"Took {count(cost.calls, 'model call')}{tokens}."
    if outcome.preview:
        yield from (f"{file.message}, so applying this takes --force." for file in outcome.protected)
        yield "The same command without --diff writes this code, and does not ask the model again."
    yield from outcome.notes
