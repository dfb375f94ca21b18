"""The protocol's two streams, kept private, and the framing of messages on them."""

import os
import sys
from collections.abc import Iterator
from typing import BinaryIO

from cskill.base.lazy_pattern import lazy_pattern

# Anywhere in a line, so that reading recovers after stray bytes or a length that was too short.
_LENGTH = lazy_pattern(rb"(?i)content-length:[ \t]*(\d{1,9})\s*$")


def claim_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Afterwards a stray print goes to standard error, and no child process can reach either stream."""
    sys.stdout.flush()
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return reader, writer


def read_messages(stream: BinaryIO) -> Iterator[bytes]:
    """Each message's body, until the input ends."""
    length = None
    while line := stream.readline():
        if match := _LENGTH.search(line):
            length = int(match[1])
        elif length is not None and not line.strip():
            body = stream.read(length)
            if len(body) < length:
                return
            yield body
            length = None
