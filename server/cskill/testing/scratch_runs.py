"""Runs a skill in a scratch copy. The caller gives real paths, and gets real paths back."""

import asyncio
import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.nested import with_each_text
from cskill.base.text import first_of
from cskill.execution.outcome import Event, InspectorReady, OnEvent, OnTurn, Output, RunOutcome, Stream
from cskill.execution.processes.launching import passed_on
from cskill.execution.request import CannotRun, NextTurn, Recogniser, RunRequest, ScratchBounds
from cskill.execution.run import run_skill
from cskill.execution.sessions import stored_session
from cskill.files.snapshot import Snapshot
from cskill.llm.model import Model
from cskill.scratch import own_folders
from cskill.scratch.copy import ScratchCopy
from cskill.scratch.places import Places
from cskill.scratch.pool import ScratchPool
from cskill.secrets.known import hidden_if_secret
from cskill.settings.dotenv import read_dotenv
from cskill.settings.user import UserSettings
from cskill.testing.expectations import FileState, file_state
from cskill.testing.needs import installed_top, needs_of, start_of


class ScratchRun(NamedTuple):
    outcome: RunOutcome
    files: dict[str, FileState]
    """What became of each file that the run changed, by real path."""


def put_files(copy: ScratchCopy, request: RunRequest, start: str) -> None:
    """Puts the fixtures and files in place, or raises `CannotRun`."""
    try:
        for folder in (start, request.cwd or start):
            copy.make_folder(folder)
        copy.put(start, request.fixtures, request.files, request.now)
        if request.is_drafted:
            copy.rewrite_dotenvs(_without_secrets)
    except OSError as error:
        raise CannotRun(f"Cannot make the folder {folder}: {error.strerror}.") from None
    except ValueError as error:
        raise CannotRun(str(error)) from None


def _without_secrets(dotenv: str, is_of_example: bool) -> str:
    """The project's own file is emptied, as any value there may be a secret."""
    entries = dict(read_dotenv(dotenv)) if is_of_example else {}
    return "".join(f"{name}={hidden_if_secret(name, value)}\n" for name, value in entries.items())


async def run_in_scratch(
    request: RunRequest,
    *,
    user: UserSettings,
    model: Model | None = None,
    on_event: OnEvent | None = None,
    stop: asyncio.Event | None = None,
    on_turn: OnTurn = lambda outcome: outcome.ok,
) -> ScratchRun:
    """One run, in a copy of its own."""
    snapshot = Snapshot()
    start = start_of(snapshot, request)
    with ScratchPool() as pool, contextlib.ExitStack() as session:
        copy = await pool.borrow(needs_of(snapshot, [request], user))
        put_files(copy, request, start)
        if request.session is not None:
            request = replace(
                request, memory=session.enter_context(stored_session(user, start, request.session))
            )
        before = copy.changed_files()
        outcome = await run_in_copy(
            copy, request, user=user, model=model, on_event=on_event, stop=stop, on_turn=on_turn
        )
        return ScratchRun(outcome, changed_since(before, copy))


def changed_since(before: Mapping[str, object], copy: ScratchCopy) -> dict[str, FileState]:
    """`before` is what `copy.changed_files` gave."""
    after = copy.changed_files()
    changed = [path for path in sorted({*before, *after}) if before.get(path, ()) != after.get(path, ())]
    filled = {path for path in before if path not in after and os.path.isdir(copy.places.inside(path))}
    return {path: file_state(path, copy.places) for path in changed if path not in filled}


def as_examples_name_them(files: Mapping[str, FileState], start: str, project: str) -> dict[str, FileState]:
    """Those in the start folder, the project and the example's home, which are all that it can name."""
    return {
        own_folders.path_shown(path, start): state
        for path, state in files.items()
        if any(paths.is_within(path, top) for top in (start, project, own_folders.HOME))
    }


async def run_in_copy(
    copy: ScratchCopy,
    request: RunRequest,
    *,
    user: UserSettings,
    model: Model | None,
    on_event: OnEvent | None,
    on_turn: OnTurn,
    stop: asyncio.Event | None = None,
) -> RunOutcome:
    places = copy.places
    events = on_event and _EventsOut(places, on_event)

    def outside(outcome: RunOutcome) -> RunOutcome:
        coverage = tuple(file._replace(path=places.text_out(file.path)) for file in outcome.coverage)
        mapped: RunOutcome = with_each_text(outcome._replace(coverage=()), places.text_out)
        notes, too_large = [*mapped.notes, *copy.blueprint.notes], copy.blueprint.too_large
        if too_large and mapped.was_refused:
            notes.append(f"Too large to copy, and so only linked to be read: {first_of(too_large, 3)}.")
        return mapped._replace(coverage=coverage, notes=tuple(notes))

    try:
        outcome = await run_skill(
            _inside(request, copy, user),
            user=user,
            model=model,
            on_event=events,
            stop=stop,
            on_turn=lambda outcome: on_turn(outside(outcome)),
            snapshot=copy.snapshot,
        )
    except UsageError as error:
        raise type(error)(places.text_out(str(error))) from None
    if events:
        events.flush()
    return outside(outcome)


def _inside(request: RunRequest, copy: ScratchCopy, user: UserSettings) -> RunRequest:
    """A path of the project may come in any text, and a skill may write to it."""
    places = copy.places
    inherited = {name: places.value_in(value) for name, value in passed_on(user.environment, request).items()}
    moved = {name: value for name, value in inherited.items() if value != user.environment[name]}
    given = {
        name: hidden_if_secret(name, value) if value and request.is_drafted else value
        for name, value in request.env.items()
    }
    texts = ("prompt", "replies", "attachments")

    def with_real_paths(recognisers: Sequence[Recogniser]) -> list[Recogniser]:
        return [partial(lambda it, text: it(places.text_out(text)), it) for it in recognisers]

    def turn_inside(turn: NextTurn) -> NextTurn:
        inside: NextTurn = with_each_text(turn, places.text_in)
        return inside._replace(recognisers=with_real_paths(turn.recognisers))

    async def next_turn() -> NextTurn | None:
        turn = request.next_turn and await request.next_turn()
        return turn and turn_inside(turn)

    skill, start, read_only, copied = request.skill, request.start_dir, copy.read_only, copy.blueprint.copied
    if skill.traits.is_skill_md:
        installed = installed_top(copy.snapshot, skill)
        start, read_only, copied = start_of(copy.snapshot, request), [*read_only, installed], [installed]
    else:
        skill = skill._replace(folder=places.inside(skill.folder))
    return replace(
        request,
        skill=skill,
        start_dir=start and places.inside(start),
        cwd=request.cwd and places.inside(request.cwd),
        setup=request.setup and [places.inside(path) for path in request.setup],
        context=with_each_text(dict(request.context), places.text_in),
        env={
            **moved,
            **own_folders.variables(places, user.environment),
            **with_each_text(given, places.text_in),
        },
        scratch=ScratchBounds(
            base=places.base,
            writable=copy.blueprint.writable,
            read_only=[places.inside(path) for path in read_only],
            copies=[(path, places.inside(path)) for path in copied],
        ),
        recognisers=with_real_paths(request.recognisers),
        then=list(map(turn_inside, request.then)),
        network=bool(request.network),
        next_turn=next_turn if request.next_turn else None,
        **{name: with_each_text(getattr(request, name), places.text_in) for name in texts},
    )


class _EventsOut:
    """Output comes in pieces, so the end of one is held back while it could be the start of a path."""

    def __init__(self, places: Places, on_event: OnEvent) -> None:
        self._places = places
        self._on_event = on_event
        self._held: dict[Stream, str] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, Output):
            text, base = self._held.pop(event.stream, "") + event.text, self._places.base + os.sep
            ends = range(max(0, len(text) - len(base)), len(text))
            cut = next((at for at in ends if base.startswith(text[at:])), len(text))
            self._held[event.stream] = text[cut:]
            if cut:
                self._on_event(Output(event.stream, self._places.text_out(text[:cut])))
        elif isinstance(event, InspectorReady):
            self._on_event(event._replace(scratch=self._places.base))
        else:
            self._on_event(with_each_text(event, self._places.text_out))

    def flush(self) -> None:
        for stream, text in self._held.items():
            if text:
                self._on_event(Output(stream, self._places.text_out(text)))
