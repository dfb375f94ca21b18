"""The action uses a method that the agent or `llmAgent` does not have in this runtime.

The runtimes' agents share few methods. Calling a missing one throws, and behind `?.` the call is skipped
without a word. A method that the code tests for, or replaces with another, is not reported. A Python skill
runs on the built-in engine alone, so there the methods which that engine lacks are reported too.

Use this runtime's method. Where main has an equivalent, an unsafe fix writes it, and keeps the result's
shape.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import partial

from cskill.analysis.context import Context
from cskill.base.text import closest
from cskill.contract.members import Table
from cskill.contract.runtime import ANY
from cskill.rules.helpers.edits import Offer, rewrite
from cskill.rules.rule import Finding, rule

_OBJECT_METHODS = ("toString", "valueOf", "hasOwnProperty", "constructor", "then")


@rule("unavailable-method", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for use in context.unguarded_uses("agent", "llm"):
        runtime = context.runtime_behind(use)
        if runtime is None or use.name.startswith("_") or use.name in _OBJECT_METHODS:
            continue
        table: Table = "agent" if use.owner == "agent" else "llm"
        usable = context.usable_members(table, runtime)
        is_of_some_version = use.name in ANY.member_names(table)
        # A host can hang its own data on the agent, so an unknown property proves nothing.
        if use.name in usable or not (use.called or is_of_some_version):
            continue
        owner = "`llmAgent`" if use.owner == "llm" else "The agent"
        if use.name in runtime.member_names(table):
            where = "the built-in engine, which alone can run this skill"
        else:
            where = f"the {runtime.name} runtime" if is_of_some_version else "any version of the runtime"
        replacement = runtime.profiles[0].replacements.get(use.name)
        advice, offer, title = "", Offer(), f"Replace `{use.name}`"
        fixes = context.language.fixes
        if use.owner == "agent" and not runtime.is_any:
            offer = rewrite(
                context, title, partial(fixes.upgrade_call, context.code, use, runtime.profiles[0])
            )
        if use.owner == "agent" and replacement and replacement.partition("(")[0] in usable:
            advice = f" Use `{replacement}`."
        elif not is_of_some_version and (meant := _misspelt(use.name, usable)):
            advice = f" Did you mean `{meant}`?"
            offer = rewrite(context, title, partial(fixes.rename_member, context.code, use, meant))
        yield offer.with_finding(
            Finding(f"{owner} has no `{use.name}` in {where}.{advice}", use.path, use.span)
        )


def _misspelt(name: str, members: set[str]) -> str | None:
    """A slip of the keyboard only. A name with other words, or a plural, does something else."""
    meant = closest(name, sorted(members))
    if meant is None or f"{name}s" == meant or f"{meant}s" == name:
        return None
    slips = [
        tag for tag in SequenceMatcher(None, name.lower(), meant.lower()).get_opcodes() if tag[0] != "equal"
    ]
    is_slip = sum(max(a_end - a, b_end - b) for _, a, a_end, b, b_end in slips) <= 2
    return meant if is_slip and name[0] == meant[0] else None
