"""Whether a documented command worked, crashed, or only lacked what a draft does not give it."""

import os
import re
from typing import NamedTuple

from cskill.agent_skills.documented import DocumentedCommand
from cskill.agent_skills.filling import Filler, operands_of
from cskill.base import paths
from cskill.base.text import full_stop
from cskill.drafting.attempts import Attempt
from cskill.drafting.prompts import short
from cskill.execution.commands.failures import THROWN
from cskill.execution.outcome import Failure
from cskill.files.snapshot import Snapshot
from cskill.skills.model import Skill

_TRACE = re.compile(
    r"(?m)^(?:Traceback \(most recent call last\):| +File \".*\", line \d+$| +at .*:\d+:\d+\)?)"
)
_OF_THE_CODE = re.compile(
    r"(NameError|UnboundLocalError|SyntaxError|IndentationError|TabError|ReferenceError|ModuleNotFoundError)\b"
    r"|ImportError: attempted relative|.*Cannot find module '[./]"
)
"""No input can be the cause of these."""
_OF_THE_SHELL = re.compile(
    r"(?m): (?:syntax error|unexpected EOF|Permission denied$|bad substitution|\$'\\r')"
)
_REFUSED_ARGUMENTS = re.compile(
    r"(?m)error: (?:unrecognized arguments|the following arguments are required|ambiguous option"
    r"|argument \S+: (?:invalid choice|expected|not allowed|invalid (?:int|float) )|one of the arguments)"
    r"|Error: (?:No such (?:option|command)|Missing (?:option|argument)|Got unexpected extra)|ERR_PARSE_ARGS"
)
_NO_SUCH_FILE = re.compile(
    r"(?:No such file or directory: |ENOENT: no such file or directory, \w+ )'([^'\n]+)'"
)
_INSTALL_ADVICE = re.compile(
    r"(?i)\b(?:pip3?|npm|brew|apt|apt-get|conda|uv|playwright) (?:pip )?(?:install|add)\b|not installed"
)
_OF_THE_SURROUNDINGS = re.compile(
    r"(?i)EOFError|CalledProcessError|Command failed|ImportError|JSONDecodeError|end of JSON"
    r"|log ?in\b|authenticat|not a git|display|\btty\b|ioctl|No \w+( \w+)? found"
    r"|(?:is|are) required|must be (?:set|provided)|KeyError: '[A-Z_\d]+'"
)
_SAYS_IT_FAILED = re.compile(
    r"(?im)^\W*(?:error|fatal|failed)\b[^\n]{0,20}:|^\W*(?:❌|✗) *error|^\s*\{?\s*\"error\": *\""
)
_FILE_NAME = re.compile(r"[^\s:@]*(?:/[^\s:@]*|\.[A-Za-z]\w{0,7})")
_OWN_STATE = re.compile(
    r"(?i)(?:^|/)\.|config|settings|credential|token|secret|state|cache|auth|\.db$|\.log$"
)
_LONGEST_QUOTE = 200


class Verdict(NamedTuple):
    reason: str
    """A sentence if it is a fault, and else a clause that follows "as"."""
    is_fault: bool = False


def verdict_on(attempt: Attempt, command: DocumentedCommand, snapshot: Snapshot) -> Verdict | None:
    """None if it worked."""
    outcome, skill = attempt.outcome, attempt.request.skill
    skill = skill._replace(folder=snapshot.real(skill.folder))
    error, said = outcome.error, f"{outcome.stderr}\n{outcome.stdout}"
    if error and error.phase != "action":
        return Verdict(_held_back(error, outcome.used_network))
    filler, made = (
        Filler(snapshot, skill, os.devnull, installed=str),
        [paths.relative(it, os.sep) for it in attempt.files],
    )
    inputs = [
        it.text
        for it in operands_of(filler.fill(command.text).command)
        if _FILE_NAME.fullmatch(it.text)
        and it.text.strip("./")
        and not (it.is_output or it.is_script or it.is_program)
        if not os.path.isabs(it.text) or not snapshot.kind(it.text)
        if not any(os.path.normpath(it.text).lstrip("~/") in path for path in made)
    ]
    lacking = Verdict("an input file is missing") if inputs else None
    thrown = (
        [found[0] for found in THROWN.finditer(outcome.stderr)][-1:] if _TRACE.search(outcome.stderr) else []
    )
    if thrown and (error or "|" in command.text):
        return (
            _on_a_crash(attempt, thrown[0], command, filler, skill, snapshot)
            or lacking
            or _crash(attempt, thrown[0], command)
        )
    if error and command.is_whole and (refusal := _REFUSED_ARGUMENTS.search(outcome.stderr)):
        return _fault("Its script refuses this command", outcome.stderr[refusal.start() :].partition("\n")[0])
    if error and (_OF_THE_SHELL.search(outcome.stderr) and (error.frames or skill.folder in error.message)):
        return _fault("This command cannot start its script", error.message)
    if error and error.name in ("exit code 134", "exit code 139"):
        return _fault("This command crashes", error.headline)
    if error and _INSTALL_ADVICE.search(said):
        return Verdict("a package is missing")
    if error:
        return lacking or Verdict(f"it ends with {error.name} ({short(error.message or said.strip(), 80)})")
    if (
        thrown
        or _SAYS_IT_FAILED.search(said[:2000])
        or (lacking and re.search(r"(?i)not (?:found|exist)|no such", said))
    ):
        return lacking or Verdict("it prints an error, though its exit code is 0")
    return None if outcome.stdout.strip() or attempt.files else Verdict("it prints and writes nothing")


def _held_back(error: Failure, used_network: bool) -> str:
    if used_network:
        return "it needs the network"
    if error.phase == "timeout":
        return "it did not end in time"
    return error.message[0].lower() + re.split(r"\.(?: |$)", error.message[1:])[0]


def _on_a_crash(
    attempt: Attempt,
    thrown: str,
    command: DocumentedCommand,
    filler: Filler,
    skill: Skill,
    snapshot: Snapshot,
) -> Verdict | None:
    """What can be told whatever the command's inputs are."""
    if _OF_THE_CODE.match(thrown) and attempt.outcome.error and attempt.outcome.error.frames:
        return _crash(attempt, thrown, command, is_certain=True)
    missing = _NO_SUCH_FILE.search(thrown)
    if missing is None:
        return None
    path, name = missing[1], os.path.basename(missing[1])
    if name in command.text or _OWN_STATE.search(name):
        return Verdict("an input file is missing")
    if not os.path.isabs(path) and snapshot.is_file(skill.path(path)):
        return _fault(
            f"Its script looks for `{path}` in the working folder, but that file is in the skill", thrown
        )
    if (
        os.path.isabs(path)
        and snapshot.is_file(path)
        and not paths.is_within(os.path.normpath(path), filler.installation.top)
        and not filler.installation.project
    ):
        return _fault(
            f"Its script needs `{paths.relative(path, skill.folder)}`, which is not installed with the skill",
            thrown,
        )
    is_read = not re.search(r"""['"][wax]b?['"]|write|mkdir""", attempt.failed_on)
    if os.path.isabs(path) and paths.is_within(os.path.normpath(path), skill.folder) and is_read:
        return _fault(
            f"Its script reads `{paths.relative(path, skill.folder)}`, which the skill does not have", thrown
        )
    return Verdict("a file or a program is missing")


def _crash(attempt: Attempt, thrown: str, command: DocumentedCommand, *, is_certain: bool = False) -> Verdict:
    if not is_certain:
        if _INSTALL_ADVICE.search(attempt.outcome.stderr):
            return Verdict("a package is missing")
        if attempt.lacks_its_host or attempt.lacks_data or _OF_THE_SURROUNDINGS.search(thrown):
            return Verdict(f"it needs more than a draft gives it ({short(thrown, 80)})")
        if not command.is_whole and not command.text.count(" ") > 1:
            return Verdict("the text shows it without its arguments")
    frames = attempt.outcome.error.frames if attempt.outcome.error else ()
    place = f" at {os.path.basename(frames[0].path)}:{frames[0].line + 1}" if frames else ""
    return _fault(f"This command crashes{place}", thrown)


def _fault(lead: str, quote: str) -> Verdict:
    return Verdict(full_stop(f"{lead}: {short(quote, _LONGEST_QUOTE)}"), is_fault=True)
