"""Finds out what one skill does, and which examples would show it."""

import asyncio
import re

from cskill import contract
from cskill.analysis.context import Context
from cskill.analysis.drift import drift_of
from cskill.base.errors import UsageError
from cskill.base.text import count
from cskill.check.checker import Checker
from cskill.drafting.advice import what_is_lacking
from cskill.drafting.attempts import Attempt
from cskill.drafting.choice import choose
from cskill.drafting.data import Datum, fitting, read_data
from cskill.drafting.findings import Finding, find_broken_promises
from cskill.drafting.model import BrokenPromise, NewExample, SkillDraft
from cskill.drafting.prompts import forms_of
from cskill.drafting.recording import free_name, lines_of_earlier, table_of
from cskill.drafting.runner import Runner
from cskill.drafting.search import Search
from cskill.drafting.steady import turns_of
from cskill.drafting.values import PROSE, Fields, quoted_words
from cskill.secrets.finder import Secrets
from cskill.secrets.known import known_secrets
from cskill.skills.scripted_replies import as_written


async def explore(runner: Runner, draft: SkillDraft) -> None:
    """Raises `UsageError` if the skill cannot be drafted."""
    context, secrets, data, fields = await asyncio.to_thread(_analysed, runner)
    search = Search(runner, context.input_format, fields, forms_of(context.input_format, fields.are_parsed))
    await search.run(_plain_texts(context, data))

    first = search.attempts[0]
    if search.never_starts and not first.needs_setup:
        raise UsageError(secrets.hidden(f"It fails in the phase `{first.phase}`. {first.refusal}"))
    findings = find_broken_promises(search)
    draft.findings = sorted((_placed(it, context, secrets) for it in findings), key=lambda it: it.line)
    if lacking := what_is_lacking(runner, search.attempts):
        draft.notes.append(secrets.hidden(lacking))
    elif refused := [it for it in search.attempts if it.outcome.was_refused and it.prompt.is_proper]:
        draft.notes.append(secrets.hidden(f"Left out {count(len(refused), 'prompt')}. {refused[0].refusal}"))
    works = any(it.is_accepted and it.prompt.is_proper for it in search.attempts)
    await _keep(runner, draft, [it for it in search.attempts if works and _is_sound(it, findings)], secrets)


def _analysed(runner: Runner) -> tuple[Context, Secrets, list[Datum], Fields]:
    secrets = Secrets(known_secrets(runner.snapshot, runner.skill, runner.user, runner.request.cwd))
    data = read_data(runner.snapshot, runner.request, runner.start, secrets)
    with Checker(runner.snapshot, runner.user, runner.request.runtime) as checker:
        context = checker.context(runner.skill)
        fields = Fields(context.input_format, data, runner.skill.name)
        if drift := drift_of(context):
            reads = [it for it in context.uses if it.owner == "parsed" and drift.is_json]
            fields.follow_code({it: drift.is_needed(it) for it in reads}, drift.unread)
        return context, secrets, data, fields


def _plain_texts(context: Context, data: list[Datum]) -> list[str]:
    said = context.descriptor.sections.get(contract.INPUT_FORMAT, "")
    kinds = re.findall(r"(?i)\b(path|file|folder|directory|id|name|number|key|email)\b", said)
    found = [
        it
        for kind in kinds
        for it in fitting(data, kind.replace("number", "id"), f"{context.skill.name} {said}")[:2]
    ]
    numbers = ["2"] if re.search(r"(?i)\b(number|integer|id|amount)\b", said) else []
    quoted = [it for it in quoted_words(said) if it != "promptText"]
    return [*found[:4], *numbers, PROSE, *quoted[:10]]


def _placed(finding: Finding, context: Context, secrets: Secrets) -> BrokenPromise:
    offset = finding.offset
    if offset is None:
        offset = next(
            it.offset for it in context.descriptor.lines_of(contract.INPUT_FORMAT) if it.text.strip()
        )
    prompt, message = secrets.hidden([finding.attempt.prompt.text, finding.message])
    return BrokenPromise(
        prompt, message, context.skill.descriptor_path, context.descriptor_span(offset, offset).line
    )


def _is_sound(attempt: Attempt, findings: list[Finding]) -> bool:
    """No example expects a proper prompt to be refused, even where the cause is in doubt."""
    prompt = attempt.prompt
    is_repeated = prompt.after is not None and prompt.after.text == prompt.text
    is_meant = (not prompt.is_proper or (is_repeated and attempt.lacks_data)) and not attempt.lacks_its_host
    is_empty = attempt.gives_nothing and prompt.is_proper
    is_wanted = attempt.makes_example and (attempt.is_accepted or is_meant) and not is_empty
    return is_wanted and not any(it.explains(attempt) for it in findings)


async def _keep(runner: Runner, draft: SkillDraft, attempts: list[Attempt], secrets: Secrets) -> None:
    """The choice ignores what was drafted before, so that it comes out the same and then adds nothing."""
    earlier = runner.examples.examples
    reached = await lines_of_earlier(runner)
    draft.earlier_lines = frozenset().union(*reached)
    by_authors = frozenset().union(
        *(lines for it, lines in zip(earlier, reached, strict=True) if not it.drafted)
    )
    names = {it.name for it in earlier}
    calls = [([turn.prompt for turn in it.turns], [*map(as_written, it.replies or ())]) for it in earlier]
    for attempt in choose(attempts, by_authors):
        adds_something = attempt.prompt.sample or attempt.lines - draft.earlier_lines
        table = await asyncio.to_thread(table_of, runner, attempt) if adds_something else None
        if table and ([it["prompt"] for it in turns_of(table)], table.get("replies", [])) not in calls:
            names.add(name := free_name(secrets.hidden(attempt.prompt.name), names))
            draft.examples.append(NewExample(attempt, {"name": name, **table}))
