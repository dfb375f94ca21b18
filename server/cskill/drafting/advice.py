"""Says what a skill lacks when no prompt succeeds, with the lines to add."""

import json
import os
import re

from cskill import contract
from cskill.base import paths
from cskill.drafting.attempts import Attempt
from cskill.drafting.prompts import short
from cskill.drafting.runner import Runner
from cskill.settings.project import project_settings
from cskill.skills.library import find_entry

_SETUP = """\
It needs a set-up. {quote}
At the top of cskill.toml, one list names a module for each language:
    host-setup = {modules}
In tests/setup.{suffix}, do what your application does before a skill runs:
{module}"""
_SETUP_MODULES = {
    "mjs": """\
    export function setup({ startDir }) {
        // Configure the shared modules here.
        return {}; // The functions that the skill finds in `args`.
    }""",
    "py": """\
    def setup(args):
        # Configure the shared modules here.
        return {}  # The functions that the skill finds in `args`.""",
}
_FIXTURES = """\
Put data in a folder such as tests/seed, and say in cskill.toml where the skill looks for it:
    [test.defaults]
    fixtures = {{ "{folder}" = "tests/seed" }}"""
_MORE_DATA = """\
Add it to the fixtures, or to the top of examples.toml:
    [defaults]
    files = {{ "{path}" = "its text" }}"""
_VARIABLES = """\
A draft gets none of your variables. If the skill needs one, give it a harmless value in cskill.toml:
    [test.defaults]
    env = {{ {name} = "value" }}"""
_GIVE_A_SAMPLE = "Give Input Format a sample that works."
_OWN_RUN = "Record a run of your own as an example."


def what_is_lacking(runner: Runner, attempts: list[Attempt]) -> str | None:
    """None if some prompt succeeded, and nothing shows that a set-up would take the skill further."""
    proper = sorted((it for it in attempts if it.prompt.is_proper), key=lambda it: -len(it.lines))
    unconfigured = next((it for it in proper if it.needs_setup), None)
    works = any(it.is_accepted for it in proper)
    if unconfigured and not unconfigured.lacks_a_variable and not (works and unconfigured.has_slipped):
        return _for_setup(runner, unconfigured)
    without_data = next((it for it in proper if it.lacks_data and runner.may_use_data), None)
    if works or not proper:
        if without_data and not (runner.request.fixtures or runner.request.files):
            return (
                f"With data it would get further. {_quote(without_data)}\n{_for_data(runner, without_data)}"
            )
        return None
    if held_back := next((it for it in proper if it.outcome.was_refused), None):
        return f"No prompt succeeded. {held_back.refusal} {_OWN_RUN}"
    if without_data:
        return f"It needs data. {_quote(without_data)}\n{_for_data(runner, without_data)}"
    furthest = proper[0]
    if furthest.asked_model:
        remedy = f"The skill needs more of the model than a placeholder. {_OWN_RUN}"
    elif furthest.phase not in (None, "action"):
        remedy = _OWN_RUN
    elif furthest.lacks_a_variable:
        remedy = _VARIABLES.format(name=furthest.variable or "NAME")
    elif furthest.lacks_its_host and not project_settings(runner.snapshot, runner.skill.folder).host_setup:
        return _for_setup(runner, furthest)
    elif runner.may_use_data and not furthest.has_slipped:
        remedy = f"{_GIVE_A_SAMPLE} Or it may lack data.\n{_for_data(runner, furthest)}"
    else:
        remedy = _GIVE_A_SAMPLE
    return f"No prompt succeeded. {_quote(furthest)}\n{remedy}"


def _for_setup(runner: Runner, attempt: Attempt) -> str:
    suffix = "py" if find_entry(runner.snapshot, runner.skill) == contract.PYTHON_ENTRY else "mjs"
    settings = project_settings(runner.snapshot, runner.skill.folder)
    present = [
        paths.relative(it, os.path.dirname(settings.path or runner.start)) for it in settings.host_setup
    ]
    modules = json.dumps([*present, f"tests/setup.{suffix}"], ensure_ascii=False)
    return _SETUP.format(quote=_quote(attempt), modules=modules, suffix=suffix, module=_SETUP_MODULES[suffix])


def _quote(attempt: Attempt) -> str:
    return f"`{short(attempt.prompt.text, 160)}` gave: {attempt.said}"


def _for_data(runner: Runner, attempt: Attempt) -> str:
    quoted = re.search(r"(?i)no such file[^']*'([^']+)'", attempt.refusal or "")
    quoted = quoted or re.search(r"""(?:File|Sync|open)\(\s*f?['"`](\w[\w./-]*)""", runner.code)
    missed = os.path.normpath(os.path.join(runner.request.cwd or runner.start, quoted[1])) if quoted else None
    path = paths.relative(missed, runner.start) if missed and paths.is_within(missed, runner.start) else None
    if (
        runner.request.fixtures
        or runner.request.files
        or (path and os.path.splitext(path)[1] and "/" not in path)
    ):
        return _MORE_DATA.format(path=path or "data/1.json")
    return _FIXTURES.format(folder=(path or "data").partition("/")[0])
