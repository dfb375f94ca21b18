"""What a generation makes of the ways in which a model call goes wrong."""

import threading
from pathlib import Path

import pytest

from tests.codegen.projects import (
    GOOD,
    HELPER,
    TWO_MODULES,
    USES_HELPER,
    WRONG,
    by_target,
    fenced,
    target_of,
)
from tests.support.model_server import CutOff, Status

NOTES = "```markdown\n# Plan\nconst is used below.\n```\n\n"
NESTED_NOTES = "```md\n# Use\n```js\nimport { action } from './index.mjs';\n```\n```\n\n"


@pytest.mark.parametrize(
    "reply", [NOTES + fenced(GOOD), f"{NESTED_NOTES}```js\n{GOOD}```", f"```markdown\n```js\n{GOOD}```\n```"]
)
async def test_the_code_is_chosen_by_its_language(project, reply):
    assert (await project.generate(reply, attempts=1)).ok
    assert project.read() == GOOD


async def test_an_empty_reply_is_one_failed_attempt(project):
    outcome = await project.generate("", GOOD)
    assert (outcome.ok, outcome.attempts) == (True, {"src/index.mjs": 2})


@pytest.mark.parametrize(("setting", "limits"), [("", [32000, 64000, 128000]), ("50", [50, 100, 200])])
def test_the_limit_is_raised_after_a_cut_off(project, setting, limits):
    env = {"CSKILL_MODEL_API": "anthropic", "CSKILL_MODEL_MAX_TOKENS": setting}
    assert project.command(replies=[CutOff("ex"), CutOff("exp"), GOOD], env=env).code == 0
    assert [request.body["max_tokens"] for request in project.requests] == limits


def test_progress_shows_text_arriving(project):
    assert f"attempt 1 of 3: {len(GOOD) // 2} characters" in project.command(replies=[GOOD]).stderr


def test_concurrency_is_a_setting(project):
    project.write({f"specs/{name}.mjs.md": "A helper." for name in "abc"})
    turn = threading.Lock()

    def alone(request):
        if not turn.acquire(blocking=False):
            return Status(400, "two at once")
        threading.Event().wait(0.1)
        turn.release()
        return GOOD

    assert project.command(replies=[alone], env={"CSKILL_MODEL_CONCURRENCY": "1"}).code == 0


@pytest.mark.parametrize(
    ("helper_changes", "asked"), [(False, ["src/index.mjs"]), (True, ["src/loud.mjs", "src/index.mjs"])]
)
async def test_a_finished_module_is_not_asked_for_again(project, helper_changes, asked):
    project.write(TWO_MODULES)
    before = project.state()
    assert not (await project.generate(HELPER, Status(401))).ok
    assert project.state() == before
    if helper_changes:
        project.write({"specs/loud.mjs.md": TWO_MODULES["specs/loud.mjs.md"] + "Louder.\n"})
    assert (await project.generate(by_target({"src/loud.mjs": HELPER, "src/index.mjs": USES_HELPER}))).ok
    assert list(map(target_of, project.requests)) == asked


async def test_rejected_code_can_be_seen_and_is_not_used_again(project):
    outcome = await project.generate(WRONG)
    [(target, path)] = outcome.rejected
    assert (target, Path(path).read_text()) == ("src/index.mjs", WRONG)
    assert any(path in note for note in outcome.notes)
    assert (await project.generate(GOOD)).attempts == {"src/index.mjs": 1}
    assert "earlier attempt" not in project.requests[0].prompt


def test_the_outcome_gives_the_coverage(project):
    unreached = "  if (!promptText) {\n    return '';\n  }\n"
    code = f"export function action({{ promptText }}) {{\n{unreached}  return promptText.toUpperCase();\n}}\n"
    assert "The examples ran 3 of 4 lines (75%)." in project.command(replies=[code]).stdout
