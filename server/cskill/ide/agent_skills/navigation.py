"""From a command to its script, from an option to its declaration, and back."""

from cskill.analysis.context import Context
from cskill.base.text import FILE_START
from cskill.ide.agent_skills.subjects import CommandSubject, FileSubject, OptionSubject, SkillText, Subject
from cskill.ide.model import Cursor, Place


def definitions(context: Context, cursor: Cursor) -> list[Place]:
    text = SkillText(context)
    subject = text.subject_at(cursor) if text.page(cursor.path) else None
    return _declaration(text, subject) if subject else []


def references(context: Context, cursor: Cursor, *, with_declaration: bool) -> list[Place]:
    text = SkillText(context)
    subject = text.subject_at(cursor)
    # The first line stands for the file. Further down, a script's own language server answers.
    if subject is None and cursor.line == 0:
        subject = FileSubject(text.snapshot.real(cursor.path), FILE_START)
    match subject:
        case FileSubject(path):
            places = [Place(it.page, it.span) for it in text.references_to(path)]
        case OptionSubject(parameter=parameter):
            places = [place for place, _ in text.uses_of(parameter)]
        case _:
            return []
    return [*_declaration(text, subject), *places] if with_declaration and places else places


def _declaration(text: SkillText, subject: Subject) -> list[Place]:
    match subject:
        case FileSubject(path):
            return [Place(path)] if text.snapshot.is_file(path) else []
        case OptionSubject(script, _, name, parameter):
            return [Place(script, parameter.names[name] or parameter.span)]
        case CommandSubject(script, _, signature):
            return [Place(script, signature.span)]
