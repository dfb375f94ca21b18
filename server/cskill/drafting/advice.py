"""Says what a skill lacks when no prompt succeeds, with the lines to add."""

import os
import re

from cskill import contract
from cskill.base import paths
from cskill.drafting.attempts import Attempt
from cskill.drafting.prompts import short
from cskill.drafting.runner import Runner
from cskill.skills.library import find_entry

_LONGEST_QUOTE = 200
_SETUPS = {
    "mjs": "export function setup({ startDir }) {\n        // Configure the shared modules here.\n"
    "        return {};   // Functions that the skill finds in `args`.\n    }",
    "py": "def setup(args):\n        # Configure the shared modules here.\n"
    "        return {}    # Functions that the skill finds in `args`.",
}


def what_is_lacking(runner: Runner, attempts: list[Attempt]) -> str | None:
    """None if some prompt succeeded, and nothing shows that a set-up would take it further."""
    proper = sorted((it for it in attempts if it.prompt.is_proper), key=lambda it: -len(it.lines))
    if unconfigured := next((it for it in proper if it.needs_setup), None):
        return _for_setup(runner, unconfigured)
    if not proper or any(it.is_accepted for it in proper):
        return None
    if held_back := next((it for it in proper if it.outcome.was_refused), None):
        return f"No prompt succeeded. {held_back.refusal} Record a run of your own, with a prompt that you trust."
    if without_data := next((it for it in proper if it.lacks_data), None):
        return _for_data(runner, without_data)
    furthest = proper[0]
    if furthest.asked_model:
        why = "The skill needs more of the model than a placeholder. Record a run with a real one."
    elif furthest.lacks_its_host:
        why = 'A draft gets none of your variables. Give it harmless ones in cskill.toml:\n    [test.defaults]\n    env = { NAME = "value" }'
    else:
        why = f"Put a sample that works in Input Format, or give the skill its data in cskill.toml:\n{_fixtures('data')}"
    return f"No prompt succeeded. {_quoted(furthest)}\n{why}"


def _quoted(attempt: Attempt) -> str:
    said = attempt.refusal or str(attempt.outcome.result)
    return f"`{short(attempt.prompt.text, _LONGEST_QUOTE)}` gave: {short(said, _LONGEST_QUOTE)}"


def _for_setup(runner: Runner, attempt: Attempt) -> str:
    suffix = "py" if find_entry(runner.snapshot, runner.skill) == contract.PYTHON_ENTRY else "mjs"
    return (
        f"It needs a set-up. {_quoted(attempt)}\nAdd to the top of cskill.toml:\n"
        f'    host-setup = "tests/setup.{suffix}"\n'
        f"and do in that file what your application does before a skill runs:\n    {_SETUPS[suffix]}"
    )


def _for_data(runner: Runner, attempt: Attempt) -> str:
    if runner.request.fixtures or runner.request.files:
        return (
            f"It needs other data than the fixtures hold. {_quoted(attempt)}\nAdd that to the fixtures, or to "
            f'{contract.EXAMPLES}:\n    [defaults]\n    files = {{ "{_missed_path(runner, attempt) or "data/1.json"}" = "…" }}'
        )
    folder, _, rest = (_missed_path(runner, attempt) or "").partition("/")
    return (
        f"It needs data. {_quoted(attempt)}\nPut some in a folder such as tests/seed, and say in cskill.toml "
        f"where the skill looks for it:\n{_fixtures(folder if rest else 'data')}"
    )


def _fixtures(folder: str) -> str:
    return f'    [test.defaults]\n    fixtures = {{ "{folder}" = "tests/seed" }}'


def _missed_path(runner: Runner, attempt: Attempt) -> str | None:
    """From the start folder."""
    quoted = re.search(r"(?i)no such file[^']*'([^']+)'", attempt.refusal or "")
    path = os.path.normpath(os.path.join(runner.request.cwd or runner.start, quoted[1])) if quoted else None
    return paths.relative(path, runner.start) if path and paths.is_within(path, runner.start) else None
