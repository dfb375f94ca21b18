"""The rule reference, `docs/rules.md`."""

from cskill.rules.registry import GROUPS

_INTRODUCTION = """\
# Rules

<!-- Generated from the rules by `make docs`. -->

An **error** means that the runtime fails on the skill as it stands. Anything less certain is a **warning**,
**info** or **hint**. [Checking](checking.md) shows how to fix, silence or re-grade a diagnostic.
"""


def reference() -> str:
    parts = [_INTRODUCTION]
    for title, rules in GROUPS.items():
        rows = "".join(
            f"| [{rule.name}](#{rule.name}) | {rule.severity} | {rule.summary} |\n" for rule in rules
        )
        parts.append(f"## {title}\n\n| Rule | Severity | Reports that |\n|---|---|---|\n{rows}")
        parts += (f"### {rule.name}\n\n{rule.documentation}\n" for rule in rules)
    return "\n".join(parts)
