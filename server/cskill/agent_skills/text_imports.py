"""Code in the text that imports a bundled module. It is often a fragment, which no parser reads."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from cskill.agent_skills.pages import Passage
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Span

_PYTHON = lazy_pattern(
    r"""(?mx)(?:^[ \t]*+(?:>>>[ ])?|-c[ ]["']|;[ ]?)
    (?:from[ ]++(?P<module>\w[\w.]*+)[ ]++import[ ]++(?P<names>\([^()]{0,2000}+\)|[\w, *]++)
    |import[ ]++(?P<whole>\w[\w.]*+))"""
)
_JAVASCRIPT = lazy_pattern(
    r"""(?mx)(?:^[ \t]*+import\s++
    (?:(?P<names>(?!type\b)[\w$\s,*]{0,200}+(?:\{[^{}]{0,2000}+\}\s*+)?)(?:from\s*+)?)
    |\b(?:require|import)\()["'](?P<module>[^"'\n]{1,300}+)["']"""
)
_NAME = lazy_pattern(r"#.*|//.*|/\*(?s:.*?)\*/|\b(?:as|type)\s+[\w$]+|(?P<name>[\w$]+)")
_LANGUAGES = {
    **dict.fromkeys(("python", "py", "python3", "pycon"), _PYTHON),
    **dict.fromkeys(("javascript", "js", "mjs", "cjs", "node", "typescript", "ts"), _JAVASCRIPT),
}


class TextImport(NamedTuple):
    language: Literal["python", "javascript"]
    module: str
    span: Span
    names: tuple[tuple[str, Span], ...]


def imports_in(passage: Passage) -> Iterator[TextImport]:
    """A shell block counts as Python, for `python -c` and a here-document."""
    pattern = _PYTHON if passage.form == "block" else _LANGUAGES.get(passage.language)
    if pattern is None or ("import" not in passage.text and "require" not in passage.text):
        return
    for match in pattern.finditer(passage.text):
        group, (start, end) = "module" if match["module"] else "whole", match.span("names")
        if pattern is _JAVASCRIPT:
            start, end = passage.text.find("{", start, end), passage.text.rfind("}", start, end)
        names = tuple(
            (it["name"], passage.span_of(*it.span()))
            for it in (_NAME.finditer(passage.text, start, end) if start >= 0 else ())
            if it["name"]
        )
        language: Literal["python", "javascript"] = "python" if pattern is _PYTHON else "javascript"
        yield TextImport(language, match[group], passage.span_of(*match.span(group)), names)
