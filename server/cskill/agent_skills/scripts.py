"""One bundled script: what it accepts, and whether it can start."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator

from cskill.agent_skills.installation import installation_of
from cskill.agent_skills.shell_sources import sourced_files
from cskill.agent_skills.signature import Signature
from cskill.base import paths
from cskill.base.text import Span, decode
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import SkillCode
from cskill.languages.known import LANGUAGES
from cskill.languages.loading import Fault, unreadable_fault
from cskill.settings.programs import find_program

_SECONDS_FOR_BASH = 10


def language_of_script(snapshot: Snapshot, path: str) -> str | None:
    """The name of one of `LANGUAGES`, or `shell`."""
    if known := next((name for name, it in LANGUAGES.items() if path.endswith(it.suffixes)), None):
        return known
    data = snapshot.read(path)
    shebang = (
        re.match(rb"#![^\n]*?\b(python|bash|sh|zsh|ksh|fish)[\d.]*\b", data)
        if isinstance(data, bytes)
        else None
    )
    if shebang:
        return {b"python": "python", b"bash": "shell", b"sh": "shell"}.get(shebang[1])
    return "shell" if path.endswith((".sh", ".bash")) else None


def signature_of(code: SkillCode, path: str) -> Signature | None:
    def read() -> Signature | None:
        data, language = code.snapshot.read(path), language_of_script(code.snapshot, path)
        if not isinstance(data, bytes) or len(data) > code.limits.file_size:
            return None
        if language == "python":
            return _python_signature(code, path, data)
        if language == "javascript":
            from cskill.agent_skills.parsers.from_node import read_parse_args

            return read_parse_args(decode(data).removeprefix("\ufeff").encode())
        return None

    return code.snapshot.memo(("usage", path, code.limits.file_size), read)


def _python_signature(code: SkillCode, path: str, data: bytes) -> Signature | None:
    from cskill.agent_skills.parsers.from_argparse import read_argparse
    from cskill.agent_skills.parsers.from_click import read_click
    from cskill.agent_skills.parsers.from_typer import read_typer
    from cskill.agent_skills.parsers.python_values import Constants
    from cskill.languages.python.modules import read_module

    readers = {b"argparse": read_argparse, b"typer": read_typer, b"click": read_click}
    used = [read for name, read in readers.items() if re.search(rb"(import|from) [\w, ]{0,200}" + name, data)]
    module = read_module(code.snapshot, path, code.limits.file_size)
    if not used or module.tree is None:
        return None
    constants = Constants(module)
    try:
        found = list(filter(None, (read(constants) for read in used)))
    except RecursionError:
        return None
    if len(found) != 1 or constants.reads_argv_itself:
        return None
    found[0].takes_no_words |= constants.counts_argv
    return found[0]


def javascript_faults(code: SkillCode, path: str, is_mentioned: Callable[[str], bool]) -> Iterator[Fault]:
    from cskill.agent_skills.javascript_scripts import script_faults

    return script_faults(code, path, is_mentioned)


def is_installed(code: SkillCode, path: str) -> bool:
    """Whether a file is still there where the skill is used."""
    top, _, project = installation_of(code.snapshot, code.skill)
    return paths.is_within(path, top) or (project is not None and paths.is_within(path, project))


def left_behind(code: SkillCode, written: str, path: str, span: Span) -> Fault:
    whole = "plugin" if installation_of(code.snapshot, code.skill).is_plugin else "skill"
    message = f"`{written}` lies outside the {whole}, so an installed copy lacks it. Move it inside."
    return Fault("unresolved-import", message, path, span)


def undeclared(name: str, path: str, span: Span) -> Fault:
    message = f"Nothing declares or mentions `{name}`, so an agent learns of it only when the script fails."
    return Fault("undeclared-dependency", message, path, span, subject=name)


def shell_faults(code: SkillCode, path: str) -> Iterator[Fault]:
    """By `bash -n`, which reads a script and runs none of it. On Windows, `bash` may start a whole Linux."""
    data, bash = code.snapshot.read(path), None if os.name == "nt" else find_program("bash", code.user)
    if not isinstance(data, bytes) or len(data) > code.limits.file_size:
        yield from filter(None, [unreadable_fault(path, data, code.limits.file_size)])
        return
    lines = code.snapshot.lines(path)
    if b"\r\n" in data.partition(b"\n")[0] + b"\n" and os.name != "nt":
        message = "This script has Windows line ends, and the shell takes each CR for a part of its line."
        yield Fault("syntax-error", message, path, lines.line_span(0))
        return
    is_a_link = code.snapshot.real(path) != path
    for number, sourced in () if is_a_link else sourced_files(lines.text, os.path.dirname(path)):
        if code.snapshot.is_file(sourced) and not is_installed(code, sourced):
            yield left_behind(
                code, paths.relative(sourced, os.path.dirname(path)), path, lines.line_span(number)
            )
    if bash is None:
        return
    try:
        # With no environment, it reads no start-up file either.
        done = subprocess.run(
            [bash, "--norc", "-O", "extglob", "-n"],
            input=data,
            env={},
            cwd=os.sep,
            capture_output=True,
            timeout=_SECONDS_FOR_BASH,
        )
    except (OSError, subprocess.TimeoutExpired):
        return
    complaint = re.search(r"line (\d+): ((?:syntax error|unexpected).*)", decode(done.stderr))
    if done.returncode == 0 or complaint is None:
        return
    line = min(int(complaint[1]), len(lines.text.rstrip().split("\n"))) - 1
    # What follows `exit` or `exec` may be a payload, and an alias can change the grammar.
    if (
        not re.search(r"(?m)^(exit|exec [^<>\d]|alias )", lines.text[: lines.offset(line, 0)])
        or "end of file" in complaint[2]
    ):
        yield Fault(
            "syntax-error", f"bash cannot read this script: {complaint[2]}.", path, lines.line_span(line)
        )
