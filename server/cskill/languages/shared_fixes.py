"""The fixes that are alike in every language."""

from cskill import contract
from cskill.base.diagnostics import Edit, Fix
from cskill.base.text import Span, line_ending
from cskill.files.snapshot import Snapshot
from cskill.languages.loading import Declaration, Fault, Loading


def likeliest_action(loading: Loading, *, exported: bool) -> tuple[str, Declaration] | None:
    """The function that was most likely meant."""
    functions = {name: found for name, found in loading.declarations.items() if found.is_function}
    choices = (
        [name for name in functions if name == contract.ACTION]
        or [name for name in functions if name.lower() == contract.ACTION]
        or [name for name, found in functions.items() if "default" in found.exported_as]
        or [name for name, found in functions.items() if found.exported_as or not exported]
    )
    return (choices[0], functions[choices[0]]) if len(choices) == 1 else None


def exporting(snapshot: Snapshot, path: str, name: str, line: str) -> tuple[Fix, ...]:
    """The fix that adds this line, which makes the function `name` the action."""
    title = "Export `action`" if name == contract.ACTION else f"Export `{name}` as `action`"
    return (Fix(title, name.lower() == contract.ACTION, (append_line(snapshot, path, line),)),)


def append_line(snapshot: Snapshot, path: str, text: str) -> Edit:
    """Add text after a blank line at the end of a file, with the file's own line ends."""
    lines = snapshot.lines(path)
    gap = "" if not lines.text else "\n" if lines.text.endswith(("\n", "\r")) else "\n\n"
    end = len(lines.text)
    return Edit(path, lines.span(end, end), f"{gap}{text}\n".replace("\n", line_ending(lines.text)))


def awaiting(fault: Fault, *, is_in_brackets: bool) -> tuple[Fix, ...]:
    """The fix that awaits the call at fault."""
    path, span = fault.path, fault.span
    start, end = Span(*span[:2], *span[:2]), Span(*span[2:], *span[2:])
    in_brackets = Edit(path, start, "(await "), Edit(path, end, ")")
    return (Fix("Add `await`", False, in_brackets if is_in_brackets else (Edit(path, start, "await "),)),)
