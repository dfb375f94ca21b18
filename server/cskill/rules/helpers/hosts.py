"""Words for what coding agents do."""


def doing(titles: list[str], verb: str) -> str:
    *others, last = titles
    return f"{', '.join(others)} and {last} {verb}" if others else f"{last} {verb}s"
