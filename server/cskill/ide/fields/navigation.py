"""Between a field's description and its uses."""

from cskill.check.live import LiveCheck
from cskill.ide.fields.callers import calls_of
from cskill.ide.fields.places import in_descriptor, in_examples, reads_of
from cskill.ide.fields.subjects import Subject
from cskill.ide.model import Place


def definitions(subjects: list[Subject]) -> list[Place]:
    """From the descriptor, the code that reads the field. From anywhere else, its description."""
    places: list[Place] = []
    for subject in subjects:
        is_described = subject.side == "descriptor"
        places += _reads(subject) if is_described else in_descriptor(subject.context, subject.field)[:1]
    return list(dict.fromkeys(places))


def references(live: LiveCheck, subjects: list[Subject], *, with_declaration: bool) -> list[Place]:
    places: list[Place] = []
    for subject in subjects:
        context, field = subject.context, subject.field
        places += in_descriptor(context, field)[0 if with_declaration else 1 :]
        places += _reads(subject) + in_examples(live, context, field)
        for call in calls_of(live, context):
            places += (Place(call.mention.path, span) for span in call.spans_of(field.keys))
    return list(dict.fromkeys(places))


def _reads(subject: Subject) -> list[Place]:
    return [Place(use.path, use.span) for use in reads_of(subject.context, subject.field.keys)]
