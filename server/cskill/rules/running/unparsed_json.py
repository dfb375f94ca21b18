"""Input Format offers JSON, and nothing that gets `promptText` can parse it.

A planner will send JSON, and the runtime passes it on as text. The prompt is followed through helpers and
modules. If it reaches a parser, a model, another skill or any code that cannot be followed, nothing is
reported.

Parse the prompt, or stop offering JSON.
"""

import re
from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule

_OFFER = re.compile(
    r"(?i)```json"
    r"|\b(?:or|as|in|accepts?|takes?|expects?|send|pass|contains?|is|be|either)(?: an?| valid)* `?JSON\b"
    r"|(?<![\w.-])JSON[ -](?:object|string|payload|array|encoded|with|format|input)|^[\s*-]*JSON\b"
)
_NOT_OF_THE_PROMPT = re.compile(
    r"(?i)\b(no|not|never|without|returns?|outputs?|files?|responses?|results?)\b"
)


@rule("unparsed-json", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    facts = context.loading.facts
    if not facts or facts.may_parse_prompt or all(use.name != "promptText" for use in facts.uses):
        return
    for line in context.descriptor.lines_of(contract.INPUT_FORMAT):
        if (offer := _OFFER.search(line.text)) and not _NOT_OF_THE_PROMPT.search(line.text):
            yield Finding(
                "Input Format offers JSON, but the code only ever treats `promptText` as text. "
                f"Parse it with `{context.language.json_parser}`.",
                span=context.descriptor_span(line.offset + offer.start(), line.offset + offer.end()),
            )
            return
