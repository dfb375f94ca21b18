"""JSON-RPC through pygls, with an answer to every request however malformed.

pygls's `LanguageServer` is not used: it keeps its own copy of each document, split at other characters
than editors split at, and leaves a request that it cannot read unanswered.
"""

import asyncio
import contextlib
import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any, BinaryIO, cast

from lsprotocol import converters, types
from pygls import exceptions
from pygls.protocol import JsonRPCNotification, JsonRPCProtocol, JsonRPCRequestMessage, JsonRPCResponseMessage
from pygls.server import JsonRPCServer

from cskill.base.errors import UsageError

_log = logging.getLogger(__name__)
_VERSION = JsonRPCProtocol.VERSION
_READ_AS_JSON = (types.INITIALIZE, types.INITIALIZED, types.WORKSPACE_DID_CHANGE_CONFIGURATION)
"""A capability or setting that is newer than lsprotocol must not stop the server."""


class ClientError(Exception):
    """The client answered a request with an error."""


class _Protocol(JsonRPCProtocol):
    def get_message_type(self, method: str) -> type[Any] | None:
        return types.METHOD_TO_TYPES.get(method, (None,))[0]


class _Writer:
    def __init__(self, output: BinaryIO) -> None:
        self._output = output

    def write(self, body: bytes) -> None:
        with contextlib.suppress(OSError):  # The client is gone; the end of its input ends the server.
            self._output.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self._output.flush()

    def close(self) -> None:
        self._output.close()


class Connection:
    """For the event loop's thread only."""

    def __init__(self, output: BinaryIO) -> None:
        logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It logs parameters, which may hold a key.
        self._converter = converters.get_converter()
        self._server = JsonRPCServer(_Protocol, lambda: self._converter)
        self._protocol, self._writer = self._server.protocol, _Writer(output)
        self._protocol.set_writer(self._writer, include_headers=False)
        self._sent = 0
        self.is_initialized = False
        self.is_shut_down = False

    def on_request(self, method: str, handler: Callable[[Any], Awaitable[object]]) -> None:
        async def answer(ls: JsonRPCServer, params: object) -> object:
            structured = self._structure(method, params)
            try:
                return await handler(structured)
            except UsageError as error:
                raise exceptions.JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None
            except Exception as error:
                _log.exception("%s failed", method)
                raise exceptions.JsonRpcInternalError(f"cskill failed at {method}: {error!r}") from None

        self._server.feature(method)(answer)

    def on_notification(self, method: str, handler: Callable[[Any], object]) -> None:
        def take(ls: JsonRPCServer, params: object) -> None:
            try:
                handler(self._structure(method, params))
            except exceptions.JsonRpcInvalidParams as error:
                _log.warning("%s", error.message)
            except Exception:
                _log.exception("%s failed", method)

        self._server.feature(method)(take)

    def notify(self, method: str, params: object) -> None:
        self._protocol.notify(method, params)

    async def request(self, method: str, params: object = None) -> Any:
        """The client's answer, as JSON. If the caller is cancelled, so is the request."""
        self._sent += 1
        identifier = f"cskill-{self._sent}"
        try:
            return await asyncio.wrap_future(self._protocol.send_request(method, params, msg_id=identifier))
        except exceptions.JsonRpcException as error:
            raise ClientError(error.message) from None
        except asyncio.CancelledError:
            self.notify(types.CANCEL_REQUEST, types.CancelParams(identifier))
            raise

    def receive(self, body: bytes) -> None:
        try:
            message = json.loads(body.decode("utf-8", "replace"))
        except (ValueError, RecursionError):
            self._refuse(None, exceptions.JsonRpcParseError("The message is not JSON."))
            return
        fields = message if isinstance(message, dict) else {}
        method, identifier = fields.get("method"), fields.get("id")
        if type(identifier) not in (int, str):
            identifier = None
        if method is None and ("result" in fields or "error" in fields):
            self._receive_response(identifier, fields)
        elif not isinstance(method, str) or (identifier is None and fields.get("id") is not None):
            self._refuse(identifier, exceptions.JsonRpcInvalidRequest("The message is not a JSON-RPC one."))
        elif identifier is not None:
            self._receive_request(identifier, method, fields.get("params"))
        else:
            self._receive_notification(method, fields.get("params"))

    def _receive_request(self, identifier: int | str, method: str, params: object) -> None:
        if not self.is_initialized and method != types.INITIALIZE:
            self._refuse(identifier, exceptions.JsonRpcServerNotInitialized("Send `initialize` first."))
        elif self.is_shut_down or (self.is_initialized and method == types.INITIALIZE):
            self._refuse(identifier, exceptions.JsonRpcInvalidRequest(f"It is too late for `{method}`."))
        else:
            self._protocol.handle_message(JsonRPCRequestMessage(identifier, method, _VERSION, params))

    def _receive_notification(self, method: str, params: object) -> None:
        if method == types.CANCEL_REQUEST:
            if not isinstance(params, dict) or type(params.get("id")) not in (int, str):
                return
            params = types.CancelParams(params["id"])
        if method == types.EXIT or (self.is_initialized and not self.is_shut_down):
            self._protocol.handle_message(JsonRPCNotification(method, _VERSION, params))

    def _receive_response(self, identifier: object, fields: dict[str, Any]) -> None:
        if not isinstance(identifier, str):
            return
        if (error := fields.get("error")) is None:
            self._protocol.handle_message(JsonRPCResponseMessage(identifier, _VERSION, fields.get("result")))
        else:
            text = str(error.get("message") if isinstance(error, dict) else error)
            failure = types.ResponseError(types.LSPErrorCodes.RequestFailed, text)
            self._protocol.handle_message(cast(Any, types.ResponseErrorMessage(identifier, failure)))

    def _refuse(self, identifier: int | str | None, error: exceptions.JsonRpcException) -> None:
        # As plain JSON, because lsprotocol would leave out a null id.
        failure = {"code": error.code, "message": error.message}
        self._writer.write(json.dumps({"jsonrpc": _VERSION, "id": identifier, "error": failure}).encode())

    def _structure(self, method: str, params: object) -> object:
        shape: Any = None if method in _READ_AS_JSON else types.METHOD_TO_TYPES.get(method, (None,) * 3)[2]
        if shape is None:
            return params if isinstance(params, dict) else {}
        try:
            return self._converter.structure(params, shape)
        except Exception:
            raise exceptions.JsonRpcInvalidParams(f"The parameters of {method} are malformed.") from None
