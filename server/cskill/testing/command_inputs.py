"""The user's files that a command names, as the `files` and `fixtures` that put them in a working folder."""

import glob
import os
from collections.abc import Iterator
from dataclasses import replace

from cskill.agent_skills.filling import Filler, operands_of, outputs_of
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.execution.request import RunRequest
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.scratch.blueprint import names_to_copy
from cskill.scratch.own_folders import path_meant
from cskill.scratch.survey import is_installed, is_small
from cskill.secrets.finder import Secrets
from cskill.secrets.forms import random_parts
from cskill.secrets.known import known_secrets
from cskill.settings.user import UserSettings
from cskill.skills.discovery import at_real_path, project_root
from cskill.skills.ignores import git_ignores

_WORKING_FOLDER = lazy_pattern(r"^\$\{?(?:PWD|CLAUDE_PROJECT_DIR)\}?/")
_PRIVATE = lazy_pattern(r"(?i)^~|(^|/)\.|\.env\b|secret|token|key|passw|cred|auth|cookie")
_SHORTEST_KEY = 16
_LONGEST_TEXT, _MOST_TEXTS = 4000, 10
"""Within these, the text stands in the example, which then needs no other file."""


def with_inputs(snapshot: Snapshot, request: RunRequest, cwd: str, user: UserSettings) -> RunRequest:
    """What the defaults already put at a path stays."""
    taken = {os.path.normpath(it) for it in (*request.fixtures, *request.files)}
    named = {
        written.replace(os.sep, "/"): _source_of(written, cwd)
        for written in _named(snapshot, request, cwd)
        if not any(paths.is_within(written, it) for it in taken)
    }
    shareable = [
        it for it in named if len(named) <= _MOST_TEXTS and not _may_be_private(snapshot, it, named[it])
    ]
    texts = {it: text for it in shareable if (text := _short_text(named[it])) is not None}
    secrets = Secrets(known_secrets(snapshot, request.skill, user, cwd) if texts else ())
    # In an example's text, the project's path would lead into the copy.
    project = project_root(snapshot, request.skill)
    files = {
        it: text
        for it, text in texts.items()
        if not (secrets.found_in(text) or random_parts(text, _SHORTEST_KEY) or project in text)
    }
    fixtures = {it: source for it, source in named.items() if it not in files}
    for folder in (os.path.dirname(os.path.normpath(it)) for it in outputs_of(request.prompt)):
        is_given = any(paths.is_within(it, folder) or paths.is_within(folder, it) for it in (*taken, *named))
        if folder and _is_below(folder) and os.path.isdir(os.path.join(cwd, folder)) and not is_given:
            files[f"{folder.replace(os.sep, '/')}/.keep"] = ""
    return replace(request, files={**request.files, **files}, fixtures={**request.fixtures, **fixtures})


def _named(snapshot: Snapshot, request: RunRequest, cwd: str) -> Iterator[str]:
    """No script is among them: a skill must bring its own."""
    skill = at_real_path(snapshot, request.skill)
    filler, project = Filler(snapshot, skill, os.devnull), project_root(snapshot, skill)
    for operand in operands_of(request.prompt):
        path = os.path.normpath(_WORKING_FOLDER.sub("", operand.text))
        is_the_skills = filler.meant_by(operand) == os.path.realpath(os.path.join(cwd, path))
        if operand.is_script or operand.is_output or operand.is_program or is_the_skills or "\0" in path:
            continue
        # A path outside the project can be read as it is.
        if not (_is_below(path) or paths.is_within(path, project)):
            continue
        if path == os.curdir:
            found = [name for name in names_to_copy(cwd) if not name.startswith(".")]
        else:
            found = [path] if os.path.exists(_source_of(path, cwd)) else glob.glob(path, root_dir=cwd)
        for written in sorted(found):
            source = _source_of(written, cwd)
            is_apart = os.path.isabs(written) and paths.is_within(skill.folder, written)
            if os.path.isfile(source) or (
                os.path.isdir(source) and is_small(source) and not (is_installed(source) or is_apart)
            ):
                yield written


def _is_below(path: str) -> bool:
    return not os.path.isabs(path) and os.pardir not in path.split(os.sep)


def _source_of(written: str, cwd: str) -> str:
    return path_meant(written.replace(os.sep, "/"), cwd, os.path.expanduser("~"))


def _may_be_private(snapshot: Snapshot, written: str, source: str) -> bool:
    return bool(_PRIVATE.search(written)) or git_ignores(snapshot, source)


def _short_text(path: str) -> str | None:
    stamp = disk.stamp(path)
    is_short = stamp and stamp[2] <= _LONGEST_TEXT and os.path.isfile(path)
    data = disk.read(path)[0] if is_short else None
    text = data.decode(errors="replace") if isinstance(data, bytes) else "\0"
    # An editor or git may change the line ends of a TOML file, and a file's mode would be lost.
    return (
        None if set(text) & {"\0", "\r", "\ufffd"} or (os.access(path, os.X_OK) and os.name != "nt") else text
    )
