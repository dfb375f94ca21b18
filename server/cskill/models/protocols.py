"""The two wire formats: OpenAI's chat completions and Anthropic's messages."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cskill.models.model import Message, ModelError, Reply

Body = dict[str, Any]
_ANTHROPIC_VERSION = "2023-06-01"
_ANTHROPIC_MAX_TOKENS = 8192
"""That API requires a limit."""


class WireFormat(NamedTuple):
    headers: Callable[[str | None], dict[str, str]]
    body: Callable[[Sequence[Message]], Body]
    reply: Callable[[Any], Reply]
    """Raises `LookupError`, `TypeError` or `AttributeError` on a document of another shape."""


def _openai_headers(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def _openai_body(messages: Sequence[Message]) -> Body:
    return {"messages": [{"role": role, "content": content} for role, content in messages]}


def _openai_reply(document: Any) -> Reply:
    choice = document["choices"][0]
    message, reason = choice["message"], choice.get("finish_reason")
    if reason == "content_filter":
        raise ModelError("The provider's content filter withheld the reply.")
    if message.get("refusal"):
        raise ModelError(f"The model refused: {message['refusal']}")
    return Reply(
        _text(message.get("content")),
        reason == "length",
        _tokens(document, "prompt_tokens"),
        _tokens(document, "completion_tokens"),
    )


def _anthropic_headers(key: str | None) -> dict[str, str]:
    return {"anthropic-version": _ANTHROPIC_VERSION, **({"x-api-key": key} if key else {})}


def _anthropic_body(messages: Sequence[Message]) -> Body:
    system = "\n\n".join(content for role, content in messages if role == "system")
    turns = [{"role": role, "content": content} for role, content in messages if role != "system"]
    return {"messages": turns, "max_tokens": _ANTHROPIC_MAX_TOKENS, **({"system": system} if system else {})}


def _anthropic_reply(document: Any) -> Reply:
    reason = document.get("stop_reason")
    if reason == "refusal":
        raise ModelError("The model refused to answer.")
    return Reply(
        _text(document["content"]),
        reason in ("max_tokens", "model_context_window_exceeded"),
        _tokens(document, "input_tokens"),
        _tokens(document, "output_tokens"),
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
    "openai": WireFormat(_openai_headers, _openai_body, _openai_reply),
    "anthropic": WireFormat(_anthropic_headers, _anthropic_body, _anthropic_reply),
}


def without_refused_parameter(body: Body, complaint: str) -> Body | None:
    """The request amended as a 400 asks, or None. Newer models refuse parameters that older ones need."""
    if "max_tokens" in body and "max_completion_tokens" in complaint:
        return {("max_completion_tokens" if key == "max_tokens" else key): body[key] for key in body}
    if "temperature" in body and "temperature" in complaint:
        return {key: body[key] for key in body if key != "temperature"}
    return None
