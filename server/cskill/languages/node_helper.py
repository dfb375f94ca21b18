"""Puts questions to the user's own Node, in one helper process that works while Python parses."""

import json
import os
from collections import deque
from typing import TYPE_CHECKING, Any, Literal

from cskill.contract import MINIMUM_NODE

if TYPE_CHECKING:
    from cskill.languages.piped_process import PipedProcess

QuestionKind = Literal[
    "about", "module", "commonjs", "detect", "names", "bom", "globals", "package", "builtin"
]

_SCRIPT = os.path.join(os.path.dirname(__file__), "node_helper.mjs")
_MAX_WAITING = 100
"""Their answers must fit in a pipe, or both processes would block on writing."""
_RECYCLE_AFTER = 6_000_000
"""V8 never frees a compiled module, so the helper is replaced after about this many bytes."""
_COST_OF_A_QUESTION = 2000
_PATIENCE_SECONDS = 60
_LEFT_OUT = "syntax, the exports of built-in modules and the exports of CommonJS files were not checked"


class Question:
    __slots__ = ("answer", "is_answered", "kind", "payload")

    def __init__(self, kind: QuestionKind, payload: bytes) -> None:
        self.kind = kind
        self.payload = payload
        self.answer: Any = None
        self.is_answered = False


class NodeHelper:
    """An answer of None means that Node could not say; nothing may then be reported."""

    def __init__(self, node: str | None, problem: str | None = None, folder: str | None = None) -> None:
        """With no Node, `problem` says why there is none. Node is started in `folder`."""
        self._node = node
        self._folder = folder
        self._process: PipedProcess | None = None
        self._waiting: deque[Question] = deque()
        self._unread = b""
        self._load = 0
        self._about: Question | None = None
        self._facts: dict[tuple[QuestionKind, str], Any] = {}
        self._problem = problem
        self._was_needed = False
        self.gaps = 0
        """How many answers a present Node failed to give. Results from such a time are not cached."""

    @property
    def note(self) -> str | None:
        """What was left out and why, if anything was."""
        return f"{self._problem}, so {_LEFT_OUT}." if self._problem and self._was_needed else None

    def start(self) -> None:
        """Starting takes Node a while, so a caller that will have questions can do it early."""
        if self._process is not None or self._problem:
            return
        from cskill.languages.piped_process import PipedProcess

        # NODE_OPTIONS could load code, and other NODE_ variables write files or slow the start.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NODE_")}
        try:
            command = [self._node or "", "--experimental-vm-modules", "--no-warnings", _SCRIPT]
            self._process = PipedProcess(command, environment, self._folder, _PATIENCE_SECONDS)
        except OSError as error:
            self._problem = f"{self._node} could not be started ({error.strerror})"
            return
        self._load, self._unread = 0, b""
        self._about = Question("about", b"")
        self._waiting.appendleft(self._about)
        self._write(self._about)

    def ask(self, kind: QuestionKind, payload: bytes) -> Question:
        self._was_needed = True
        is_spent = self._load > _RECYCLE_AFTER
        if self._waiting and (is_spent or len(self._waiting) >= _MAX_WAITING):
            self.answer(self._waiting[-1 if is_spent else _MAX_WAITING // 2])
        if is_spent:
            self._stop()
        question = Question(kind, payload)
        self.start()
        self._waiting.append(question)
        self._write(question)
        return question

    def answer(self, question: Question) -> Any:
        while not question.is_answered:
            if self._read_answer():
                continue
            # The helper died or hung. It may have been killed, so ask again, one question at a time.
            unanswered = [waiting for waiting in self._waiting if waiting is not self._about]
            self._waiting.clear()
            self._stop()
            for waiting in unanswered:
                self._ask_alone(waiting)
            question.is_answered = True
        if question.answer is None and self._node:
            self.gaps += 1
        return question.answer

    def fact(self, kind: QuestionKind, subject: str = "") -> Any:
        """An answer that depends on Node alone."""
        if self._facts.get((kind, subject)) is None:
            self._facts[kind, subject] = self.answer(self.ask(kind, subject.encode("utf-8", "replace")))
        return self._facts[kind, subject]

    def close(self) -> None:
        self._stop()

    def _ask_alone(self, question: Question) -> None:
        self.start()
        self._waiting.append(question)
        self._write(question)
        while self._waiting and self._read_answer():
            pass
        if not question.is_answered:
            if self._process is not None and self._process.has_hung:
                self._problem = f"{self._node} gave no answer for {_PATIENCE_SECONDS} seconds"
            elif not self._problem and not (self._about and self._about.is_answered):
                self._problem = f"{self._node} does not work as Node"
            question.is_answered = True
            self._waiting.clear()
            self._stop()

    def _write(self, question: Question) -> None:
        self._load += len(question.payload) + _COST_OF_A_QUESTION
        if self._process is not None:
            self._process.write(b"%s %d\n" % (question.kind.encode(), len(question.payload)))
            self._process.write(question.payload)
            if len(self._waiting) <= 2:  # Node is idle, and can work while Python parses.
                self._process.flush()

    def _read_answer(self) -> bool:
        process = self._process
        if process is None:
            return False
        try:
            while b"\n" not in self._unread:
                chunk = process.read()
                if not chunk:
                    return False
                self._unread += chunk
            line, _, self._unread = self._unread.partition(b"\n")
            answer = json.loads(line)
            if self._waiting[0] is self._about and not self._accepts(answer["version"]):
                return False
        except (OSError, ValueError, TypeError, KeyError):
            return False
        question = self._waiting.popleft()
        question.answer, question.is_answered, question.payload = answer, True, b""
        return True

    def _accepts(self, version: str) -> bool:
        if tuple(map(int, version.split(".")[:2])) < MINIMUM_NODE:
            self._problem = f"Node {version} is too old"
        return self._problem is None

    def _stop(self) -> None:
        process, self._process, self._load = self._process, None, 0
        if process is not None:
            process.close()
