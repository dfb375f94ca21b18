"""What a secret looks like, and what it is called."""

import re
from collections.abc import Iterator

from cskill.base.lazy_pattern import lazy_pattern

SHORTEST = 6

_SURE_NAME = (
    r"(?i:secret|passw(?:or)?d|passphrase|credentials?|authorization|token|(?<![a-z])(?:pass|pwd?)"
    r"|(?:api|access|private|secret|signing|encryption|master|auth)[_-]?key)|(?<![\w-])KEY"
)
_LIKELY_NAME = r"[_-](?i:key|auth|pat|salt|dsn)|(?<=[a-z])(?:Key|Auth|Pass|Pwd)|\b(?i:auth|cookie)"
"""`SORT_KEY` is no secret, so here the value must look like one too."""
_SURE = lazy_pattern(rf"(?:{_SURE_NAME})$")
_LIKELY = lazy_pattern(rf"{_SURE_NAME}|{_LIKELY_NAME}")
_HARMLESS = lazy_pattern(
    r"(?i:string|number|boolean|object|required|optional|undefined|default|disabled|enabled|example|include"
    r"|same-origin|password|postgres|secret|changeme|openai|anthropic)|[A-Z_]+_API_KEY|<[^<>]+>|.*(?:\$\{|\{\{).*|\{\w*\}"
    r"|\s+\+.*|[,)]+[;\s].*"
)
"""Types, well-known defaults, the names of variables, placeholders, and the code between two strings."""
_RANDOM_PART = lazy_pattern(r"(?<![A-Za-z\d])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]+")

_TOKENS = lazy_pattern(
    r"\b(?:(?:sk|pk|rk)[-_][\w-]{16,}|gh[opsur]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}"
    r"|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}|(?:hf_|npm_|gsk_|xai-|whsec_)[A-Za-z\d]{24,}"
    r"|(?<![.-])SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|(?<!-)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----"
    r"(?:[\s\S]{0,20000}?-----END [A-Z ]*PRIVATE KEY-----|(?:[\w+/=]{8,}|\s|\\+n)*)"
    r"|\b(?:Bearer|Basic)\s+(?![A-Z]?[a-z-]+(?![\w+/=-]))(?P<header>[\w.~+/=-]{12,})"
    r"""|://[^\s/:@'"]{0,99}:(?P<password>[^\s/'"]{3,200})@"""
    r"|hooks\.slack\.com/services/(?P<slack>[\w/]{20,})"
    r"|discord(?:app)?\.com/api/webhooks/(?P<discord>[\w/-]{20,})"
)
_AFTER_NAME = rf"""(?:(?P<sure>{_SURE_NAME})|{_LIKELY_NAME})\\?["']?[\])]?[ \t]*+"""
_QUOTED = r"""\s*+[bfr]?(?P<quote>\\?["'`])(?P<value>(?:(?!(?P=quote))[^\n]){6,2000})(?P=quote)"""
_OR = r"(?:\|\||\?\?|or\b)"
_ASSIGNED = lazy_pattern(
    rf"""{_AFTER_NAME}(?:(?::[ \t]*+\w+[ \t]*+(?==))?(?:[:=]|[=!]==?)\s*+"""
    rf"""(?:[\w.?()\[\]'"]{{1,99}}\s*+{_OR}\s*+){{0,4}}"""
    rf"|\s*+{_OR}|(?P<listed>,)){_QUOTED}"
)
"""As in `key = '…'`, `key: str = '…'`, `key = env.KEY || '…'` and `getenv("KEY", "…")`."""
_BARE = lazy_pattern(
    rf"{_AFTER_NAME}(?:=|:[ \t]*+|=[ \t]+(?=[\w-]{{16}}))"
    r"(?P<value>[\w.~+/=@#$%!*^-]{6,})(?P<called>[(\[])?"
)
"""As in a URL, a `.env` or YAML. In code that would be a name, so the value must look like a secret."""
_AFTER_OPTION = lazy_pattern(
    rf"""(?<!\S)--(?:[a-z]+-){{0,3}}(?:{_SURE_NAME}) +["']?([^\s"'<$][^\s"']{{5,}})"""
)
"""As in a command line."""


def found_by_form(text: str) -> Iterator[tuple[int, int]]:
    for match in _TOKENS.finditer(text):
        if not _HARMLESS.fullmatch(match[match.lastgroup or 0]):
            yield match.span(match.lastgroup or 0)
    for match in _ASSIGNED.finditer(text):
        is_sure = match["sure"] and not match["listed"]
        if not _HARMLESS.fullmatch(match["value"]) and (is_sure or is_mixed(match["value"])):
            yield match.span("value")
    for match in _BARE.finditer(text):
        if not match["called"] and is_mixed(match["value"]):
            yield match.span("value")
    yield from (match.span(1) for match in _AFTER_OPTION.finditer(text) if is_mixed(match[1]))


def is_named_secret(name: str, value: str) -> bool:
    if len(value) < SHORTEST or _HARMLESS.fullmatch(value):
        return False
    return bool(_SURE.search(name) or (_LIKELY.search(name) and is_mixed(value)))


def random_parts(value: str, shortest: int) -> list[str]:
    """The runs of letters mixed with digits."""
    return [part for part in _RANDOM_PART.findall(value) if len(part) >= shortest]


def is_mixed(value: str) -> bool:
    """Whether it is unlike a word, a name or a number."""
    has_both = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return bool(has_both or len(re.findall(r"[a-z][A-Z]", value)) > 3) and " " not in value
