"""Two specs generate the same file.

`a.mjs.md`, `a.mjs.mds` and `src/a.mjs.md` all give `src/a.mjs`. The library's generator writes one over the
other.

Merge them.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule


@rule("duplicate-spec-target", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    first: dict[str, str] = {}
    for spec in context.specs:
        earlier = first.setdefault(spec.target, spec.name)
        if earlier != spec.name and spec.makes_code:
            yield Finding(
                f"`specs/{earlier}` also generates `{spec.target}`, and one overwrites the other.", spec.path
            )
