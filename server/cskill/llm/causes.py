"""Why a server says that a call failed.

A gateway's own message is often generic, and the provider's lies somewhere inside it: in OpenRouter's
`metadata.raw`, Azure's `innererror`, or a list of attempts. So the whole error is searched.
"""

import json
import re
from collections.abc import Iterator

from cskill.base.lazy_pattern import lazy_pattern

_TELLING = lazy_pattern(
    r"(error_?)?(message|description)|msg|raw|cause|(error|detail|reason)s?", re.IGNORECASE
)
_ECHOES = lazy_pattern(r"(flagged_)?input|request.*|messages|delta|content|headers", re.IGNORECASE)
"""Where these hold more than a text, they repeat the request or the reply."""
_PAGE_TITLE = lazy_pattern(r"<title>([^<]+)", re.IGNORECASE)
_DEEPEST = 24


def causes_in(text: str) -> list[str]:
    """The outermost first, and each once. It is the whole text if that has no known shape."""
    found = list(dict.fromkeys(_in_text(text, 0)))
    return [cause for cause in found if not any(cause != it and cause in it for it in found[:20])]


def _in_text(text: str, depth: int) -> list[str]:
    """A text may hold JSON again, be an event of a stream, or be a proxy's web page."""
    event = re.search(r"^data:(.*)", text, re.MULTILINE)
    try:
        document = json.loads(event[1] if event else text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        title = _PAGE_TITLE.search(text)
        causes = [title[1]] if title else []
    else:
        causes = list(_in_data(document, True, depth + 1))
    return causes or ([text] if text.strip() else [])


def _in_data(data: object, is_telling: bool, depth: int) -> Iterator[str]:
    if depth > _DEEPEST:
        return
    if isinstance(data, str) and is_telling:
        yield from _in_text(data, depth)
    elif isinstance(data, list):
        for item in data:
            yield from _in_data(item, is_telling, depth + 1)
    elif isinstance(data, dict):
        yield from _in_fields(data, depth + 1)


def _in_fields(fields: dict[str, object], depth: int) -> Iterator[str]:
    provider = fields.get("provider_name") or fields.get("provider")
    lead = f"{provider}: " if isinstance(provider, str) else ""
    if isinstance(place := fields.get("loc"), list):
        lead += f"{'.'.join(map(str, place))}: "  # A validator's message does not name its field.
    for key, value in sorted(fields.items(), key=lambda field: not isinstance(field[1], str)):
        if isinstance(value, dict) and value.get("filtered") is True:
            yield f"Filtered for {key}"
        elif key.replace("_", "").lower() == "innererror" and isinstance(value, dict):
            yield from _in_fields({"reason": value.get("code"), **value}, depth + 1)
        elif isinstance(value, str) or not _ECHOES.fullmatch(key):
            yield from (lead + cause for cause in _in_data(value, bool(_TELLING.fullmatch(key)), depth))
