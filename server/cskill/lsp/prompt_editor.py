"""The answer to `cskill/prompt`: language features for a prompt that is in no file."""

from dataclasses import dataclass
from typing import Annotated

from lsprotocol import types

from cskill.base.text import Span
from cskill.ide.fields.describing import hover_text
from cskill.ide.fields.navigation import definitions
from cskill.ide.fields.prompts import complete_in_prompt, plain_prompt
from cskill.ide.fields.subjects import subject_in_prompt
from cskill.ide.model import Completion, Hover
from cskill.lsp.commands.arguments import Check, Json, Path, read_arguments
from cskill.lsp.workspace import Workspace

_Index = Annotated[
    int, Check("a number from 0", lambda it: it if type(it) is int and 0 <= it < 2**31 else None)
]


@dataclass(frozen=True)
class _Position:
    line: _Index
    character: _Index


@dataclass(frozen=True)
class _Question:
    skill: Path
    text: str
    position: _Position


def about_prompt(workspace: Workspace, params: Json) -> object:
    asked: _Question = read_arguments(_Question, params, "cskill/prompt")
    if (skill := workspace.live.owner(asked.skill)) is None:
        return None
    context, convert, prompt = (
        workspace.live.checker.context(skill),
        workspace.convert,
        plain_prompt(asked.text),
    )
    position = types.Position(asked.position.line, asked.position.character)
    offset = prompt.lines.offset(position.line, convert.column(prompt.lines, position))
    if skill.traits.is_skill_md:
        from cskill.ide.agent_skills.lenses import commands_of

        documented = {it.text: it.has_placeholder for it in commands_of(context)}
        line = Span(position.line, 0, position.line, len(prompt.lines.line(position.line)))
        return {
            "completions": convert.completions(
                prompt.lines, [Completion(it, "value", line) for it in documented]
            ),
            "hover": None,
            "definition": [],
            "commands": [{"prompt": text, "edit": edit} for text, edit in documented.items()],
        }
    completions = convert.completions(prompt.lines, complete_in_prompt(context, prompt, offset))
    if (subject := subject_in_prompt(context, prompt, offset)) is None:
        return {"completions": completions, "hover": None, "definition": []}
    hover = Hover(hover_text(context.input_format, subject.field), subject.span)
    return {
        "completions": completions,
        "hover": convert.hover(prompt.lines, hover),
        "definition": list(map(convert.location, definitions([subject]))),
    }
