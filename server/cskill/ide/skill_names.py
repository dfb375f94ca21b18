"""A skill's name where another skill writes it, and where the skill itself declares it."""

from cskill import paths
from cskill.check.live import LiveCheck
from cskill.ide import markdown
from cskill.ide.model import Completion, Cursor, Hover, Place
from cskill.skill import contract
from cskill.skill.loading import Mention
from cskill.skill.model import Skill, read_descriptor, start_folder
from cskill.text import Span
from cskill.workspace.snapshot import Snapshot


def title_span(snapshot: Snapshot, skill: Skill) -> Span | None:
    headings = read_descriptor(snapshot, skill).headings
    title = next((heading for heading in headings if heading.level == 1), None)
    if title is None or not title.text:
        return None
    start = title.line.offset + title.line.text.rindex(title.text)
    return snapshot.lines(skill.descriptor_path).span(start, start + len(title.text))


def declaration(snapshot: Snapshot, skill: Skill) -> Place:
    span = title_span(snapshot, skill)
    return Place(skill.descriptor_path, span) if span else Place(skill.descriptor_path)


def mention_at(live: LiveCheck, skill: Skill, cursor: Cursor) -> tuple[Mention, list[Skill]] | None:
    """The name under the cursor, in a file of `skill`, and the skills that answer to it."""
    context, real = live.checker.context(skill), live.snapshot.real
    for mention in context.mentions:
        if mention.span.holds(cursor.line, cursor.column) and real(mention.path) == real(cursor.path):
            return mention, context.catalogue.named(mention.name)
    return None


def mentions_of(live: LiveCheck, target: Skill) -> list[Mention]:
    real = live.snapshot.real
    found = {}
    for context in map(live.checker.context, live.skills):
        for mention in context.mentions:
            if real(target.folder) in (real(named.folder) for named in context.catalogue.named(mention.name)):
                found[real(mention.path), mention.span] = mention
    return [found[place] for place in sorted(found)]


def complete_names(live: LiveCheck, skill: Skill, span: Span) -> list[Completion]:
    """The names that `skill` can call: each folder's, which both generations answer to."""
    context = live.checker.context(skill)
    others = [other for other in context.catalogue.skills if other.folder != skill.folder]
    names = {other.name: Completion(other.name, "skill", span, other.kind) for other in others}
    for other in others[:200]:  # Past that, the descriptions would make the answer slow to send.
        names[other.name] = names[other.name]._replace(documentation=_description(live.snapshot, other))
    for name in context.settings.host_skills:
        names.setdefault(name, Completion(name, "skill", span, "from the host"))
    if context.runtime != "main":  # There they are off by default.
        for name in contract.BUILT_IN_SKILLS:
            names.setdefault(name, Completion(name, "skill", span, "built in"))
    return list(names.values())


def hover_name(live: LiveCheck, skill: Skill, cursor: Cursor) -> Hover | None:
    found = mention_at(live, skill, cursor)
    if found is None or not found[1]:
        return None
    parts = []
    for named in found[1]:
        folder = paths.relative(named.folder, start_folder(named.folder))
        parts += [f"{markdown.code(named.name)}: {named.kind} in {markdown.code(folder)}"]
        parts += [_description(live.snapshot, named)]
    return Hover(markdown.paragraphs(*parts), found[0].span)


def _description(snapshot: Snapshot, skill: Skill) -> str:
    descriptor = read_descriptor(snapshot, skill)
    text = descriptor.sections.get("description") or next(iter(descriptor.sections.values()), "")
    takes = descriptor.sections.get(contract.INPUT_FORMAT)
    return markdown.paragraphs(
        text and markdown.block(text),
        (takes and takes != text and f"Input Format:\n{markdown.block(takes)}") or None,
    )
