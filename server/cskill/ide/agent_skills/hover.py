"""An option's help, what a script accepts, and what each host reads in the front matter."""

from collections.abc import Iterator

from cskill import contract
from cskill.agent_skills.bounded_yaml import TooLarge
from cskill.agent_skills.front_matter import find_front_matter
from cskill.agent_skills.placement import place
from cskill.agent_skills.readings import Dropped, read_as
from cskill.agent_skills.scripts import signature_of
from cskill.agent_skills.signature import Parameter, Signature
from cskill.analysis.context import Context
from cskill.contract.coding_agents import CODING_AGENTS
from cskill.ide import markdown
from cskill.ide.agent_skills.subjects import CommandSubject, FileSubject, OptionSubject, SkillText
from cskill.ide.model import Cursor, Hover


def hover(context: Context, cursor: Cursor) -> Hover | None:
    text = SkillText(context)
    page = text.page(cursor.path)
    if page == text.skill.descriptor_path and (data := context.descriptor_bytes) is not None:
        lines = text.snapshot.lines(page)
        front = find_front_matter(lines)
        if front and front.first <= cursor.line < front.body_start:
            return Hover(markdown.paragraphs(*_readings(context, data)), lines.line_span(cursor.line))
    match text.subject_at(cursor) if page else None:
        case OptionSubject(span=span, parameter=parameter):
            return Hover(describe(parameter), span)
        case CommandSubject(span=span, signature=signature):
            return Hover(_summary(signature), span)
        case FileSubject(path, span) if accepted := signature_of(text.code, path):
            return Hover(_summary(accepted), span)
    return None


def describe(parameter: Parameter) -> str:
    return markdown.block("\n".join(filter(None, (_signature(parameter), parameter.help))))


def _signature(parameter: Parameter) -> str:
    value = f"{{{','.join(parameter.choices)}}}" if parameter.choices else "VALUE" * bool(parameter.names)
    words = [", ".join(parameter.names) or parameter.label, value if parameter.most != 0 else ""]
    return " ".join(filter(None, [*words, "(required)" * parameter.is_required]))


def _summary(signature: Signature) -> str:
    rows = [(name, command.help) for name, command in signature.commands.items()]
    rows += [(_signature(parameter), parameter.help) for parameter in signature.parameters]
    lines = [signature.help, *(f"{name}  {said}".rstrip() for name, said in rows)]
    doubt = None if signature.is_known else "It may accept more: a part of its parser could not be followed."
    return markdown.paragraphs(markdown.block("\n".join(filter(None, lines))), doubt)


def _readings(context: Context, data: bytes) -> Iterator[str]:
    skill = context.skill
    hosts, overlooked = place(context.snapshot, skill)
    if not hosts:
        yield "No coding agent that cskill knows loads a skill from here."
    for host in hosts:
        title = f"**{CODING_AGENTS[host].title}**"
        try:
            reading = Dropped(overlooked[host]) if host in overlooked else read_as(host, data, skill.name)
        except TooLarge as error:
            yield f"The front matter was not read: it {error}."
            return
        if isinstance(reading, Dropped):
            yield f"{title} does not load this skill, because:\n{markdown.block(reading.reason)}"
        else:
            yield f"{title} calls it {markdown.code(reading.name)}:\n{markdown.block(reading.description)}"
    if context.is_for_library and context.runtime.reads(skill.descriptor_name):
        yield f"**{contract.LIBRARY}** calls it {markdown.code(context.descriptor.title or skill.name)}."
