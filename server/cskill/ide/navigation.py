"""Go to Definition and Find References."""

from cskill.analysis.context import Context
from cskill.check.live import LiveCheck
from cskill.ide import members, python_names, skill_names, spec_links
from cskill.ide.fields import navigation as fields
from cskill.ide.fields.subjects import subjects_at
from cskill.ide.hover_and_completion import SkillFile, skill_file, skill_md_context
from cskill.ide.model import Cursor, Place
from cskill.skills.model import Skill
from cskill.skills.specs import Spec


def definitions(live: LiveCheck, cursor: Cursor) -> list[Place]:
    if skill_md := skill_md_context(live, cursor.path):
        from cskill.ide.agent_skills import navigation

        return navigation.definitions(skill_md, cursor)
    if subjects := subjects_at(live, cursor):
        return fields.definitions(subjects)
    snapshot, file = live.snapshot, skill_file(live, cursor.path)
    if file and (named := skill_names.mention_at(file.context, cursor)):
        return [skill_names.declaration(snapshot, skill) for skill in named[1]]
    match file:
        case SkillFile(context, Spec() as spec):
            place = spec_links.definition_in_spec(snapshot, context.skill, spec, cursor)
            return [place] if place else []
        case SkillFile(context, "descriptor") if context.entry:
            title = skill_names.title_span(snapshot, context.skill)
            action = context.loading.action_place or (context.entry_path,)
            return [Place(*action)] if title and title.line == cursor.line else []
        case SkillFile(context, "code"):
            return _definitions_in_code(context, cursor)
    return []


def references(live: LiveCheck, cursor: Cursor, *, with_declaration: bool) -> list[Place]:
    if skill_md := skill_md_context(live, cursor.path):
        from cskill.ide.agent_skills import navigation

        if found := navigation.references(skill_md, cursor, with_declaration=with_declaration):
            return found
    if subjects := subjects_at(live, cursor):
        return fields.references(live, subjects, with_declaration=with_declaration)
    skill = skill_at(live, cursor)
    if skill is None:
        return []
    places = [Place(mention.path, mention.span) for mention in skill_names.mentions_of(live, skill)]
    return [skill_names.declaration(live.snapshot, skill), *places] if with_declaration else places


def skill_at(live: LiveCheck, cursor: Cursor) -> Skill | None:
    """The skill that is named at the cursor, or else whose descriptor this is."""
    file = skill_file(live, cursor.path)
    if file is None:
        return None
    if named := skill_names.mention_at(file.context, cursor):
        return next(iter(named[1]), None)
    return file.context.skill if file.role == "descriptor" else None


def _definitions_in_code(context: Context, cursor: Cursor) -> list[Place]:
    typing = members.typing_at(context, cursor)
    found = python_names.definitions_in_python(cursor, typing) if typing else []
    elsewhere = [p for p in found if p.path != cursor.path or not p.span.holds(cursor.line, cursor.column)]
    spec = spec_links.spec_of_code(context.snapshot, context.skill, cursor.path)
    in_spec = spec and spec_links.definition_in_code(context.snapshot, spec, cursor)
    return elsewhere or ([in_spec] if in_spec else found)
