"""A run that waits for a next turn. Its processes keep the code that they have loaded."""

import hashlib
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from cskill.check.live import LiveCheck
from cskill.contract import EXAMPLES
from cskill.execution.outcome import RunOutcome
from cskill.execution.request import NextTurn
from cskill.files import disk
from cskill.ide.skill_names import authors_files, skills_meant
from cskill.lsp.commands.call import CommandCall
from cskill.operations.conversation import Conversation
from cskill.operations.run import RequestedRun
from cskill.skills.trees import files_below

Digests = dict[str, bytes | None]


class OpenRun(NamedTuple):
    conversation: Conversation
    planned: Sequence[NextTurn]
    """The further turns of the example that it began as."""
    code: Digests
    """Each file as it was before the run could load it."""

    def changed_code(self) -> list[str]:
        return sorted(path for path, digest in self.code.items() if _digest(path) != digest)

    async def add_called_skills(self, call: CommandCall, outcome: RunOutcome) -> None:
        """A computed name is known only once it has been called."""
        names = {it.skill for it in outcome.calls_with_setup if it.kind == "skill"}
        names.update(turn.skill for turn in self.conversation.request.then[-1:] if turn.skill)
        if names:
            self.code.update(await code_of(call, self.conversation, names, known=self.code))


async def code_of(
    call: CommandCall,
    run: RequestedRun | Conversation,
    called: Iterable[str] = (),
    known: Container[str] = (),
) -> Digests:
    def digests(live: LiveCheck) -> Digests:
        files = map(live.snapshot.real, _files(live, run, called))
        return {path: _digest(path) for path in files if path not in known}

    return await call.session.analysis.ask(lambda workspace: digests(workspace.live))


def _files(live: LiveCheck, run: RequestedRun | Conversation, called: Iterable[str]) -> set[str]:
    """Those of the set-up, of the skill, and of each skill that it may call."""
    skill, setup = run.request.skill, run.request.setup
    if skill.traits.is_skill_md:
        # In the project, each command starts its script anew.
        bundled = files_below(live.snapshot, skill.folder) if run.in_scratch else ()
        return set(bundled) - {skill.path(EXAMPLES)}
    first = live.checker.context(skill)
    files = set(authors_files(first, first.settings.host_setup if setup is None else setup))
    reached = dict.fromkeys([skill, *(it for name in called for it in skills_meant(first, name))])
    pending = list(reached)
    while pending:
        context = live.checker.context(pending.pop())
        files.update(authors_files(context), [context.skill.descriptor_path])
        named = [it for mention in context.mentions for it in skills_meant(context, mention.name)]
        may_call_any = context.skill.traits.plans and not context.mentions
        for other in context.other_skills.skills if may_call_any else named:
            if other not in reached:
                reached[other] = None
                pending.append(other)
    return files - {skill.path(EXAMPLES)}


def _digest(path: str) -> bytes | None:
    data = disk.read(path)[0]
    return hashlib.sha256(data).digest() if isinstance(data, bytes) else None
