"""Signs of syntax that a later Python than the one which runs cskill may accept."""

import re

NEWER_STATEMENT = re.compile(r"(?m)^\s*(type \w|lazy |(async )?def \w+\[|class \w+\[|except\*? [\w.]+,)")
NEWER_STRING = re.compile(r"""(?i)(?<!\w)(r?[ft]|[ft]r)['"]""")
