"""One command line, and those of further turns: filled in, started, and read back."""

import os
import re
import sys
import tempfile

from cskill.agent_skills.filling import Filler, operands_of
from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.text import one_line
from cskill.execution.commands.counts import executed_in
from cskill.execution.commands.failures import FailureReader, thrown_in
from cskill.execution.commands.lent_files import LentFiles
from cskill.execution.commands.programs import Programs
from cskill.execution.harness import Harness
from cskill.execution.outcome import Ending, Executed, Failure, Frame, Result, RunOutcome
from cskill.execution.processes.channel import Params
from cskill.execution.processes.exit_status import never_started
from cskill.execution.processes.launching import Launch
from cskill.execution.python_child.script import COVERAGE, NOW
from cskill.execution.request import CannotRun, RunRequest
from cskill.execution.runnable import Runnable
from cskill.scratch.own_folders import TEMPORARY
from cskill.scratch.places import Places
from cskill.skills.discovery import at_real_path

_IN_TMP = re.compile(r"""(?<![\w./}~-])/tmp(/[^\s'";|&)]+)""")
_NOT_THERE = r"(?:': \[Errno 2|: No such file|'\r?\n)"
"""What Python, a shell and Node say after the name of a script that they cannot find."""
_PLAIN_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
NO_SCRIPT = "Neither the installed skill nor the working folder has"
NEEDS_GUARD = (
    "this system has no guard that keeps a shell from your files and from the network. "
    "That takes Linux with seccomp, or macOS"
)


class ShellCommand(Runnable):
    engine = "shell"

    def __init__(self, harness: Harness) -> None:
        super().__init__(harness)
        request, snapshot = harness.request, harness.snapshot
        _require_only_a_command(request)
        if not harness.confinement.rules["programs"]:
            raise CannotRun(
                f"A drafted command is not run, as {NEEDS_GUARD}. If it is safe, remove `drafted = true`."
            )
        self._skill = skill = at_real_path(snapshot, request.skill)
        self._places = request.scratch and Places(request.scratch.base, ())
        given = [name for name, value in request.env.items() if value is not None]
        self._filler = Filler(snapshot, skill, harness.cwd, given, self._inside, self._lend)
        self._lent: LentFiles | None = None
        self._programs = Programs(snapshot, skill, harness.user)
        self._programs.command_for(self._filler.fill(request.prompt).command)  # It may need a missing shell.
        top = self._inside(self._filler.installation.top)
        self._failures = FailureReader(snapshot, skill, self._programs.python, top)
        self._coverage: list[Executed] = []

    async def perform(self) -> Ending:
        harness = self.harness
        parent = self._places.inside(TEMPORARY) if self._places else None
        own = tempfile.TemporaryDirectory(prefix=".cskill-", dir=parent, ignore_cleanup_errors=True)
        self._own = harness.cleanup.enter_context(own)
        self._path = self._programs.folders_for_path(self._own, harness.request.now)
        self._lent = None if self._places else LentFiles(self._skill.folder, self._own)
        # Claude Code does so too.
        if self._filler.installation.is_plugin:
            self._path.append(self._inside(paths.join(self._filler.installation.top, "bin")))
        ending = await harness.further_turns(
            await self._run(harness.request.prompt), lambda turn: self._run(turn.prompt)
        )
        if harness.request.measures_coverage:
            self._coverage = list(executed_in(self._own))
        return ending

    def failure_of(self, report: Params) -> Failure:
        frames = (Frame(**frame) for frame in report["frames"])
        return super().failure_of(report)._replace(frames=tuple(filter(self._failures.is_installed, frames)))

    def completed(self, outcome: RunOutcome) -> RunOutcome:
        return outcome._replace(coverage=tuple(self._coverage))

    async def _run(self, written: str) -> Ending:
        harness, printed = self.harness, self.harness.recorder.text
        out_before, err_before = len(printed("stdout")), len(printed("stderr"))
        try:
            process = harness.process(self._launch(written))
            await process.start()
        except (OSError, ValueError) as error:
            return Failure("crash", f"Cannot start the command: {getattr(error, 'strerror', error)}.")
        await process.exited.wait()
        await process.close()
        try:
            if self._lent:
                self._lent.hand_over(harness.cwd)
        except OSError as error:
            return Failure("crash", f"Cannot write {error.filename}: {error.strerror}.")
        stdout = printed("stdout")[out_before:].replace(os.linesep, "\n")
        return self._ending(written, process.status or 0, stdout, printed("stderr")[err_before:])

    def _ending(self, written: str, status: int, stdout: str, stderr: str) -> Ending:
        note = self.harness.recorder.note
        if status == 0:
            if thrown := thrown_in(stderr):
                note(f"Its exit code is 0, though it printed a stack: {one_line(thrown)}")
            return Result(stdout)
        if never_started(status, stderr):
            return Failure("dependency", stderr.strip())
        for script in (it for it in operands_of(written) if it.is_script and not self._filler.meant_by(it)):
            if re.search(re.escape(os.path.basename(script.text)) + _NOT_THERE, stderr):
                note(f"{NO_SCRIPT} `{script.text}`.")
        return self._failures.read(status, stdout, stderr)

    def _launch(self, written: str) -> Launch:
        request = self.harness.request
        command, imports_from_skill = self._filler.fill(self._with_own_tmp(written))
        variables = {
            **({} if request.now is None else {NOW: str(request.now), "TZ": "UTC"}),
            # The order of a set, or the language of a month, must not differ from one run to the next.
            **({"PYTHONHASHSEED": "0"} if self._places else {}),
            **({"LC_ALL": _PLAIN_LOCALE} if request.is_drafted else {}),
            **(dict.fromkeys((COVERAGE, "NODE_V8_COVERAGE"), self._own) if request.measures_coverage else {}),
        }
        first_in = {
            "PATH": self._path,
            **({"PYTHONPATH": [self._inside(self._skill.folder)]} if imports_from_skill else {}),
        }
        return Launch(self._programs.command_for(command), self.harness.cwd, None, variables, first_in)

    def _with_own_tmp(self, command: str) -> str:
        """Documented commands often write in `/tmp`, which a confined run may not."""
        places = self._places

        def moved(found: re.Match[str]) -> str:
            if places is None or paths.is_within(found[0], places.base) or os.path.lexists(found[0]):
                return found[0]
            return places.inside(TEMPORARY).replace(os.sep, "/") + found[1]

        return _IN_TMP.sub(moved, command)

    def _lend(self, path: str) -> str:
        return self._lent.lend(path) if self._lent else self._inside(path)

    def _inside(self, path: str) -> str:
        return self._places.inside(path) if self._places else path


def _require_only_a_command(request: RunRequest) -> None:
    name = request.skill.name
    if not request.prompt.strip():
        raise UsageError(f"`{name}` is a SKILL.md skill. Give it a command line, as its text writes one.")
    others = {
        "context": request.context,
        "attachments": request.attachments,
        "session": request.session,
        "model": request.model_name,
        "debugger": request.inspect is not None,
    }
    for what in (what for what, is_given in others.items() if is_given):
        raise CannotRun(f"`{name}` is a SKILL.md skill, whose commands take no {what}.")
