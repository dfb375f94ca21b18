"""Chooses skills from the folder in which the command was started."""

import os

from cskill.cli.wording import WORDING
from cskill.files.snapshot import Snapshot
from cskill.operations.select import Selector


def selector_here() -> Selector:
    return Selector(Snapshot(), os.getcwd(), WORDING)
