"""Whether a documented command worked, crashed, or only lacked what a draft does not give it."""

import os
import re
from functools import cached_property
from typing import NamedTuple

from cskill.agent_skills.documented import DocumentedCommand
from cskill.agent_skills.filling import Filler, operands_of
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import full_stop
from cskill.drafting.attempts import Attempt
from cskill.drafting.prompts import short
from cskill.execution.commands.failures import UNREAD_BY_SHELL, thrown_in
from cskill.execution.commands.shell_command import NO_SCRIPT
from cskill.execution.outcome import Failure
from cskill.files.snapshot import Snapshot
from cskill.skills.discovery import at_real_path

_OF_THE_CODE = lazy_pattern(
    r"(NameError|UnboundLocalError|SyntaxError|IndentationError|TabError|ReferenceError|ModuleNotFoundError)\b"
    r"|ImportError: attempted relative|.*Cannot find module '[./]"
)
"""No input can be the cause of these."""
_OF_THE_SHELL = lazy_pattern(
    r"(?m): ((?:[Ss]yntax error|unexpected EOF|Permission denied$|bad substitution|\$'\\r').*)"
)
_REFUSED_ARGUMENTS = lazy_pattern(
    r"(?m)error: (?:unrecognized arguments|the following arguments are required|ambiguous option"
    r"|argument \S+: (?:invalid choice|expected|not allowed|invalid (?:int|float) )|one of the arguments)"
    r"|Error: (?:No such (?:option|command)|Missing (?:option|argument)|Got unexpected extra)|ERR_PARSE_ARGS"
)
_NO_SUCH_FILE = lazy_pattern(
    r"(?:No such file or directory: |ENOENT: no such file or directory, \w+ )'([^'\n]+)'"
)
_INSTALL_ADVICE = lazy_pattern(
    r"(?i)\b(?:pip3?|npm|brew|apt|apt-get|conda|uv|playwright) (?:pip )?(?:install|add)\b|not installed"
)
_OF_THE_SURROUNDINGS = lazy_pattern(
    r"(?i)EOFError|CalledProcessError|Command failed|ImportError|JSONDecodeError|end of JSON"
    r"|log ?in\b|authenticat|not a git|display|\btty\b|ioctl|No \w+( \w+)? found"
    r"|(?:is|are) required|must be (?:set|provided)|(?-i:KeyError: '[A-Z_\d]+')"
)
_SAYS_IT_FAILED = lazy_pattern(
    r"(?im)^\W*(?:unknown|unrecognized|invalid) (?:option|command|argument)"
    r"|^\W*(?:error|fatal|failed)\b[^\n]{0,20}:|^\W*(?:❌|✗) *error|^\s*\{?\s*\"error\": *\""
)
_UNKNOWN_NAME = lazy_pattern(r"name '\w+' is not defined|ReferenceError: .*")
_MAY_EXPLAIN = {
    r"NameError": r"except \(?(?:ImportError|ModuleNotFoundError)",
    r"ZeroDivision|StopIteration|empty|RangeError": r"glob|listdir|walk\(|iterdir|readdir|stdin|\.git\b",
    r"None|undefined|null": r"which\(|environ|getenv|process\.env|stdin|readFileSync\(0|\.git\b",
    r"are required|Missing option": r"required=.*(?:environ|getenv)|envvar",
}
"""For what went wrong, the code by which a missing package, file, variable or program may have caused it."""
_FILE_NAME = lazy_pattern(r"[^\s:@]*(?:/[^\s:@]*|\.[A-Za-z]\w{0,7})")
_OWN_STATE = lazy_pattern(
    r"(?i)(?:^|/)\.|config|settings|credential|token|secret|state|cache|auth|\.db$|\.log$"
)
_IN_A_PACKAGE = lazy_pattern(r"-packages/[^\n]*\n(?:    .*\n)*\S|node_modules/")
_NOT_FOUND = lazy_pattern(r"(?i)not (?:found|exist)|no such")
_WRITES = lazy_pattern(r"""['"][wax]b?['"]|write|mkdir""")
_BY_A_SIGNAL = ("exit code 134", "exit code 139")
_LONGEST_QUOTE, _LONGEST_CLAUSE = 200, 80


class Verdict(NamedTuple):
    reason: str
    """A sentence if it is a fault, and else a clause that follows "as"."""
    is_fault: bool = False


_NO_INPUT = Verdict("an input file is missing, which `files` or `fixtures` under `[defaults]` can give")
_NO_PACKAGE = Verdict("a package is missing")


class Trial:
    def __init__(self, attempt: Attempt, command: DocumentedCommand, snapshot: Snapshot) -> None:
        self._attempt = attempt
        self._outcome = attempt.outcome
        self._command = command
        self._snapshot = snapshot
        self._skill = at_real_path(snapshot, attempt.request.skill)
        self._filler = Filler(snapshot, self._skill, os.devnull)
        self._said = f"{self._outcome.stderr}\n{self._outcome.stdout}".strip()

    def verdict(self) -> Verdict | None:
        """None if it worked."""
        error, stderr = self._outcome.error, self._outcome.stderr
        if error and error.phase != "action":
            return self._on_being_held_back(error)
        if any(note.startswith(NO_SCRIPT) for note in self._outcome.notes):
            return Verdict("Its script is not installed with the skill.", True)
        if (unread := UNREAD_BY_SHELL.search(stderr)) and (
            verdict := self._on_a_missing_file(unread[1])
        ).is_fault:
            return verdict
        # A pipe ends with the exit code of its last command, and a script may catch all and print it.
        unknown = _UNKNOWN_NAME.search(self._said) if error else None
        thrown = thrown_in(stderr) or (unknown and f"NameError: {unknown[0]}")
        if thrown and (error or "|" in self._command.text or not self._outcome.stdout.strip()):
            return self._on_a_crash(thrown)
        if error:
            return self._on_an_exit_code(error)
        if self._lacks_input and _NOT_FOUND.search(self._said):
            return _NO_INPUT
        if thrown or _SAYS_IT_FAILED.search(self._said[:2000]):
            return Verdict("it prints an error, though its exit code is 0")
        has_effect = self._outcome.stdout.strip() or self._attempt.files
        return None if has_effect else Verdict("it prints and writes nothing")

    def _on_being_held_back(self, error: Failure) -> Verdict:
        if self._outcome.used_network:
            return Verdict("it needs the network")
        if error.phase == "timeout":
            return Verdict("it did not end in time")
        own = re.search(r"change (.*?), in its own folder", error.message)
        if own and thrown_in(self._outcome.stderr) and os.path.basename(own[1]) not in self._command.text:
            shown = paths.relative(own[1], self._skill.folder)
            return Verdict(
                f"Its script writes `{shown}` in the skill's own folder, which is read-only once installed.",
                True,
            )
        return Verdict(error.message[0].lower() + re.split(r"\.(?: |$)", error.message[1:])[0])

    def _on_an_exit_code(self, error: Failure) -> Verdict:
        """Most are the script's own choice, as when it finds nothing to work on."""
        command, stderr = self._command, self._outcome.stderr
        refusal = _REFUSED_ARGUMENTS.search(stderr)
        if command.is_whole and refusal and not self._may_be_explained(refusal[0]):
            return _fault("Its script refuses this command", stderr[refusal.start() :].partition("\n")[0])
        is_in_its_script = error.frames or (command.is_whole and self._skill.folder in error.message)
        if is_in_its_script and (complaint := _OF_THE_SHELL.search(stderr)):
            return _fault("The shell cannot run its script", complaint[1])
        if error.name in _BY_A_SIGNAL:
            return _fault("This command crashes", error.headline)
        if _INSTALL_ADVICE.search(self._said):
            return _NO_PACKAGE
        why = short(error.message or self._said or "no message", _LONGEST_CLAUSE)
        return _NO_INPUT if self._lacks_input else Verdict(f"it ends with {error.name} ({why})")

    def _on_a_crash(self, thrown: str) -> Verdict:
        error = self._outcome.error
        place = (
            "".join(f" at {os.path.basename(it.path)}:{it.line + 1}" for it in error.frames[:1])
            if error
            else ""
        )
        crash = _fault(f"This command crashes{place}", thrown)
        module = re.search(r"No module named|Cannot find module '(?!\./)([^']*)", thrown)
        if (
            self._filler.installation.project
            and module
            and not paths.is_within(module[1] or "", self._skill.folder)
        ):
            return Verdict(
                "it may need a module of its project, which `fixtures` under `[defaults]` can give"
            )
        if self._may_be_explained(thrown):
            return _needs_more(thrown)
        if _OF_THE_CODE.match(thrown) and not _IN_A_PACKAGE.search(self._outcome.stderr):
            return crash
        if missing := _NO_SUCH_FILE.search(thrown):
            return self._on_a_missing_file(missing[1])
        if _INSTALL_ADVICE.search(self._outcome.stderr):
            return _NO_PACKAGE
        if self._lacks_input:
            return _NO_INPUT
        if self._attempt.lacks_its_host or self._attempt.lacks_data or _OF_THE_SURROUNDINGS.search(thrown):
            return _needs_more(thrown)
        if not self._command.is_whole and "argv" in self._attempt.failed_on:
            return Verdict("the text shows it without its arguments")
        return crash

    def _on_a_missing_file(self, path: str) -> Verdict:
        """It is a fault only if the script meant a file of the author's."""
        skill, installation, name = self._skill, self._filler.installation, os.path.basename(path)
        if name in self._command.text or _OWN_STATE.search(name):
            return _NO_INPUT
        if not os.path.isabs(path):
            # Any project may have a README.md of its own.
            if "/" in path.removeprefix("./") and self._snapshot.is_file(skill.path(path)):
                return Verdict(
                    f"Its script looks for `{path}` in the working folder, but that is in the skill.", True
                )
            return Verdict(f"`{path}` is missing")
        path = os.path.normpath(path)
        shown = paths.relative(path, skill.folder)
        if paths.is_within(path, skill.folder) and not _WRITES.search(self._attempt.failed_on):
            return Verdict(f"Its script reads `{shown}`, which the skill does not have.", True)
        if self._snapshot.is_file(path) and not (
            installation.project or paths.is_within(path, installation.top)
        ):
            return Verdict(f"Its script needs `{shown}`, which is not installed with the skill.", True)
        return Verdict(f"`{name}` is missing")

    def _may_be_explained(self, complaint: str) -> bool:
        scripts = (self._filler.meant_by(it) for it in operands_of(self._command.text) if it.is_script)
        thrown_at = [it.path for it in self._outcome.error.frames] if self._outcome.error else []
        code = "\n".join(self._snapshot.text(path) or "" for path in {*scripts, *thrown_at} if path)
        return any(re.search(it, complaint) and re.search(cause, code) for it, cause in _MAY_EXPLAIN.items())

    @cached_property
    def _lacks_input(self) -> bool:
        """Whether it names a file that it was not given, and did not make."""
        request = self._attempt.request
        given = [os.path.normpath(it) for it in (*request.files, *request.fixtures)]

        def is_there(path: str) -> bool:
            is_given = any(paths.is_within(path, it) or paths.is_within(it, path) for it in given)
            is_made = any(path.lstrip("~/") in it for it in self._attempt.files)
            return is_given or is_made or (os.path.isabs(path) and bool(self._snapshot.kind(path)))

        return any(
            _FILE_NAME.fullmatch(it.text) and it.text.strip("./") and not is_there(os.path.normpath(it.text))
            for it in operands_of(self._filler.fill(self._command.text).command)
            if not (it.is_output or it.is_script or it.is_program)
        )


def _needs_more(thrown: str) -> Verdict:
    return Verdict(f"it needs more than a draft gives it ({short(thrown, _LONGEST_CLAUSE)})")


def _fault(lead: str, quote: str) -> Verdict:
    return Verdict(full_stop(f"{lead}: {short(quote, _LONGEST_QUOTE)}"), is_fault=True)
