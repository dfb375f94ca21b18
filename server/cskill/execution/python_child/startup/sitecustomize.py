"""Confines each Python that a skill starts, and which finds this file through `PYTHONPATH`."""

import importlib
import os
import sys


def _confine() -> None:
    sys.path.insert(0, os.path.normpath(os.path.join(__file__, *[os.pardir] * 5)))
    importlib.import_module("cskill")
    del sys.path[0]
    importlib.import_module("cskill.execution.python_child.confinement").confine()
    importlib.import_module("cskill.execution.python_child.script").prepare()


def _make_way() -> None:
    """For the file of this name that Python would have loaded."""
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError:
        sys.modules[__name__] = this


# The child itself has a channel to open first, and an older Python cannot load cskill.
if "CSKILL_CHANNEL" not in os.environ and "CSKILL_CONFINEMENT" in os.environ and sys.hexversion >= 0x030B0000:
    _confine()
_make_way()
