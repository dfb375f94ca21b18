"""Tries the commands that a `SKILL.md` skill documents. It keeps those that work, and reports crashes."""

import asyncio
import time
from collections.abc import Iterator

from cskill.agent_skills.documented import DocumentedCommand, documented_commands
from cskill.agent_skills.filling import operands_of
from cskill.base.errors import UsageError
from cskill.base.tasks import side_by_side
from cskill.base.text import first_of
from cskill.check.checker import Checker
from cskill.drafting.attempts import Attempt
from cskill.drafting.command_verdicts import Trial, Verdict
from cskill.drafting.model import BrokenPromise, NewExample, SkillDraft
from cskill.drafting.prompts import Prompt, short
from cskill.drafting.recording import free_name, lines_of_earlier, table_of
from cskill.drafting.runner import Runner
from cskill.drafting.search import MOST_PROMPTS
from cskill.execution.commands.shell_command import NEEDS_GUARD
from cskill.execution.confinement import system_guard
from cskill.secrets.finder import Secrets
from cskill.secrets.known import known_secrets

_NONE_DOCUMENTED = "Its text shows no command that runs one of its scripts."
_LONGEST_NAME, _MOST_NAMED = 80, 4


async def try_commands(runner: Runner, draft: SkillDraft) -> None:
    """Raises `UsageError` if the skill cannot be drafted."""
    documented, secrets = await asyncio.to_thread(_analysed, runner)
    known = {turn.prompt for example in runner.examples.examples for turn in example.turns}
    left_out: dict[str, list[str]] = {}
    wanted: dict[str, DocumentedCommand] = {}
    for command in documented:
        if command.has_placeholder or command.does_more:
            why = "a placeholder" if command.has_placeholder else "another program on the same line"
            left_out.setdefault(f"Not tried, for {why}", []).append(command.text)
        elif command.text not in known and (command.text not in wanted or not wanted[command.text].is_whole):
            wanted[command.text] = command
    if wanted and not system_guard.holds_programs():
        raise UsageError(f"Its commands were not tried, as {NEEDS_GUARD}.")
    tried = list(wanted.values())[:MOST_PROMPTS]
    if further := list(wanted)[MOST_PROMPTS:]:
        left_out[f"Not tried, as {MOST_PROMPTS} are the most for one draft"] = further

    draft.earlier_lines = frozenset().union(*await lines_of_earlier(runner))
    names = {example.name for example in runner.examples.examples}
    for command, (attempt, verdict) in zip(
        tried, await side_by_side(_try(runner, it) for it in tried), strict=True
    ):
        table = await asyncio.to_thread(table_of, runner, attempt) if verdict is None else None
        if table:
            names.add(name := free_name(secrets.hidden(_brief(command.text)), names))
            draft.examples.append(NewExample(attempt, {"name": name, **table}))
        elif verdict and verdict.is_fault:
            text, message = secrets.hidden([command.text, verdict.reason])
            draft.findings.append(BrokenPromise(text, message, command.page, command.span.line))
        else:
            why = verdict.reason if verdict else "its output cannot be recorded"
            left_out.setdefault(f"Left out, as {why}", []).append(command.text)
    draft.notes += secrets.hidden(list(_notes(left_out))) or ([] if documented else [_NONE_DOCUMENTED])


def _analysed(runner: Runner) -> tuple[list[DocumentedCommand], Secrets]:
    secrets = Secrets(known_secrets(runner.snapshot, runner.skill, runner.user))
    with Checker(runner.snapshot, runner.user, None) as checker:
        return documented_commands(checker.context(runner.skill).code), secrets


async def _try(runner: Runner, command: DocumentedCommand) -> tuple[Attempt, Verdict | None]:
    """A clock that stands still can cause a crash: a script may divide by the time that it took."""
    prompt = Prompt(command.text, command.text)
    attempt = await runner.attempt(prompt)
    verdict = Trial(attempt, command, runner.snapshot).verdict()
    if verdict is None or not verdict.is_fault:
        return attempt, verdict
    attempt = await runner.attempt(prompt._replace(has_real_clock=True))
    verdict = Trial(attempt, command, runner.snapshot).verdict()
    tells_the_date = time.strftime("%Y") in f"{attempt.outcome.stdout}{attempt.files}"
    if verdict is None and (tells_the_date or runner.examples.defaults.now is not None):
        return attempt, Verdict("it fails if the clock stands still")
    return attempt, verdict


def _brief(command: str) -> str:
    """From its script's name on, in one line."""
    script = next((it for it in operands_of(command) if it.is_script), None)
    if script and "|" not in command[: script.start]:
        command = script.text.rpartition("/")[2] + command[script.start + len(script.text) :].lstrip("'\"")
    return short(" ".join(command.replace("\\\n", " ").split()), _LONGEST_NAME)


def _notes(left_out: dict[str, list[str]]) -> Iterator[str]:
    for why, commands in left_out.items():
        yield f"{why}: {first_of([f'`{it}`' for it in dict.fromkeys(map(_brief, commands))], _MOST_NAMED)}."
