"""Input Format offers JSON, and nothing that gets `promptText` can parse it.

A planner will send JSON, and the runtime passes it on as text. The prompt is followed through helpers and
modules. If it reaches a parser, a model, another skill or any code that cannot be followed, nothing is
reported.

Parse the prompt, or stop offering JSON.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule


@rule("unparsed-json", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    facts = context.loading.facts
    if not facts or facts.prompt.may_be_parsed or all(use.name != "promptText" for use in facts.uses):
        return
    if offer := context.input_format.json_offer:
        yield Finding(
            "Input Format offers JSON, but the code only ever treats `promptText` as text. "
            f"Parse it with `{context.language.json_parser}`.",
            span=context.descriptor_span(offer.offset, offer.offset + len(offer.text)),
        )
