"""Runs that stay open for further turns."""

import json
import tomllib

import psutil
import pytest

from tests.execution.support import install_library
from tests.support.lsp_client import ResponseError, server_after
from tests.support.model_server import ModelServer
from tests.support.workspaces import skill_files, write_files

SKILL = "skills/demo"
CHAT = """\
import fs from 'node:fs';
let turns = 0;
export async function action({ promptText, llmAgent, tenant, user }) {
  if (promptText === 'pid') return process.pid;
  if (promptText === 'fail') throw new Error('no more');
  if (promptText === 'hang') { console.log('hanging'); await new Promise(() => setInterval(() => {}, 1000)); }
  if (promptText === 'write') fs.writeFileSync('note.txt', 'written');
  const said = promptText === 'ask' ? await llmAgent.complete({ prompt: 'why' }) : promptText;
  return [++turns, said, tenant, user].join(' ').trim();
}
"""


def begin(client, prompt, identifier="talk", **options):
    return client.execute("cskill.run", skill=SKILL, prompt=prompt, id=identifier, open=True, **options)


def say(client, prompt, **options):
    return client.execute("cskill.nextTurn", id="talk", prompt=prompt, **options)


@pytest.mark.parametrize("scratch", [False, True])
def test_a_conversation_is_saved_as_an_example_that_passes(serve, scratch):
    with ModelServer("first", "second") as model:
        client = serve(skill_files("demo", CHAT), env=model.env())
        assert begin(client, "ask", context={"tenant": "a"}, scratch=scratch)["result"] == "1 first a"
        assert say(client, "ask", context={"user": "u"})["result"] == "2 second a u"
        reply = say(client, "write")
    assert (reply["turn"], reply["open"], [call["turn"] for call in reply["calls"]]) == (3, True, [1, 2])
    assert (client.root / "note.txt").exists() != scratch

    client.execute("cskill.saveExample", id="talk", name="talks")

    text = (client.root / SKILL / "examples.toml").read_text()
    [example] = tomllib.loads(text)["example"]
    assert (example["replies"], example["then"][0]["replies"]) == (["first"], ["second"])
    assert example["then"][1].get("files_after") == ({"note.txt": "written"} if scratch else None)
    assert text.count("[[example.then]]") == 2
    assert client.execute("cskill.test", skill=SKILL)["passed"] == 1


def test_a_failed_or_cancelled_turn_ends_the_conversation(serve):
    client = serve(skill_files("demo", CHAT))
    begin(client, "hi", scratch=True)
    assert say(client, "fail")["open"] is False
    with pytest.raises(ResponseError, match="does not wait for a turn"):
        say(client, "hi")

    pid = begin(client, "pid")["result"]
    hanging = client.begin_command("cskill.nextTurn", id="talk", prompt="hang")
    client.wait(lambda: any(event["kind"] == "stdout" for event in client.sent("cskill/runEvent")))
    with pytest.raises(ResponseError, match="does not wait for a turn"):
        say(client, "too soon")
    client.notify("$/cancelRequest", {"id": hanging})
    assert client.finish(hanging)["error"]["phase"] == "cancelled"
    assert not psutil.pid_exists(pid)


def test_only_a_turn_can_time_out_and_not_the_pause_before_it(serve, tmp_path):
    # Each hang adds a byte to this file, which puts the server's clock past the time-out.
    hangs = write_files(tmp_path, {"hangs": ""}) / "hangs"
    command = server_after(
        "import asyncio, os, time",
        f"asyncio.BaseEventLoop.time = lambda _: time.monotonic() + 301 * os.path.getsize({str(hangs)!r})",
    )
    # Once the server has answered a call, it has surely begun to time the turn.
    call = "await llmAgent.complete({ prompt: 'x' }).catch(() => {})"
    entry = CHAT.replace(
        "console.log(", f"{call}; fs.appendFileSync({json.dumps(str(hangs))}, '.'); console.log("
    )
    client = serve(skill_files("demo", entry), command=command)
    begin(client, "hi", timeout=300)
    assert (
        client.execute("cskill.run", skill=SKILL, prompt="hang", timeout=300)["error"]["phase"] == "timeout"
    )
    assert say(client, "still here")["result"] == "2 still here"
    assert say(client, "hang")["error"]["phase"] == "timeout"


def test_no_process_outlives_its_conversation_or_the_server(serve):
    client = serve(skill_files("demo", CHAT))
    ended, left = (begin(client, "pid", name)["result"] for name in ("ended", "left"))
    client.execute("cskill.endRun", id="ended")
    assert (psutil.pid_exists(ended), psutil.pid_exists(left)) == (False, True)
    client.request("shutdown")
    assert not psutil.pid_exists(left)


def test_what_would_be_refused_is_known_before_the_user_is_asked(serve):
    python = skill_files("snake", None, {"src/index.py": "def action(args):\n    return 1\n"})
    client = serve({**skill_files("demo", "export const action = () => {};"), **python})
    with pytest.raises(ResponseError, match="cannot debug"):
        client.execute("cskill.run", skill="skills/snake", inspect=True, dryRun=True)
    with pytest.raises(ResponseError, match="makes no example"):
        client.execute("cskill.saveExample", id=client.execute("cskill.run", skill=SKILL)["id"], dryRun=True)
    run = client.execute("cskill.run", skill="skills/snake")["id"]
    assert client.execute("cskill.saveExample", id=run, name="trial", dryRun=True) == {"ok": True}
    assert not (client.root / "skills/snake/examples.toml").exists()


TALKS = """\
[[example]]
name = "talks"
prompt = "ask"
context = { tenant = "{{cskill.start}}" }
replies = ["first"]
files = { "seed.txt" = "sown" }

[[example.then]]
skill = "reads"
prompt = "seed.txt"
context = { user = "u" }
result = "sown"
"""
READS = "import fs from 'node:fs';\nexport const action = (it) => fs.readFileSync(it.promptText, 'utf8');\n"
TALKING = {**skill_files("demo", CHAT, {"examples.toml": TALKS}), **skill_files("reads", READS)}


def test_an_example_is_described_and_each_of_its_turns_has_its_own_outcome(serve):
    client = serve(TALKING)
    first, second = client.execute("cskill.run", skill=SKILL, example="talks", dryRun=True)["turns"]
    context = {"tenant": "{{cskill.start}}"}
    assert first == {"prompt": "ask", "context": context, "replies": ["first"]}
    assert second == {"prompt": "seed.txt", "context": {**context, "user": "u"}, "skillName": "reads"}

    for given in ({}, {**first, "then": [second]}):
        reply = client.execute("cskill.run", skill=SKILL, example="talks", **given)
        assert [it["result"] for it in (*reply["earlierTurns"], reply)] == [f"1 first {client.root}", "sown"]

    client.execute("cskill.run", skill=SKILL, example="talks", background=True)
    assert "--- turn 2: seed.txt ---\nsown" in client.message("--- turn 1: ask ---\n1 first")["message"]


def test_an_example_is_changed_and_continued_in_its_surroundings_with_no_real_model(serve):
    with ModelServer("real") as model:
        client = serve(TALKING, env=model.env())
        assert begin(client, "ask", example="talks", context={})["result"] == "1 first"
        assert say(client, "seed.txt", skillName="reads")["result"] == "sown"
        assert say(client, "write")["open"]
        assert say(client, "ask", replies=["again"])["result"] == "3 again"
        client.execute("cskill.saveExample", id="talk", name="longer")
        begin(client, "ask", example="talks")
        assert "replies ran out" in say(client, "ask")["error"]["message"]
        assert client.execute("cskill.test", skill=SKILL)["passed"] == 2
        assert (model.requests, (client.root / "note.txt").exists()) == ([], False)

        assert begin(client, "ask", example="talks", context={}, live=True)["result"] == "1 real"
        with pytest.raises(ResponseError, match="takes no `replies`"):
            say(client, "ask", replies=["again"])
        with pytest.raises(ResponseError, match=r"`replies` .* must be a list"):
            say(client, "ask", replies=[1])


CALLING = {
    **skill_files(
        "demo",
        "import '../../../shared.mjs';\n"
        "export const action = (it) => (it.promptText ? it.mainAgent.executeSkill(it.promptText, '') : 1);\n"
        "export const later = (it) => it.mainAgent.executeSkill('named', '');\n",
    ),
    **{path: text for name in ("named", "computed", "other") for path, text in skill_files(name).items()},
    "shared.mjs": "",
    "setup.mjs": "export const setup = () => ({});\n",
    "cskill.toml": "host-setup = 'setup.mjs'\n",
}


@pytest.mark.parametrize("scratch", [False, True])
def test_a_turn_knows_which_of_its_code_has_changed_whoever_changed_it(serve, scratch):
    client = serve(CALLING)
    assert begin(client, "computed", scratch=scratch)["open"]
    others = {"skills/other/src/index.mjs": "", "skills/demo/examples.toml": "", "data.json": "1"}
    write_files(client.root, CALLING | others)
    assert say(client, "", dryRun=True)["outdated"] == []

    code = [
        "setup.mjs",
        "shared.mjs",
        *(f"skills/{it}/src/index.mjs" for it in ("computed", "demo", "named")),
    ]
    write_files(client.root, {path: f"{CALLING[path]}// Changed.\n" for path in code})

    assert say(client, "", dryRun=True)["outdated"] == code
    assert "Since then setup.mjs, shared.mjs" in say(client, "")["notes"][-1]


def test_an_orchestrators_later_turn_says_that_its_planner_began_anew(serve):
    client = serve({"skills/demo/oskill.md": "# demo\n## Instructions\nAnswer.\n", **skill_files("echo")})
    install_library(client.root, "main")
    turns = [begin(client, "a", replies=[{"answer": "1"}]), say(client, "b", replies=[{"answer": "2"}])]
    assert ["knows nothing of the earlier turns" in " ".join(it["notes"]) for it in turns] == [False, True]
