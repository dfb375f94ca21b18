"""What a kind of skill has to say about itself."""

from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

from cskill import contract
from cskill.base.packages import values_in

FOR_PLANNING = "The runtime does nothing with it, but the planning model sees the whole file."


class Section(NamedTuple):
    heading: str
    keys: tuple[str, ...]
    """Of several, the runtime reads the first that has any text."""
    meaning: str
    lists_skills: bool = False
    """Each of its lines names a skill that this one may call."""
    must_be_whole: bool = False
    """The runtime uses this section alone, so text under a subheading of it is lost."""


DESCRIPTION = Section("Description", ("description",), "Tells the planning model when to use the skill.")


class Kind(NamedTuple):
    name: str
    descriptor: str
    record_type: str
    """The `type` of its record in the library, and the suffix of its long name."""
    rank: int = 100
    """Where a folder has several descriptors, the lowest rank stands for the folder."""
    has_template: bool = False
    """`cskill new` can make one."""

    # Its descriptor.
    sections: tuple[Section, ...] = ()
    other_keys: tuple[str, ...] = ()
    """Further sections that the runtime reads, and that are not worth suggesting."""
    other_sections: str | None = None
    """What becomes of a section that the runtime does not know."""
    is_split_at_headings: bool = True
    """It is read by the parser in `descriptor.py`."""
    is_skill_md: bool = False
    """Coding agents load it too, and run the commands in its text. So cskill runs a command, not a prompt."""
    title_of: Callable[[str], str | None] | None = None
    """The name that the library takes from the descriptor's text, where that is not its first heading."""
    missing_parts: Callable[[str], list[str]] | None = None
    """What the descriptor's text lacks, so that preparing the skill throws."""

    # The files that it loads.
    has_code: bool = False
    """It loads an entry, which specs can generate, and its descriptor needs an Input Format."""
    side_modules: Callable[[str], tuple[str, ...]] = lambda folder_name: ()
    """The modules beside the descriptor that some versions of the library load."""
    claims_former: Callable[[str, Collection[str]], bool] = lambda folder_name, files: False
    """Whether a folder with a former descriptor holds a skill of this kind. The first claim wins."""

    # How it runs.
    can_run: bool = False
    """cskill can run and test it. Unless it has code or takes commands, that needs the library."""
    plans: bool = False
    """A model chooses the skills that it runs."""

    @property
    def may_load_code(self) -> bool:
        return self.has_code or bool(self.side_modules(""))

    @property
    def skill_lists(self) -> list[Section]:
        return [section for section in self.sections if section.lists_skills]


WHOLE_AGENT = Kind("agent", contract.EXAMPLES, "agent", is_split_at_headings=False, can_run=True, plans=True)
"""A `skills` folder, taken as one thing to run and test. It is never discovered or registered."""


@cache
def kinds() -> dict[str, Kind]:
    """By name, in the order of rank."""
    found: list[Kind] = values_in("cskill.skills.kinds", "KIND")
    return {kind.name: kind for kind in sorted(found, key=lambda kind: kind.rank)}
