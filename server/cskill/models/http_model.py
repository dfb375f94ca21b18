"""A model behind an HTTP endpoint: time-outs, back-off and errors in plain words."""

import asyncio
import json
import os
import random
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cskill.models.endpoint import Endpoint
from cskill.models.model import Message, ModelError, Reply
from cskill.models.protocols import WIRE_FORMATS, Body, without_refused_parameter

if TYPE_CHECKING:
    import httpx

ATTEMPTS = 4
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30.0
_CONNECT_TIMEOUT = 10.0
_DEFAULT_TIER = "fast"


class _PassingError(ModelError):
    """A failure that another attempt may not meet."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class HttpModel:
    """Keeps no connection between calls, so it needs no closing and belongs to no event loop."""

    def __init__(self, endpoint: Endpoint, timeout: float, params: Mapping[str, Any] | None = None) -> None:
        self.endpoint = endpoint
        self.timeout = timeout
        self._params = params or {}
        self._format = WIRE_FORMATS[endpoint.api]

    def with_params(self, params: Mapping[str, Any]) -> "HttpModel":
        """The same model, with further fields in each request's body."""
        return HttpModel(self.endpoint, self.timeout, params)

    def name_for(self, tier: str | None) -> str:
        return self.endpoint.name.value if self.endpoint.name else tier or _DEFAULT_TIER

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        tier: str | None = None,
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> Reply:
        options = {**self._params, "max_tokens": max_tokens, "temperature": temperature, "stream": None}
        body = self._format.body(messages) | {
            key: value for key, value in options.items() if value is not None
        }
        body["model"] = self.name_for(tier)
        try:
            # Importing httpx and loading certificates take long enough to stall a language server.
            async with await asyncio.to_thread(self._client) as client:
                return await self._persist(client, body)
        except ModelError as error:
            raise ModelError(self.endpoint.redact(str(error))) from None

    def _client(self) -> "httpx.AsyncClient":
        import httpx

        try:
            return httpx.AsyncClient(
                headers=self._format.headers(self.endpoint.key.value if self.endpoint.key else None),
                timeout=httpx.Timeout(None, connect=_CONNECT_TIMEOUT),
                # A transport of our own bypasses any proxy, which could not reach this machine's loopback.
                transport=httpx.AsyncHTTPTransport() if self.endpoint.is_local else None,
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise ModelError(f"The proxy or certificate settings cannot be used: {error}") from None

    async def _persist(self, client: "httpx.AsyncClient", body: Body) -> Reply:
        attempt = 1
        while True:
            try:
                return await self._ask(client, body)
            except _PassingError as error:
                pause = error.retry_after
                if pause is None:
                    pause = _FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(0.75, 1)
                if pause > _LONGEST_PAUSE:
                    raise ModelError(f"{error} It asks for a pause of {pause:.0f} s.") from None
                if attempt == ATTEMPTS:
                    raise ModelError(f"{error} Gave up after {ATTEMPTS} attempts.") from None
            await asyncio.sleep(pause)
            attempt += 1

    async def _ask(self, client: "httpx.AsyncClient", body: Body) -> Reply:
        response = await self._post(client, body)
        if response.status_code == 400 and (amended := without_refused_parameter(body, response.text)):
            return await self._ask(client, amended)
        if not response.is_success:
            raise self._refusal(response)
        try:
            reply = self._format.reply(response.json())
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError(
                f"{self.endpoint.shown_url} did not answer in the {self.endpoint.api} protocol: "
                f"{self._complaint(response)} Check the URL and CSKILL_MODEL_API."
            ) from None
        if not reply.text.strip() and not reply.cut_off:
            raise ModelError(f"The model at {self.endpoint.shown_url} gave an empty reply.")
        return reply

    async def _post(self, client: "httpx.AsyncClient", body: Body) -> "httpx.Response":
        import httpx

        where = self.endpoint.shown_url
        try:
            # httpx limits each read, which would let a trickling server go on for ever.
            async with asyncio.timeout(self.timeout):
                return await client.post(
                    self.endpoint.request_url,
                    content=json.dumps(body),
                    headers={"Content-Type": "application/json"},
                )
        except TimeoutError:
            raise ModelError(
                f"The model at {where} timed out: no reply in {self.timeout:g} s. "
                "CSKILL_MODEL_TIMEOUT sets that limit."
            ) from None
        except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError):
            raise _PassingError(
                f"The model at {where} closed the connection before it had replied."
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ModelError(
                f"Cannot connect to the model at {where}: {_root_cause(error)}. "
                f"The address comes from {self.endpoint.url.origin}."
            ) from None

    def _refusal(self, response: "httpx.Response") -> ModelError:
        status, endpoint = response.status_code, self.endpoint
        message = f"The model at {endpoint.shown_url} answered HTTP {status}: {self._complaint(response)}"
        if (status in (408, 409, 429) or status >= 500) and "insufficient_quota" not in response.text:
            return _PassingError(message, _retry_after(response.headers.get("Retry-After", "")))
        if status in (401, 403):
            message += f" Check the key in {endpoint.key.origin}." if endpoint.key else " Set CSKILL_API_KEY."
        elif status == 404 or response.is_redirect:
            message += f" Check the URL in {endpoint.url.origin} and the model's name in CSKILL_MODEL."
        return ModelError(message)

    def _complaint(self, response: "httpx.Response") -> str:
        """The server's own words, as one short sentence."""
        try:
            error = response.json()["error"]
            text = str(error["message"] if isinstance(error, dict) else error)
        except (ValueError, LookupError, TypeError, RecursionError):
            text = response.text
        # Redacted first, or shortening could leave a part of the key.
        words = " ".join(self.endpoint.redact(text).split())[:300] or response.reason_phrase
        return words.rstrip(".") + "."


def _retry_after(header: str) -> float | None:
    """The header holds seconds or a date."""
    from email.utils import parsedate_to_datetime

    try:
        return max(0.0, float(header))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
        except ValueError:
            return None


def _root_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup) or error.__cause__ or error.__context__:
        grouped = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
        error = grouped or error.__cause__ or error.__context__ or error
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno).lower()
    return "timed out" if isinstance(error, asyncio.CancelledError | TimeoutError) else str(error).rstrip(".")
