"""Starts the Python process of one skill, in whichever environment the skill uses.

It is a script because `multiprocessing` runs the main script again in each process that it spawns. That is
how those processes come to find the skill's package, and to be confined.
"""

import json
import os
import sys

_SETTINGS = json.loads(os.environ["CSKILL_PYTHON_SKILL"])

# The skill's environment may lack cskill, and must not get the packages that lie beside it.
sys.path.insert(0, _SETTINGS["cskill"])
import cskill  # noqa: E402, F401

del sys.path[0]

from cskill.execution.python_child.confinement import confine  # noqa: E402
from cskill.execution.python_child.importer import Importer  # noqa: E402

if __name__ == "__main__":
    from cskill.execution.python_child.channel import ChildChannel
    from cskill.execution.python_child.main import main

    _CHANNEL = ChildChannel()  # On Windows it is a connection, which would be refused later.
    confine()
    main(_CHANNEL, Importer(_SETTINGS["package"]))
else:
    confine()
    Importer(_SETTINGS["package"])
