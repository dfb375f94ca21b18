"""The prompts in an `examples.toml`, each with the skill that gets it."""

from collections.abc import Iterator

from cskill.check.live import LiveCheck
from cskill.ide.fields.prompts import Prompt, prompt_in_string
from cskill.ide.half_typed_toml import TURN_TABLES, toml_strings
from cskill.ide.model import Cursor
from cskill.ide.skill_names import skills_meant
from cskill.skills.model import Skill

_TO_OTHERS = tuple((*turn, key) for turn in TURN_TABLES for key in ("calls", "replies"))


def prompts_in_examples(live: LiveCheck, owner: Skill, path: str) -> Iterator[tuple[Skill, Prompt]]:
    if owner.traits.is_skill_md:
        return
    lines, context = live.snapshot.lines(path), live.checker.context(owner)
    strings = [it for it in toml_strings(lines.text) if it.place.table in (*TURN_TABLES, *_TO_OTHERS)]
    names = {
        place.table_start: lines.text[start:end]
        for place, start, end, _ in strings
        if place.keys in (("skill",), ("call",))
    }
    for place, start, end, quote in strings:
        if place.keys == ("prompt",):
            name = names.get(place.table_start)
            skills = skills_meant(context, name) if name else [owner] if place.table in TURN_TABLES else []
            for skill in skills[:1]:
                yield skill, prompt_in_string(lines, start, end, quote, has_escapes=quote[0] == '"')


def prompt_at(live: LiveCheck, owner: Skill, cursor: Cursor) -> tuple[Skill, Prompt, int] | None:
    """With the cursor's offset in the file."""
    offset = live.snapshot.lines(cursor.path).offset(cursor.line, cursor.column)
    for skill, prompt in prompts_in_examples(live, owner, cursor.path):
        if prompt.index_at(offset) is not None:
            return skill, prompt, offset
    return None
