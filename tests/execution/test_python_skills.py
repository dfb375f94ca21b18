import os
import py_compile

import pytest

from tests.support.workspaces import ENTRY, read_tree


async def test_args_has_the_same_keys_as_in_javascript(workspace):
    workspace.python_skill("python", "def action(args): return sorted(args)")
    workspace.skill("javascript", "export const action = (args) => Object.keys(args).sort();")
    context = {"tenant": 1}
    assert await workspace.result("python", context=context) == await workspace.result(
        "javascript", context=context
    )


async def test_src_is_a_package_and_no_bytecode_is_left(workspace):
    files = {
        "src/impl.py": "from .parts.text import shout\nasync def run(args): return shout(args['promptText'])",
        "src/parts/text.py": "import random\nshout = str.upper",
    }
    workspace.python_skill("demo", "from .impl import run as action", files)
    (workspace.root / "random.py").write_text("raise SystemExit('the workspace is not on the import path')")
    before = read_tree(workspace.root)
    assert await workspace.result() == "HI"
    assert read_tree(workspace.root) == before


async def test_stale_bytecode_is_ignored(workspace):
    workspace.python_skill("demo", "def action(args): return 1")
    entry = workspace.root / "skills/demo/src/index.py"
    py_compile.compile(str(entry))
    written = entry.stat().st_mtime_ns
    entry.write_text("def action(args): return 2")
    os.utime(entry, ns=(written, written))
    assert await workspace.result() == 2


async def test_javascript_comes_before_python(workspace):
    workspace.skill("demo", ENTRY, {"src/index.py": "def action(args): return 'python'"})
    assert await workspace.result() == "HI"


@pytest.mark.parametrize(
    ("entry", "phase", "name", "message", "line"),
    [
        ("\ndef action(args:\n", "load", "SyntaxError", "never closed", 2),
        ("\nfrom .gone import action", "load", "ModuleNotFoundError", "'src.gone'", 2),
        ("def run(args): pass", "load", None, "no `action`", 1),
        ("action = 3", "load", None, "not a function", 1),
        ("import json\ndef action(args):\n    json.loads('{')", "action", "JSONDecodeError", "Expecting", 3),
        ("async def action(args):\n    args['nope']", "action", "KeyError", "nope", 2),
        ("def action(args): return {1}", "result", None, "set", 1),
        ("def action(args): return float('nan')", "result", None, "JSON", 1),
        ("import sys\ndef action(args): sys.exit(3)", "crash", None, "sys.exit(3)", 2),
        (
            "def action(args):\n    args['mainAgent'].buildSkills()",
            "action",
            "AttributeError",
            "Node library",
            2,
        ),
    ],
)
async def test_failures(workspace, entry, phase, name, message, line):
    workspace.python_skill("demo", entry)
    error = (await workspace.run()).error
    assert (error.phase, error.name, workspace.places(error)) == (
        phase,
        name,
        [f"skills/demo/src/index.py:{line}"],
    )
    assert message in error.message


@pytest.mark.parametrize(("define", "wait"), [("def", ""), ("async def", "await ")])
async def test_calls_block_in_a_plain_function_and_are_awaited_in_an_async_one(workspace, define, wait):
    workspace.skill("shout", ENTRY)
    workspace.python_skill(
        "demo",
        f"""{define} action(args):
    llm, agent = args["llmAgent"], args["recursiveAgent"]
    return [
        {wait}llm.executePrompt("a", {{"responseShape": "json"}}),
        {wait}llm.execute_prompt("b", response_shape="json"),
        {wait}llm.complete(prompt="c"),
        ({wait}agent.executePrompt("d", {{"skillName": "shout"}}))["result"],
        ({wait}args["mainAgent"].execute_skill("shout", "e")).result,
        agent.getSkillRecord("Shout").descriptor.name,
    ]""",
    )
    assert await workspace.result(replies=["[1]", "[2]", "[3]"]) == [[1], [2], "[3]", "D", "E", "shout"]


async def test_calls_and_session_memory_cross_languages_both_ways(workspace):
    workspace.skill(
        "demo",
        f"""export async function action(args) {{
            args.sessionMemory.set('path', ['js']).set('live', action).set('doomed', 1);
            const {{ result }} = await {workspace.calling("middle", context="{ ...args }")};
            return [result, [...args.sessionMemory.keys()], args.sessionMemory.get('path')];
        }}""",
    )
    workspace.python_skill(
        "middle",
        """def action(args):
    args["sessionMemory"]["path"].append("py")
    args["sessionMemory"].delete("doomed")
    return [args["tenant"], args["mainAgent"].executeSkill("last", "x", context=args["context"]).result]""",
    )
    workspace.skill(
        "last", "export const action = ({ sessionMemory }) => sessionMemory.get('path').push('js');"
    )
    outcome = await workspace.run(context={"tenant": "t", "sessionId": "s"})
    assert outcome.result == [["t", 3], ["path", "live"], ["js", "py", "js"]]
    assert [(call.name, call.depth) for call in outcome.calls] == [("middle", 0), ("last", 1)]


async def test_a_stack_crosses_languages(workspace):
    workspace.skill("demo", f"export const action = (args) =>\n  {workspace.calling('middle')};")
    workspace.python_skill("middle", "def action(args):\n\n    args['mainAgent'].executeSkill('last', '')")
    workspace.python_skill("last", "def action(args): 1 / 0")
    error = (await workspace.run()).error
    assert error[:3] == ("action", "division by zero (in the skill `last`)", "ZeroDivisionError")
    places = ["skills/last/src/index.py:1", "skills/middle/src/index.py:3", "skills/demo/src/index.mjs:2"]
    assert workspace.places(error) == places


async def test_the_depth_limit_spans_languages(workspace):
    workspace.skill("demo", f"export const action = (args) => {workspace.calling('back')};")
    workspace.python_skill("back", "def action(args): return args['mainAgent'].executeSkill('demo', '')")
    assert "depth limit of 8" in (await workspace.run()).error.message


async def test_an_abort_reaches_a_python_skill(workspace):
    workspace.python_skill(
        "slow",
        """import pathlib, time
def action(args):
    pathlib.Path("started").touch()
    while not args["signal"].aborted:
        time.sleep(0.01)
    pathlib.Path("aborted").touch()""",
    )
    workspace.skill(
        "demo",
        """import { existsSync } from 'node:fs';
        async function appears(file) {
            while (!existsSync(file)) await new Promise((resolve) => setTimeout(resolve, 10));
        }
        export async function action({ mainAgent }) {
            const controller = new AbortController();
            mainAgent.executeSkill('slow', '', { signal: controller.signal }).catch(() => {});
            await appears('started');
            controller.abort();
            await appears('aborted');
            return 'seen';
        }""",
    )
    assert await workspace.result() == "seen"


async def test_new_code_in_a_scratch_copy_loads_as_if_in_place(workspace):
    workspace.skill("demo", None)
    source = workspace.root / "skills/demo/src"
    files = {
        str(source / "index.py"): "from .new.part import value\ndef action(args): return [value, __file__]",
        str(source / "new/part.py"): "value = 'é'",
    }
    assert await workspace.result(files=files) == ["é", str(source / "index.py")]
    assert not source.exists()
