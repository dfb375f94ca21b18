"""The turns of a run, as a client writes and reads them."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from cskill.execution.request import NextTurn, RunRequest
from cskill.files.snapshot import Snapshot
from cskill.lsp.commands.arguments import Check, Json
from cskill.skills.example_values import read_replies
from cskill.skills.examples import Example
from cskill.skills.scripted_replies import ScriptedReply, as_written
from cskill.testing.requests import FolderPlaceholders


def _read_replies(given: object) -> tuple[ScriptedReply, ...] | None:
    with contextlib.suppress(ValueError):
        return read_replies(given)
    return None


Replies = Annotated[
    tuple[ScriptedReply, ...],
    Check(
        'a list, each item a string, {"call": …, "prompt": …}, {"answer": …} or {"error": …}', _read_replies
    ),
]


@dataclass(frozen=True, kw_only=True)
class TurnFields:
    prompt: str = ""
    context: Json | None = None
    replies: Replies | None = None
    skill_name: str | None = None


def as_turn(given: TurnFields, first: RunRequest, planned: Sequence[NextTurn]) -> NextTurn:
    """`planned` has the example's own turn in this place, if any. It knows which call gets which reply."""
    expand = FolderPlaceholders(Snapshot(), first.skill).expand
    context = {**first.context, **expand(given.context or {})}
    recognisers = planned[0].recognisers if planned else ()
    return NextTurn(expand(given.prompt), context, given.skill_name, expand(given.replies), recognisers)


def turns_json(example: Example) -> list[Json]:
    """As the file has them, with its defaults."""
    return [
        {
            "prompt": turn.prompt,
            **({"context": turn.context} if turn.context else {}),
            **({} if turn.replies is None else {"replies": list(map(as_written, turn.replies))}),
            **({"skillName": turn.skill} if turn.skill else {}),
        }
        for turn in example.turns
    ]
