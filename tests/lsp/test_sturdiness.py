"""The server comes through, and leaves nothing behind."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time

import psutil
import pytest

from tests.support.lsp_client import PATIENCE, ResponseError, server_after
from tests.support.workspaces import ENTRY, skill_files, write_files

INDEX = "skills/demo/src/index.mjs"
NO_ACTION = "export const run = () => 1;\n"
DUPLICATE = "const a = 1, a = 2;\n" + ENTRY
"""Only Node sees this fault."""
SPINS = "export const action = () => { console.log(1); return new Promise(() => setInterval(Date, 9)); };"


def with_rule(body):
    return server_after(
        "from cskill.rules.registry import RULES",
        "def check(context):",
        f"    {body}",
        "    return ()",
        "RULES['prompt-field'] = RULES['prompt-field']._replace(check=check)",
    )


def all_end(processes):
    def is_gone(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    deadline = time.monotonic() + PATIENCE
    while not all(map(is_gone, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return all(map(is_gone, processes))


@pytest.mark.parametrize("ending", ["exit", "end of input", "signal", "parent"])
def test_however_it_ends_no_child_is_left(launch, ending):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor:
        client = launch(skill_files("demo", SPINS)).initialize(processId=editor.pid)
        client.skills()
        client.begin_command("cskill.run", skill=INDEX, id="1")
        client.wait(lambda: client.sent("cskill/runEvent"))
        children = psutil.Process(client.process.pid).children(recursive=True)
        assert len(children) >= 2
        if ending == "exit":
            assert client.request("shutdown") is None
            client.notify("exit", None)
        elif ending == "end of input":
            client.process.stdin.close()
        elif ending == "signal":
            client.process.send_signal(signal.SIGTERM)
        else:
            editor.kill()
        assert client.process.wait(PATIENCE) == (0 if ending == "exit" else 1)
        editor.kill()
    assert all_end(children)


def test_requests_out_of_turn_are_refused(launch):
    client = launch()
    with pytest.raises(ResponseError) as early:
        client.skills()
    client.initialize().request("shutdown")
    with pytest.raises(ResponseError) as late:
        client.skills()
    assert (early.value.code, late.value.code) == (-32002, -32600)


def test_malformed_messages_are_answered_and_survived(serve):
    client = serve(skill_files())
    for body, code in [
        (b"{not json", -32700),
        (b"\xff\xfe", -32700),
        (b"[]", -32600),
        (b"[" * 100_000, -32700),
    ]:
        client.send_body(body)
        with pytest.raises(ResponseError) as error:
            client.finish(None)
        assert error.value.code == code
    for method, params, code in [
        ("no/such", {}, -32601),
        (7, {}, -32600),
        ("textDocument/hover", {"position": "here"}, -32602),
        ("textDocument/hover", None, -32602),
        ("workspace/executeCommand", {"command": "cskill.run", "arguments": ["skill"]}, -32803),
    ]:
        with pytest.raises(ResponseError) as error:
            client.request(method, params)
        assert error.value.code == code
    client.send_bytes(b"stray words\r\n\r\nContent-Length: many\r\n\r\n")
    client.send(id="never-asked", result=None)
    for method in ("textDocument/didOpen", "textDocument/didChange", "$/cancelRequest", "no/such"):
        client.notify(method, {"textDocument": 5, "id": []})
    client.notify("textDocument/didClose", {"textDocument": {"uri": client.uri("never/opened")}})
    client.open(INDEX)
    client.change(INDEX, "export { action as run };", (90, 5), (80, 2))
    client.change(INDEX, "", (0, 0), (0, 7))
    assert client.ask("hover", INDEX, (500, 500)) is None
    assert client.settled_rules() == {INDEX: ["missing-action"]}


def test_a_stray_print_does_not_break_the_framing(serve):
    client = serve(skill_files("demo", NO_ACTION), command=with_rule("print('stray', flush=True)"))
    assert client.settled_rules() == {INDEX: ["missing-action"]}


def test_a_rule_that_raises_spoils_no_other(serve):
    client = serve(skill_files("demo", NO_ACTION), command=with_rule("1 / 0"))
    assert client.settled_rules() == {INDEX: ["missing-action"], "skills/demo/cskill.md": ["internal-error"]}


def test_slow_checking_holds_up_neither_initialize_nor_cancelling(launch, tmp_path):
    gate = tmp_path / "gate"
    waiting = f"import os, time\n    while not os.path.exists({str(gate)!r}): time.sleep(0.01)"
    client = launch(skill_files(), command=with_rule(waiting)).initialize()
    client.open(INDEX)
    question = client.begin("workspace/symbol", {"query": ""})
    client.notify("$/cancelRequest", {"id": question})
    with pytest.raises(ResponseError) as error:
        client.finish(question)
    assert error.value.code == -32800
    for _ in range(20):
        client.change(INDEX, NO_ACTION)
    version = client.change(INDEX, DUPLICATE)
    assert client.execute("cskill.run", skill=INDEX, prompt="hi")["result"] == "HI"
    gate.touch()
    client.skills()
    (only,) = client.sent("textDocument/publishDiagnostics")
    assert (only["version"], only["diagnostics"][0]["code"]) == (version, "syntax-error")


def test_modules_in_the_workspace_are_not_imported(serve):
    planted = {f"{name}.py": "open('imported', 'w')" for name in ("random", "json", "asyncio", "jedi")}
    script = os.path.join(sysconfig.get_path("scripts"), "cskill")
    client = serve({**skill_files("demo", NO_ACTION), **planted}, command=[script, "server"])
    assert client.settled_rules() == {INDEX: ["missing-action"]}
    assert not (client.root / "imported").exists()


def test_a_killed_node_helper_is_replaced(serve):
    client = serve(skill_files())
    client.open(INDEX)
    for round_ in range(4):
        client.skills()
        helpers = psutil.Process(client.process.pid).children()
        assert helpers
        for helper in helpers:
            helper.kill()
        assert all_end(helpers)
        client.change(INDEX, f"{DUPLICATE}// {round_}")
        assert client.settled_rules() == {INDEX: ["syntax-error"]}


def test_a_deleted_root_clears_all_and_may_come_back(serve):
    files = skill_files("demo", DUPLICATE)
    client = serve(files)
    client.wait_for_rules({INDEX: ["syntax-error"]})
    shutil.rmtree(client.root)
    client.wait_for_rules({})
    write_files(client.root, {**files, **skill_files("new")})
    client.wait_for_rules({INDEX: ["syntax-error"]})
    assert client.execute("cskill.run", skill="skills/new", prompt="hi")["result"] == "HI"


def test_a_branch_switch_ends_with_the_right_diagnostics(serve):
    def branch(numbers, faulty):
        files = {}
        for n in numbers:
            files |= skill_files(f"s{n}", NO_ACTION if n % 50 == faulty else f"{ENTRY}// {faulty}")
        return files, {f"skills/s{n}/src/index.mjs": ["missing-action"] for n in numbers if n % 50 == faulty}

    files, expected = branch(range(600), 1)
    client = serve(files)
    assert client.settled_rules() == expected
    files, expected = branch(range(300, 900), 2)
    for number in range(300):
        shutil.rmtree(client.root / f"skills/s{number}")
    write_files(client.root, files)
    client.wait_for_rules(expected)
    assert len(client.skills()) == 600


@pytest.mark.skipif(os.name == "nt", reason="named pipes")
def test_hostile_files_spoil_neither_questions_nor_other_skills(serve):
    deep = "export const action = (a) => " + "[" * 50_000 + "a." + "]" * 50_000
    files = {
        **skill_files("deep", deep),
        **skill_files("binary", b"\0\xff" * 999),
        **skill_files("pipe", None),
    }
    client = serve({**files, **skill_files("demo", NO_ACTION), "skills/loop": {"symlink": "loop"}})
    (client.root / "skills/pipe/src").mkdir()
    os.mkfifo(client.root / "skills/pipe/src/index.mjs")
    texts = {"deep": deep, "binary": "\0\ud800'", "pipe": "", "loop": "x"}
    for name, text in texts.items():
        path = f"skills/{name}/src/index.mjs"
        client.open(path, text)
        for feature in ("completion", "hover", "definition", "prepareRename"):
            assert client.ask(feature, path, (0, len(text) // 2 + 15)) is None
        client.actions(path)
    assert client.settled_rules()[INDEX] == ["missing-action"]
