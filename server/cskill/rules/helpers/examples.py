"""The examples that are checked with a skill."""

import os
from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.skills.examples import Examples, read_examples
from cskill.skills.model import skills_root, whole_agent


def examples_about(context: Context) -> Iterator[Examples]:
    """Its own, and those of the whole agent. A fault that many skills share is shown once."""
    snapshot, root = context.snapshot, skills_root(context.skill.folder)
    yield read_examples(snapshot, context.skill)
    if root and snapshot.is_file(paths.join(root, contract.EXAMPLES)):
        yield read_examples(snapshot, whole_agent(os.path.dirname(root)))
