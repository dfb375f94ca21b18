"""A skill's name where another skill writes it, and where the skill itself declares it."""

import os
from collections.abc import Iterable, Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.paths import is_in_package
from cskill.base.text import Span
from cskill.check.live import LiveCheck
from cskill.contract import CODE_SUFFIXES
from cskill.files.snapshot import Snapshot
from cskill.ide import markdown
from cskill.ide.model import Completion, Cursor, Hover, Place
from cskill.ide.written_names import names_in_examples, names_in_instructions
from cskill.languages.known import LANGUAGES, language_of
from cskill.languages.loading import Mention
from cskill.skills.descriptor import read_descriptor
from cskill.skills.model import Skill, agents_of, start_folder
from cskill.skills.trees import files_below

SKILL_NAME = r"[\w-]*"
_NAMING = lazy_pattern(
    r"""(?:\.(?:getSkillRecord|findSkillFile|get_skill_record|find_skill_file)(?:\?\.)?\("""
    r"""|\bskillName['"]?\s*:)\s*(['"`][\w -]+['"`])"""
    r"""|\.(?:en|dis)ableSkills(?:\?\.)?\(\s*\[([^\[\]()]*)\]"""
)
_QUOTED_NAME = lazy_pattern(r"""(['"`])([\w -]+)\1""")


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


def mention_at(context: Context, cursor: Cursor) -> tuple[Mention, list[Skill]] | None:
    """The name under the cursor, in a file of this skill, and the skills that it means."""
    real = context.snapshot.real
    is_examples = os.path.basename(cursor.path).lower() == contract.EXAMPLES
    for mention in names_in_examples(context) if is_examples else _mentions(context):
        if mention.span.holds(cursor.line, cursor.column) and real(mention.path) == real(cursor.path):
            return mention, skills_meant(context, mention.name)
    return None


def mentions_of(live: LiveCheck, target: Skill) -> list[Mention]:
    real = live.snapshot.real
    found = {}
    for context in contexts_around(live, target):
        for mention in (*_kept_mentions(live, context.skill), *names_in_examples(context)):
            if real(target.folder) in (real(skill.folder) for skill in skills_meant(context, mention.name)):
                found[real(mention.path), mention.span] = mention
    return [found[place] for place in sorted(found)]


def contexts_around(live: LiveCheck, skill: Skill) -> Iterator[Context]:
    """The workspace's skills, those of this skill's project that lie outside it, and their whole agents."""
    skills = [*live.skills, *live.checker.context(skill).other_skills.skills]
    agents = agents_of(it for it in skills if not it.traits.is_skill_md)
    return map(live.context, dict.fromkeys([*skills, *agents]))


def authors_files(context: Context, more: Iterable[str] = ()) -> list[str]:
    """The code in a skill's folder and `more`, and all that it may ever load but for installed packages."""
    snapshot, skill = context.snapshot, context.skill
    own = (
        () if skill.is_agent else (*context.loaded_files, *files_below(snapshot, snapshot.real(skill.folder)))
    )
    starts = [path for path in (*own, *more) if path.endswith(CODE_SUFFIXES) and not is_in_package(path)]
    found: list[str] = []
    for language in LANGUAGES.values():
        files = [path for path in starts if language_of(path) is language]
        found += language.loader.possibly_loaded(context.code, files)
    return list(dict.fromkeys(found))


def _kept_mentions(live: LiveCheck, skill: Skill) -> list[Mention]:
    def find() -> list[Mention]:
        # The context is made in here, so that the memo rests on the result that the context takes over.
        return list(_mentions(live.context(skill)))

    return live.snapshot.memo(("all mentions", skill), find, is_lasting=True)


def _mentions(context: Context) -> Iterator[Mention]:
    """More than the rules judge: also those in shared or late code, and look-ups that may rightly fail."""
    if context.skill.traits.is_skill_md:
        return
    yield from (*context.mentions, *names_in_instructions(context))
    snapshot = context.snapshot
    for path in authors_files(context):
        if not isinstance(data := snapshot.read(path), bytes) or b"kill" not in data:
            continue
        yield from language_of(path).loader.mentions(context.code, path)
        lines = snapshot.lines(path)
        for naming in _NAMING.finditer(lines.text):
            for match in _QUOTED_NAME.finditer(lines.text, *naming.span(naming.lastindex or 0)):
                yield Mention(match[2], path, lines.span(*match.span(2)), "call")


def skills_meant(context: Context, name: str) -> list[Skill]:
    """In a monorepo, each application's names mean its own skills."""

    def nearness(skill: Skill) -> int:
        return len(os.path.commonpath([skill.folder, context.skill.folder]))

    named = context.other_skills.named(name)
    return [skill for skill in named if nearness(skill) == nearness(named[0])]


def complete_names(context: Context, span: Span) -> list[Completion]:
    """The names that this skill can call: each folder's, which every runtime answers to."""
    others = [other for other in context.other_skills.skills if other.folder != context.skill.folder]
    names = {other.name: Completion(other.name, "skill", span, other.kind) for other in others}
    for other in others[:200]:  # Past that, the descriptions would make the answer slow to send.
        names[other.name] = names[other.name]._replace(documentation=_description(context.snapshot, other))
    for name in context.settings.host_skills:
        names.setdefault(name, Completion(name, "skill", span, "from the host"))
    # Where the built-in skills do not win, they are off by default.
    if profile := context.runtime.first_with(lambda profile: profile.built_ins_win):
        for name in profile.built_in_skills:
            names.setdefault(name, Completion(name, "skill", span, "built in"))
    return list(names.values())


def hover_name(context: Context, cursor: Cursor) -> Hover | None:
    found = mention_at(context, cursor)
    if found is None or not found[1]:
        return None
    parts = []
    for named in found[1]:
        folder = paths.relative(named.folder, start_folder(named.folder))
        parts += [f"{markdown.code(named.name)}: {named.kind} in {markdown.code(folder)}"]
        parts += [_description(context.snapshot, named)]
    return Hover(markdown.paragraphs(*parts), found[0].span)


def _description(snapshot: Snapshot, skill: Skill) -> str:
    descriptor = read_descriptor(snapshot, skill)
    text = descriptor.sections.get("description") or next(iter(descriptor.sections.values()), "")
    takes = descriptor.sections.get(contract.INPUT_FORMAT, text)
    input_format = f"Input Format:\n{markdown.block(takes)}" if takes != text else None
    return markdown.paragraphs(text and markdown.block(text), input_format)
