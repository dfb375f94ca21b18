"""Puts the process guard, and so all that it starts, under a run's rules."""

import ctypes
import os

from cskill.execution.confinement import landlock, seccomp
from cskill.execution.confinement.rules import open_report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cskill.execution.confinement.rules import Rules
    from cskill.execution.confinement.system_calls import Supervisor

_PR_SET_NO_NEW_PRIVS = 38


class LinuxConfinement:
    def __init__(self, libc: ctypes.CDLL, rules: "Rules") -> None:
        self._libc = libc
        self._rules = rules
        self._report = open_report(rules)
        self._supervisor: Supervisor | None = None
        libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)  # With this, neither mechanism needs a privilege.
        landlock.restrict(libc, rules)
        listener = seccomp.listen(libc, files=rules["writable"] is not None)
        if listener is not None and not rules["modelClient"]:
            os.environ["CSKILL_SUPERVISED"] = "1"  # Tells `preload.cjs` that no call goes unreported.
        self.questions = [] if listener is None else [listener]
        """Once one of these descriptors is readable, a process waits for `answer`."""

    def answer(self, child: int) -> None:
        if self._supervisor is None:
            from cskill.execution.confinement.system_calls import Supervisor

            self._supervisor = Supervisor(self._libc, self.questions[0], self._rules, self._report, child)
        self._supervisor.answer()
