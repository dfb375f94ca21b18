"""Reads the line counts that each Python and each Node of a command left in a folder as it ended."""

import glob
import json
from collections.abc import Iterator
from urllib.parse import urlsplit
from urllib.request import url2pathname

from cskill.base import paths
from cskill.execution.outcome import Executed


def executed_in(folder: str) -> Iterator[Executed]:
    for name in glob.glob("*.json", root_dir=folder):
        try:
            with open(paths.join(folder, name), "rb") as file:
                counts = json.load(file)
        except (OSError, ValueError):
            continue  # Its process was killed as it wrote.
        yield from (Executed(**it) for it in counts.get("files", ()))
        for script in counts.get("result", ()):
            if script["url"].startswith("file:") and "/node_modules/" not in script["url"]:
                blocks = (block for function in script["functions"] for block in function["ranges"])
                ranges = [(it["startOffset"], it["endOffset"], it["count"]) for it in blocks]
                yield Executed(url2pathname(urlsplit(script["url"]).path), ranges=ranges)
