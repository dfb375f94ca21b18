"""The input and the output of a process, on which no wait is endless."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence

_BATCH = 1 << 16
"""Each write wakes the process, so fewer are cheaper."""


class PipedProcess:
    """It has ended, for the caller, once it has taken or given nothing for `patience` seconds."""

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], folder: str | None, patience: float
    ) -> None:
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            cwd=folder,
        )
        self._pipes = _Pipes(self._process, patience)
        self._unsent = bytearray()
        self.has_hung = False

    def write(self, data: bytes) -> None:
        self._unsent += data
        if len(self._unsent) >= _BATCH:
            self.flush()

    def read(self) -> bytes:
        """Some of its output; nothing if it has ended."""
        self.flush()
        try:
            return b"" if self.has_hung else self._pipes.read()
        except TimeoutError:
            self.has_hung = True
            return b""

    def close(self) -> None:
        if self.has_hung:
            _kill_descendants(self._process.pid)
        self._process.kill()
        self._pipes.close()
        self._process.wait()

    def flush(self) -> None:
        data, self._unsent = bytes(self._unsent), bytearray()
        try:
            if data and not self.has_hung:
                self._pipes.write(data)
        except TimeoutError:
            self.has_hung = True
        except OSError:
            pass  # A dead process is noticed on reading.


def _kill_descendants(pid: int) -> None:
    """Behind a version manager's script, the program that hangs is not the one that we started."""
    import psutil

    with contextlib.suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                process.kill()


if sys.platform == "win32":
    import queue
    import threading
    from typing import IO

    class _Pipes:
        """Windows cannot wait on a pipe with a time-out, so each pipe has a thread that owns it."""

        def __init__(self, process: subprocess.Popen[bytes], patience: float) -> None:
            self._patience = patience
            self._to_write = queue.SimpleQueue[bytes]()
            self._was_read = queue.SimpleQueue[bytes]()
            for work, pipe in ((self._write_all, process.stdin), (self._read_all, process.stdout)):
                threading.Thread(target=work, args=(pipe,), name="pipe", daemon=True).start()

        def write(self, data: bytes) -> None:
            self._to_write.put(data)

        def read(self) -> bytes:
            try:
                return self._was_read.get(timeout=self._patience)
            except queue.Empty:
                raise TimeoutError from None

        def close(self) -> None:
            self._to_write.put(b"")

        def _write_all(self, pipe: IO[bytes]) -> None:
            with contextlib.suppress(OSError), pipe:
                while rest := memoryview(self._to_write.get()):
                    while rest:
                        rest = rest[pipe.write(rest) :]

        def _read_all(self, pipe: IO[bytes]) -> None:
            with contextlib.suppress(OSError), pipe:
                while chunk := pipe.read(_BATCH):
                    self._was_read.put(chunk)
            self._was_read.put(b"")

else:
    import select

    class _Pipes:
        def __init__(self, process: subprocess.Popen[bytes], patience: float) -> None:
            assert process.stdin and process.stdout
            self._input, self._output, self._patience = process.stdin, process.stdout, patience
            os.set_blocking(self._input.fileno(), False)

        def write(self, data: bytes) -> None:
            rest = memoryview(data)
            while rest:
                self._wait(self._input.fileno(), select.POLLOUT)
                with contextlib.suppress(BlockingIOError):
                    rest = rest[os.write(self._input.fileno(), rest) :]

        def read(self) -> bytes:
            self._wait(self._output.fileno(), select.POLLIN)
            return os.read(self._output.fileno(), _BATCH)

        def close(self) -> None:
            self._input.close()
            self._output.close()

        def _wait(self, descriptor: int, event: int) -> None:
            waiter = select.poll()
            waiter.register(descriptor, event)
            if not waiter.poll(self._patience * 1000):
                raise TimeoutError
