"""Only verified code is written, and a failure leaves the skill as it was."""

import os
import threading

import pytest

from tests.codegen.projects import (
    EXAMPLES,
    GOOD,
    HELPER,
    NEW,
    TWO_MODULES,
    USES_HELPER,
    WRONG,
    by_target,
    fenced,
    target_of,
)
from tests.support.model_server import HANG, KEY, CutOff, Status
from tests.support.workspaces import write_files

BAD_REPLIES = {
    "cut-off": (CutOff(fenced(NEW)), "cut off"),
    "prose-only": ("I am sorry, but I cannot write that.", "holds no JavaScript code"),
    "wrong-result": (fenced(WRONG), "expected: HI"),
    "invented-import": (fenced(f"import shout from 'shout-it';\n{NEW}"), "unresolved-import"),
    "syntax": (fenced(f"let a; let a;\n{NEW}"), "syntax-error"),
    "default-export": (fenced("export default (args) => args.promptText;\n"), "missing-action"),
    "throws": (fenced("export function action() { throw new RangeError('no'); }\n"), "RangeError: no"),
}
FAILING_ENDPOINTS = {
    "401": (Status(401, f"bad key {KEY}"), "HTTP 401"),
    "429": (Status(429), "HTTP 429"),
    "500": (Status(500), "HTTP 500"),
    "hanging": (HANG, "timed out"),
}


@pytest.mark.parametrize("case", [*BAD_REPLIES, *FAILING_ENDPOINTS])
async def test_a_failure_leaves_the_skill_byte_for_byte(project, case):
    reply, cause = (BAD_REPLIES | FAILING_ENDPOINTS)[case]
    await project.make_stale()
    before = project.state()
    env = {"CSKILL_MODEL_TIMEOUT": "0.5"} if reply is HANG else {}
    done = project.command("--format", "json", replies=[reply], env=env)
    [skill] = done.json["skills"]
    assert (done.code, done.json["ok"], skill["written"], skill["verified"]) == (1, False, [], None)
    assert cause in skill["error"]
    assert skill["calls"] == (3 if case in BAD_REPLIES else 1)
    assert KEY not in done.stdout + done.stderr
    assert project.state() == before


@pytest.mark.parametrize("case", BAD_REPLIES)
async def test_a_failure_goes_back_to_the_model(project, case):
    reply, cause = BAD_REPLIES[case]
    outcome = await project.generate(reply, fenced(GOOD))
    assert (outcome.written, outcome.attempts, project.read()) == (
        ["src/index.mjs"],
        {"src/index.mjs": 2},
        GOOD,
    )
    assert [cause in request.prompt for request in project.requests] == [False, True]


async def test_a_model_that_repeats_itself_gets_a_fresh_start(project):
    await project.generate(WRONG)
    asked = [(WRONG in request.prompt, request.body.get("temperature")) for request in project.requests]
    assert asked == [(False, None), (True, None), (False, 1.0)]
    assert "expected: HI" in project.requests[2].prompt


async def test_examples_run_the_candidate_while_the_disk_keeps_the_old_code(project):
    await project.make_stale()
    write_files(project.root, {"lib/shared.mjs": HELPER})
    code = USES_HELPER.replace("./loud.mjs", "../../../lib/shared.mjs")
    entry, seen = project.folder / "src/index.mjs", set()
    outcome = await project.generate(
        code, on_progress=lambda _: seen.add((entry.read_text(), entry.stat().st_ctime_ns))
    )
    assert [text for text, _ in seen] == [GOOD]
    assert (outcome.verified.examples, project.read()) == (1, code)


def test_no_examples_runs_no_generated_code(project):
    marker = project.root / "ran"
    code = f"import fs from 'node:fs';\nfs.writeFileSync({str(marker)!r}, '');\n{WRONG}"
    done = project.command("--no-examples", replies=[code])
    assert (done.code, project.read(), marker.exists()) == (0, code, False)
    assert "`cskill check` only: the examples were turned off" in done.stdout


@pytest.mark.parametrize(
    ("files", "cause"),
    [({"examples.toml": "[[example]\n"}, "examples.toml:1"), ({"cskill.md": "# shout\n"}, "Input Format")],
)
async def test_examples_that_cannot_run_cost_no_model_call(project, files, cause):
    project.write(files)
    outcome = await project.generate(GOOD)
    assert cause in outcome.error
    assert project.requests == []


async def test_an_examples_failed_model_call_is_not_blamed_on_the_code(project):
    asks = "export const action = ({ llmAgent, promptText }) => llmAgent.executePrompt(promptText);\n"
    outcome = await project.generate(asks, Status(401))
    assert "HTTP 401" in outcome.error
    assert outcome.attempts == {"src/index.mjs": 1}


async def test_dependencies_come_first_and_their_real_exports_are_passed_on(project):
    project.write(TWO_MODULES)
    helper = HELPER + "export const volume = 11;\n"
    outcome = await project.generate(by_target({"src/loud.mjs": helper, "src/index.mjs": USES_HELPER}))
    assert outcome.written == ["src/index.mjs", "src/loud.mjs"]
    assert [target_of(request) for request in project.requests] == ["src/loud.mjs", "src/index.mjs"]
    assert "import { loud, volume } from './loud.mjs';" in project.requests[1].prompt
    assert "gives the text in capitals" in project.requests[1].prompt


async def test_independent_modules_are_asked_for_side_by_side(project):
    project.write({**TWO_MODULES, "specs/quiet.mjs.md": "Export `quiet`.\n"})
    both_asked = threading.Barrier(2, timeout=60)

    def reply(request):
        if target_of(request) == "src/index.mjs":
            return USES_HELPER
        both_asked.wait()
        return HELPER

    assert len((await project.generate(reply)).written) == 3


async def test_only_the_stale_module_is_generated(project):
    project.write({**TWO_MODULES, "src/index.mjs": USES_HELPER})
    outcome = await project.generate(HELPER)
    assert (outcome.written, len(project.requests)) == (["src/loud.mjs"], 1)


@pytest.mark.parametrize(
    "faulty",
    [
        HELPER.replace("Upper", "Lower"),
        HELPER.replace("toUpperCase", "nothing"),
        HELPER.replace("loud", "other"),
        HELPER.replace("export ", ""),
    ],
    ids=["wrong result", "throws", "wrong export", "no export"],
)
async def test_a_fault_in_a_helper_is_repaired_there(project, faulty):
    project.write(TWO_MODULES)
    outcome = await project.generate(
        by_target({"src/loud.mjs": [faulty, HELPER], "src/index.mjs": USES_HELPER})
    )
    assert (outcome.error, project.read("src/loud.mjs")) == (None, HELPER)


async def test_an_undefined_name_is_blamed_on_its_own_file_alone(project):
    project.write(TWO_MODULES)
    forgets_to_import = USES_HELPER.partition("\n")[2]
    outcome = await project.generate(by_target({"src/loud.mjs": HELPER, "src/index.mjs": forgets_to_import}))
    assert outcome.attempts == {"src/loud.mjs": 1, "src/index.mjs": 3}


async def test_a_dropped_import_is_rejected_though_check_only_warns_of_it(project):
    forgets_to_import = f"[1].forEach(String);\nconst separator = path.sep;\n{GOOD}"
    outcome = await project.generate(fenced(forgets_to_import), fenced(GOOD), run_examples=False)
    assert (outcome.error, project.read()) == (None, GOOD)
    assert "`path` is not defined, so loading may throw" in project.requests[1].prompt


async def test_one_bad_module_keeps_the_good_one_from_being_written(project):
    project.write(TWO_MODULES)
    before = project.state()
    outcome = await project.generate(by_target({"src/loud.mjs": HELPER, "src/index.mjs": WRONG}))
    assert (outcome.ok, project.state()) == (False, before)
    assert max(outcome.attempts.values()) == 3


async def test_a_helper_must_keep_what_unchanged_code_imports(project):
    project.write({**TWO_MODULES, "src/index.mjs": USES_HELPER})
    outcome = await project.generate(HELPER.replace("loud", "other"), HELPER, run_examples=False)
    assert (outcome.error, project.read("src/loud.mjs")) == (None, HELPER)
    assert "missing-export" in project.requests[1].prompt


@pytest.mark.parametrize(
    ("spec", "broken"),
    [("late.mjs.md", "export let a; let a;\n"), ("late.py.md", "def f(:\n"), ("late.json.md", "[NaN]\n")],
)
async def test_a_module_that_nothing_imports_is_checked_too(project, spec, broken):
    project.write({"src/index.mjs": GOOD, f"specs/{spec}": "Loaded late.\n"})
    outcome = await project.generate(fenced(broken), attempts=1)
    assert f"src/{spec.removesuffix('.md')} failed its one attempt" in outcome.error


async def test_modules_that_import_each_other(project):
    project.write(
        {**TWO_MODULES, "specs/loud.mjs.md": "Uses mark.mjs.\n", "specs/mark.mjs.md": "Uses loud.mjs.\n"}
    )
    replies = {
        "src/index.mjs": USES_HELPER,
        "src/loud.mjs": f"import {{ mark }} from './mark.mjs';\n{HELPER}",
        "src/mark.mjs": "import { loud } from './loud.mjs';\nexport const mark = (text) => loud(text);\n",
    }
    outcome = await project.generate(by_target(replies))
    assert (outcome.error, outcome.cost.calls) == (None, 3)


COMMONJS_HELPER = "exports.loud = (text) => text.toUpperCase();\n"
COMMONJS_ENTRY = "const { loud } = require('./loud');\nexports.action = (args) => loud(args.promptText);\n"
PYTHON_HELPER = "def loud(text):\n    return text.upper()\n"
PYTHON_ENTRY = "from .loud import loud\n\n\ndef action(args):\n    return loud(args['promptText'])\n"
FORWARDING = {
    "star": (USES_HELPER, "export * from './inner.mjs';\n", "inner.mjs", HELPER),
    "no extension": (COMMONJS_ENTRY, "module.exports = require('./inner');\n", "inner.js", COMMONJS_HELPER),
    "folder": (COMMONJS_ENTRY, "module.exports = require('./lib');\n", "lib/index.js", COMMONJS_HELPER),
    "python star": (PYTHON_ENTRY, "from .inner import *\n", "inner.py", PYTHON_HELPER),
    "python package": (PYTHON_ENTRY, "from .lib import loud\n", "lib/__init__.py", PYTHON_HELPER),
}


@pytest.mark.parametrize("case", FORWARDING)
async def test_a_module_may_forward_one_that_is_not_yet_written(project, case):
    entry, forwarder, inner, helper = FORWARDING[case]
    suffix = os.path.splitext(inner)[1]
    (project.folder / "specs/index.mjs.md").unlink()
    project.write(
        {
            f"specs/index{suffix}.md": f"## Dependencies\n- loud{suffix} - loud : shouts\n",
            f"specs/loud{suffix}.md": "## Main Functions\n- loud (text): gives the text in capitals\n",
            f"specs/{inner}.md": f"Does the work for loud{suffix}.\n",
        }
    )
    replies = {f"src/index{suffix}": entry, f"src/loud{suffix}": forwarder, f"src/{inner}": helper}
    outcome = await project.generate(by_target(replies))
    assert (outcome.error, outcome.cost.calls) == (None, 3)


async def test_an_invented_import_in_an_early_module_is_repaired_there(project):
    project.write(TWO_MODULES)
    invents = f"import './nowhere.mjs';\n{HELPER}"
    outcome = await project.generate(
        by_target({"src/loud.mjs": [invents, HELPER], "src/index.mjs": USES_HELPER})
    )
    assert (outcome.error, outcome.attempts) == (None, {"src/loud.mjs": 2, "src/index.mjs": 1})


async def test_a_fault_in_code_that_is_not_generated_stops_the_repairs(project):
    project.write({**TWO_MODULES, "src/index.mjs": USES_HELPER + "let a; let a;\n"})
    outcome = await project.generate(HELPER)
    assert "fault elsewhere" in outcome.error
    assert (outcome.written, outcome.cost.calls) == ([], 1)


async def test_a_python_skill_of_two_modules(project):
    (project.folder / "specs/index.mjs.md").unlink()
    project.write({"specs/index.py.md": "Use `loud` of loud.py.\n", "specs/loud.py.md": "Define `loud`.\n"})
    entry = 'from .loud import loud\n\n\ndef action(args):\n    return loud(args["promptText"])\n'
    replies = {
        "src/index.py": ["import shout_it\n" + entry, entry],
        "src/loud.py": "import re\n\n\ndef loud(text):\n    return text.upper()\n",
    }
    outcome = await project.generate(by_target(replies))
    assert (outcome.error, outcome.verified.examples, project.read("src/index.py")) == (None, 1, entry)
    assert "`from .loud import loud`" in project.requests[1].prompt
    assert sorted(path.name for path in (project.folder / "src").iterdir()) == ["index.py", "loud.py"]


async def test_scripted_replies_verify_a_skill_that_calls_the_model(project):
    project.write({"examples.toml": EXAMPLES + 'replies = ["HI"]\n'})
    asks = "export const action = ({ llmAgent, promptText }) => llmAgent.executePrompt(promptText);\n"
    assert (await project.generate(asks)).verified.examples == 1
    assert len(project.requests) == 1


async def test_says_so_when_another_entry_hides_the_generated_one(project):
    project.write({"src/index.mjs": GOOD, "specs/index.py.md": "The same in Python.\n"})
    outcome = await project.generate("def action(args):\n    return 1\n")
    assert "src/index.py is not the entry while src/index.mjs exists." in outcome.notes


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script")
async def test_code_that_node_could_not_judge_is_not_written(project, monkeypatch):
    write_files(project.root, {"node": "#!/bin/sh\nexit 1\n"})
    (project.root / "node").chmod(0o755)
    monkeypatch.setenv("CSKILL_NODE", str(project.root / "node"))
    outcome = await project.generate(GOOD, run_examples=False)
    assert "could not be fully checked" in outcome.error
    assert outcome.written == []
