"""JSON as JavaScript reads it."""

import json
from typing import Any


def parse_json(text: str) -> Any:
    """As strict as JavaScript's `JSON.parse`. Raises `ValueError`."""

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
