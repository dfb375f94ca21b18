"""A runtime is the set of profiles that a skill may meet: one if the library is known, and else all."""

from collections.abc import Callable
from typing import NamedTuple

from cskill import contract
from cskill.base.packages import values_in
from cskill.contract.members import COMMON, FORMER_PATHS, Member, Table
from cskill.contract.profile import Profile

Trait = Callable[[Profile], object]


class Runtime(NamedTuple):
    name: str
    profiles: tuple[Profile, ...]
    doubt: str | None = None
    """Why the installed library may not keep the contract that its profiles describe."""
    guesses_discovery: bool = False
    """The installed library's files do not show which folder it searches, or for which descriptors."""
    searched_for: tuple[str, ...] = ()
    """The descriptors that those files spell out. Old commits spell some in another letter case."""

    def __hash__(self) -> int:
        return hash(self.name)  # Profiles hold dictionaries, and runtimes are parts of memo keys.

    @property
    def is_any(self) -> bool:
        return self.name == ANY.name

    @property
    def entries(self) -> tuple[str, ...]:
        """The first of these that is a regular file is the entry."""
        known = dict.fromkeys(entry for profile in self.profiles for entry in profile.entries)
        return (*known, contract.PYTHON_ENTRY)

    def certainly(self, trait: Trait) -> bool:
        return all(map(trait, self.profiles))

    def first_with(self, trait: Trait) -> Profile | None:
        return next(filter(trait, self.profiles), None)

    def reads(self, descriptor: str) -> bool:
        """Whether any of its profiles does."""
        return any(descriptor not in profile.ignored_descriptors for profile in self.profiles)

    def may_export(self, specifier: str) -> bool:
        """False for a path in the library that none of its profiles exports."""
        package, _, path = specifier.partition("/")
        patterns = [pattern for profile in self.profiles for pattern in profile.exported_paths]
        patterns += FORMER_PATHS if self.is_any else ()
        is_listed = any(path == it or (it.endswith("*") and path.startswith(it[:-1])) for it in patterns)
        return is_listed or not path or package not in contract.LIBRARY_NAMES

    def members(self, table: Table) -> list[Member]:
        """The documented members that any of its profiles has."""
        owners: dict[Member, tuple[str, ...]] = {}
        for profile in self.profiles:
            for member in profile.members.get(table, COMMON[table]):
                owners[member] = (*owners.get(member, ()), profile.name)
        return [member._replace(profiles=names) for member, names in owners.items()]

    def member_names(self, table: Table) -> set[str]:
        """The rare ones too."""
        documented = {
            member.name for profile in self.profiles for member in profile.members.get(table, COMMON[table])
        }
        return documented.union(*(profile.rare_members.get(table, "").split() for profile in self.profiles))

    def lacks(self, table: Table) -> set[str]:
        """The members that only other versions have."""
        return ANY.member_names(table) - self.member_names(table)


def runtime_of(profile: Profile, doubt: str | None = None) -> Runtime:
    return Runtime(profile.name, (profile,), doubt)


ANY = Runtime("any", tuple(sorted(values_in("cskill.contract.profiles", "PROFILE"), key=lambda it: it.rank)))
BY_NAME = {**{profile.name: runtime_of(profile) for profile in ANY.profiles}, ANY.name: ANY}
AGENT_FIELDS = tuple(profile.agent_field for profile in ANY.profiles if profile.agent_field)
