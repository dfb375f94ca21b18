"""Signs of syntax that a later Python than the one which runs cskill may accept."""

from cskill.base.lazy_pattern import lazy_pattern

NEWER_STATEMENT = lazy_pattern(r"(?m)^\s*(type \w|lazy |(async )?def \w+\[|class \w+\[|except\*? [\w.]+,)")
NEWER_STRING = lazy_pattern(r"""(?i)(?<!\w)(r?[ft]|[ft]r)['"]""")
