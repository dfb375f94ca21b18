"""Registration as the library does it: which skills a `skills` folder gives, and which name means which."""

from cskill import contract
from cskill.base import paths
from cskill.contract.runtime import Runtime
from cskill.files.snapshot import Snapshot
from cskill.skills.descriptor import read_descriptor
from cskill.skills.kind import kinds
from cskill.skills.model import Skill
from cskill.skills.trees import subfolders


class Registry:
    """The last skill to take a name has it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.by_name: dict[str, Skill] = {}
        """By each normalised name."""

    def register(self, snapshot: Snapshot, skill: Skill) -> None:
        self.by_name |= dict.fromkeys(names_of(snapshot, skill, self._runtime), skill)

    def named(self, name: str) -> Skill | None:
        return self.by_name.get(contract.normalise_name(name))


def names_of(snapshot: Snapshot, skill: Skill, runtime: Runtime) -> set[str]:
    """The normalised names that a skill answers to in any profile of the runtime."""
    needs_title = runtime.first_with(lambda profile: profile.answers_to_title)
    title = read_descriptor(snapshot, skill).title if needs_title else None
    long_names = (it.long_name(skill.name, title, skill.traits.record_type) for it in runtime.profiles)
    return {contract.normalise_name(skill.name), contract.normalise_name(title or ""), *long_names} - {""}


def registered_in(
    snapshot: Snapshot, root: str, runtime: Runtime, *, one_a_folder: bool = False
) -> list[Skill]:
    """In the runtime's order. It stops descending at a descriptor, and follows no link.

    `one_a_folder` stops asking at a folder's first descriptor, which saves time among thousands of skills.
    """
    skills = []
    pending = subfolders(snapshot, root)[::-1]
    while pending:
        folder = pending.pop()
        found = registered_at(snapshot, folder, runtime, only_first=one_a_folder)
        skills += found
        if not found:
            pending += subfolders(snapshot, folder)[::-1]
    return skills


def registered_at(
    snapshot: Snapshot, folder: str, runtime: Runtime, *, only_first: bool = False
) -> list[Skill]:
    found = []
    for kind in kinds().values():
        if runtime.reads(kind.descriptor) and snapshot.is_file(paths.join(folder, kind.descriptor)):
            found.append(Skill(folder, kind.name, kind.descriptor))
            if only_first:
                break
    return found
