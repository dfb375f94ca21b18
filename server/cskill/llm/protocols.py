"""The two wire formats: OpenAI's chat completions and Anthropic's messages."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from cskill.base.lazy_pattern import lazy_pattern
from cskill.llm.model import Message, ModelError, PassingError, Reply

Body = dict[str, Any]

_ANTHROPIC_VERSION = "2023-06-01"
_PASSING_WORDS = lazy_pattern(r"overloaded|server_error|api_error|rate_limit|timeout|unavailable|internal")
_FAILED_FINISHES = ("error", "abort", "network_error", "insufficient_system_resource")


class Piece(NamedTuple):
    """What one document, whole or streamed, adds to a reply."""

    text: str = ""
    thought: str = ""
    refusal: str = ""
    finish: str | None = None
    """Why the model stopped, in the protocol's own word."""
    input_tokens: int = 0
    output_tokens: int = 0


class WireFormat(NamedTuple):
    headers: Callable[[str | None, bool], dict[str, str]]
    """From the key, and whether it is a bearer token."""
    body: Callable[[Sequence[Message]], Body]
    whole: Callable[[Any], Piece]
    """This and `event` raise `LookupError`, `TypeError` or `AttributeError` on another shape."""
    event: Callable[[Any], Piece]
    first_limit: int | None
    """Tokens of a reply, thinking included, where the API requires a limit."""
    longest_pause: float
    """The longest `Retry-After` that the vendor's SDK obeys."""


def _openai_headers(key: str | None, is_bearer: bool) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def _openai_body(messages: Sequence[Message]) -> Body:
    turns = [{"role": role, "content": content} for role, content in messages]
    return {"messages": turns, "stream": True, "stream_options": {"include_usage": True}}


def _openai_whole(document: Any) -> Piece:
    choice = document["choices"][0]
    return _openai_piece(document, choice, choice["message"])


def _openai_event(document: Any) -> Piece:
    choice: Body = next((it for it in document.get("choices") or () if not it.get("index")), {})
    return _openai_piece(document, choice, choice.get("delta") or choice.get("message") or {})


def _openai_piece(document: Any, choice: Any, message: Any) -> Piece:
    return Piece(
        _text(message.get("content")),
        str(message.get("reasoning_content") or message.get("reasoning") or ""),
        str(message.get("refusal") or ""),
        choice.get("finish_reason"),
        _tokens(document, "prompt_tokens"),
        _tokens(document, "completion_tokens"),
    )


def _anthropic_headers(key: str | None, is_bearer: bool) -> dict[str, str]:
    credential = {"Authorization": f"Bearer {key}"} if is_bearer else {"x-api-key": key} if key else {}
    return {"anthropic-version": _ANTHROPIC_VERSION, **credential}


def _anthropic_body(messages: Sequence[Message]) -> Body:
    system = "\n\n".join(content for role, content in messages if role == "system")
    turns = [{"role": role, "content": content} for role, content in messages if role != "system"]
    return {"messages": turns, "stream": True, **({"system": system} if system else {})}


def _anthropic_whole(document: Any) -> Piece:
    return Piece(
        _text(document["content"]),
        finish=document.get("stop_reason"),
        input_tokens=_tokens(document, "input_tokens"),
        output_tokens=_tokens(document, "output_tokens"),
    )


def _anthropic_event(document: Any) -> Piece:
    part = document.get("delta") or document.get("content_block") or {}
    counted = document.get("message") or document
    return Piece(
        _text(part.get("text")),
        _text(part.get("thinking")),
        finish=part.get("stop_reason"),
        input_tokens=_tokens(counted, "input_tokens"),
        output_tokens=_tokens(counted, "output_tokens"),
    )


def _text(content: Any) -> str:
    """Content is a string, null, or a list of blocks of which only some are text."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(block["text"] for block in content if block.get("type", "text") == "text")


def _tokens(document: Any, field: str) -> int:
    usage = document.get("usage")
    number = usage.get(field) if isinstance(usage, dict) else None
    return number if isinstance(number, int) else 0


WIRE_FORMATS = {
    "openai": WireFormat(_openai_headers, _openai_body, _openai_whole, _openai_event, None, 120),
    "anthropic": WireFormat(
        _anthropic_headers, _anthropic_body, _anthropic_whole, _anthropic_event, 32_000, math.inf
    ),
}


def join_pieces(pieces: Sequence[Piece]) -> Reply:
    finish = next((piece.finish for piece in reversed(pieces) if piece.finish), None)
    if finish in _FAILED_FINISHES:
        raise PassingError(f"The model stopped with `{finish}` before it had replied.")
    if finish == "content_filter":
        raise ModelError("The provider's content filter withheld the reply.")
    if refusal := "".join(piece.refusal for piece in pieces):
        raise ModelError(f"The model refused: {refusal}")
    if finish == "refusal":
        raise ModelError("The model refused to answer.")
    # An emoji can arrive as two halves in two events.
    text = "".join(piece.text for piece in pieces).encode("utf-16", "surrogatepass")
    return Reply(
        text.decode("utf-16", "surrogatepass"),
        finish in ("length", "model_length", "max_tokens", "model_context_window_exceeded"),
        max((piece.input_tokens for piece in pieces), default=0),
        max((piece.output_tokens for piece in pieces), default=0),
    )


def error_in(document: Any) -> object:
    """The error that a document of either protocol carries, if any."""
    return next(filter(None, _errors(document)), None)


def _errors(document: Any) -> Iterator[object]:
    if isinstance(document, dict):
        yield document.get("error")
        is_bare = not document.keys() & {"choices", "content", "type", "usage"}
        has_words = (
            document.get("errors") or document.get("detail") or isinstance(document.get("message"), str)
        )
        if "error" in (document.get("type"), document.get("object")) or (is_bare and has_words):
            yield document
        if isinstance(choices := document.get("choices"), list):
            yield from (choice.get("error") for choice in choices if isinstance(choice, dict))


def is_passing_status(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def is_passing_error(error: object) -> bool:
    """For one that came inside status 200, where its code or type stands for the status."""
    if not isinstance(error, dict) or "insufficient_quota" in str(error):
        return False
    labels = [str(error.get(key) or "").lower() for key in ("code", "status", "type")]
    if status := next((int(label) for label in labels if re.fullmatch(r"[45][0-9][0-9]", label)), None):
        return is_passing_status(status)
    return any(map(_PASSING_WORDS.search, labels))


def without_refused_parameter(body: Body, complaint: str) -> Body | None:
    """The request amended as a refusal asks, or None. Models differ in the parameters that they take."""
    limit = next((key for key in ("max_tokens", "max_completion_tokens") if key in body), None)
    if limit == "max_tokens" and "max_completion_tokens" in complaint:
        return {("max_completion_tokens" if key == limit else key): body[key] for key in body}
    if (
        limit
        and (allowed := _allowed_limit(complaint))
        and isinstance(body[limit], int)
        and allowed < body[limit]
    ):
        return body | {limit: allowed}
    for refused in (
        ("temperature",),
        ("reasoning_effort",),
        ("stream_options",),
        ("stream", "stream_options"),
    ):
        if refused[0] in body and re.search(rf"\b{refused[0]}(ing)?\b", complaint, re.IGNORECASE):
            return {key: body[key] for key in body if key not in refused}
    return None


def _allowed_limit(complaint: str) -> int | None:
    if not re.search("max_(completion_)?tokens", complaint):
        return None
    if shared := re.search(r"(\d{1,9}) \+ \d+ > (\d{1,9})", complaint):
        return max(0, int(shared[2]) - int(shared[1]))  # The prompt and the reply share the context.
    most = re.search(r"(?:\d > |at most |less than or equal to |\[1, ?)`?(\d{1,9})", complaint)
    return int(most[1]) if most else None
