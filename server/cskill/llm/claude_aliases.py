"""Claude Code takes short names in `ANTHROPIC_MODEL`, and resolves them itself. No API knows them."""

import re
from collections.abc import Mapping

from cskill.base.lazy_pattern import lazy_pattern
from cskill.settings.user import Setting

_FAMILIES = {
    "opus": "claude-opus-5-6",
    "sonnet": "claude-sonnet-5-6",
    "haiku": "claude-haiku-5-5",
    "fable": "claude-fable-5-2",
}
_CHOICES = {"default": "sonnet", "opusplan": "sonnet", "best": "opus"}
"""Claude Code decides these by the account and the mode. Every key can use the families named here."""
_LONG_CONTEXT = lazy_pattern(r"\s*\[1m\]$", re.IGNORECASE)


def without_alias(name: Setting, environment: Mapping[str, str]) -> Setting:
    value, origin = name
    alias = _LONG_CONTEXT.sub("", value).lower()
    if (family := _CHOICES.get(alias, alias)) in _FAMILIES:
        variable = f"ANTHROPIC_DEFAULT_{family.upper()}_MODEL"
        pinned = environment.get(variable, "").strip()
        value, origin = (
            pinned or _FAMILIES[family],
            variable if pinned else f"the alias `{alias}` in {origin}",
        )
    return Setting(_LONG_CONTEXT.sub("", value), origin)
