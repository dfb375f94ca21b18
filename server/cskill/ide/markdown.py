"""Users' text in Markdown, where it must stay text."""

import re

_LONGEST_QUOTE = 2000


def code(text: str) -> str:
    text = " ".join(text.splitlines())
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text}{fence}"


def block(text: str, language: str = "text") -> str:
    if len(text) > _LONGEST_QUOTE:
        text = text[:_LONGEST_QUOTE] + "\n…"
    fence = _fence(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
