"""The one failure that every front reports as a plain message."""


class UsageError(Exception):
    """The job cannot be done as asked: bad arguments or settings, or no such path or skill."""
