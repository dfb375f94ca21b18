"""What the cursor is on, and where else the skill's text names it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cskill.agent_skills.commands import Commands
from cskill.agent_skills.manual import Reference
from cskill.agent_skills.scripts import signature_of
from cskill.agent_skills.signature import Parameter, Signature
from cskill.analysis.context import Context
from cskill.base.text import Span
from cskill.ide.model import Cursor, Place
from cskill.skills.discovery import at_real_path


class FileSubject(NamedTuple):
    path: str
    span: Span


class OptionSubject(NamedTuple):
    script: str
    span: Span
    name: str
    parameter: Parameter


class CommandSubject(NamedTuple):
    script: str
    span: Span
    signature: Signature


Subject = FileSubject | OptionSubject | CommandSubject


class SkillText:
    """All the pages of one skill, whether or not `SKILL.md` leads to them."""

    def __init__(self, context: Context) -> None:
        self.snapshot = context.snapshot
        self.skill = at_real_path(self.snapshot, context.skill)
        self.code = context.code._replace(skill=self.skill)
        self.commands = Commands(self.code, every_page=True)
        self.manual = self.commands.manual

    def page(self, path: str) -> str | None:
        """The name under which the manual knows a file, if that is one of its pages."""
        real = self.snapshot.real(path)
        return next((page for page in self.manual.pages if self.snapshot.real(page) == real), None)

    def subject_at(self, cursor: Cursor) -> Subject | None:
        page = self.page(cursor.path)
        subjects = self._subjects_in(page) if page else self._declarations_in(self.snapshot.real(cursor.path))
        return next((it for it in subjects if it.span.holds(cursor.line, cursor.column)), None)

    def references_to(self, path: str) -> list[Reference]:
        return [it for it in self.manual.references if it.target.is_there and it.target.path == path]

    def parameters_of(self, script: str) -> Iterable[Parameter]:
        return (signature_of(self.code, script) or Signature()).all_parameters()

    def uses_of(self, parameter: Parameter) -> list[tuple[Place, str]]:
        """Each place in the text that gives the option, with the option's whole name."""
        return [
            (Place(page, it.span), it.name)
            for page in self.manual.pages
            for it in self._subjects_in(page)
            if isinstance(it, OptionSubject) and it.parameter is parameter
        ]

    def _subjects_in(self, page: str) -> Iterator[Subject]:
        for reference in self.manual.references:
            if reference.page == page and reference.target.is_there:
                path = reference.target.path
                yield FileSubject(path, reference.span)
                if found := self.commands.fit_of(reference):
                    yield from (OptionSubject(path, *option) for option in found.options)
                    yield from (CommandSubject(path, *command) for command in found.commands)
        yield from self._lone_options(page)

    def _lone_options(self, page: str) -> Iterator[OptionSubject]:
        """An option that stands alone in a code span is that of the only script that has it."""
        passages = [passage for where, passage in self.manual.lone_options if where == page]
        scripts = {it.target.path for it in self.manual.references if it.launch} if passages else ()
        declared = [
            (script, parameter)
            for script in filter(self.manual.bundle.holds, scripts)
            for parameter in self.parameters_of(script)
        ]
        for passage in passages:
            name = passage.text.replace("=", " ").replace(",", " ").split()[0]
            owners = [(script, parameter) for script, parameter in declared if name in parameter.names]
            if len(owners) == 1:
                yield OptionSubject(owners[0][0], passage._replace(text=name).span, name, owners[0][1])

    def _declarations_in(self, script: str) -> Iterator[OptionSubject]:
        for parameter in self.parameters_of(script):
            for name, span in parameter.names.items():
                if span:
                    yield OptionSubject(script, span, name, parameter)
