"""The child's end of the channel that `execution.channel` describes. Any thread may use it."""

import itertools
import json
import os
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

Params = dict[str, Any]


class ChildChannel:
    def __init__(self) -> None:
        address, _, secret = os.environ.pop("CSKILL_CHANNEL").partition(":")
        if secret:
            self._socket = socket.create_connection(("127.0.0.1", int(address)))
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._socket.sendall(secret.encode())
        else:
            self._socket = socket.socket(fileno=int(address))
            self._socket.set_inheritable(False)
        self._sending = threading.Lock()
        self._ids = itertools.count(1)
        self._asked: dict[int, Future[Params]] = {}

    def send(self, message: Params) -> None:
        line = json.dumps(message).encode() + b"\n"
        with self._sending:
            self._socket.sendall(line)

    def tell(self, method: str, params: Params) -> None:
        self.send({"method": method, "params": params})

    def ask(self, method: str, params: Params) -> "Future[Params]":
        """The answer has a `value` or a `refusal`. Cancelling the future withdraws the request."""
        number = next(self._ids)
        answer = self._asked[number] = Future()
        answer.add_done_callback(lambda _: self.send({"cancels": number}) if answer.cancelled() else None)
        self.send({"id": number, "method": method, "params": params})
        return answer

    def requests(self) -> Iterator[Params]:
        """All but the answers, which are delivered on the way."""
        for line in self._socket.makefile("rb"):
            message = json.loads(line)
            if "answers" not in message:
                yield message
            elif (answer := self._asked.pop(message["answers"])).set_running_or_notify_cancel():
                answer.set_result(message)
