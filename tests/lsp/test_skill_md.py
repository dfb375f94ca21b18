"""Running, testing and drafting a `SKILL.md` skill through the server."""

import json
import os
import tomllib

import pytest

from tests.support.lsp_client import FULL_CAPABILITIES, ResponseError, position
from tests.support.workspaces import read_tree, skill_files, write_files
from tests.testing.commands import example, needs_guard

SKILL = ".claude/skills/rows"
PAGE, MORE, SCRIPT, EXAMPLES = (
    f"{SKILL}/{it}" for it in ("SKILL.md", "references/more.md", "scripts/count.py", "examples.toml")
)
FRONT = "---\nname: rows\ndescription: Counts rows.\n---\n"
COUNTS, VAGUE = "python scripts/count.py data.csv", "python scripts/count.py <file>"
WRITES, CRASHES = "python scripts/count.py \\\n  data.csv > count.txt", "python scripts/count.py --all"
FILES = {
    ".git/HEAD": "",
    "data.csv": "a\nb\n",
    PAGE: f"{FRONT}```sh\n{COUNTS}\n{VAGUE}\n{WRITES}\n```\nSee [more](references/more.md).\n",
    MORE: f"Run `{CRASHES}`, or `python scripts/count.py --none`.\n",
    SCRIPT: """\
import sys
if sys.argv[1] == "--all":
    print(1 / 0)
print(0 if sys.argv[1] == "--none" else len(open(sys.argv[1]).readlines()))
""",
}
TESTED = {**FILES, EXAMPLES: example("python scripts/count.py --none", "none", result='"0"')}
WITH_BOX = {"promptBox": True}


def lenses(client, name):
    return [(it["range"]["start"]["line"], it["command"]["title"]) for it in client.ask("codeLens", name)]


def lens_at(client, name, line):
    return next(it for it in client.ask("codeLens", name) if it["range"]["start"]["line"] == line)


def logged(client):
    return client.wait(lambda: client.sent("window/logMessage"))[-1]["message"]


def test_each_command_has_a_lens_and_an_action_that_run_it_in_a_copy(serve):
    client = serve(FILES)
    before = read_tree(client.root)
    assert lenses(client, PAGE) == [(0, "Draft examples"), (5, "Run"), (7, "Run")]
    assert lenses(client, MORE) == [(0, f"Run {CRASHES}"), (0, "Run python scripts/count.py --none")]
    assert list(client.actions(PAGE, 6)) == ["Draft examples"]
    assert list(client.actions(MORE)) == [title for _, title in lenses(client, MORE)]

    client.invoke(lens_at(client, PAGE, 5))
    assert client.message("rows")["message"] == "rows printed: 2"
    client.invoke(client.actions(PAGE, 8)["Run python scripts/count.py data.csv > count.txt"])
    assert (
        logged(client) == "rows printed:\n(nothing)\n\n--- changed, in the scratch copy only ---\ncount.txt"
    )
    assert read_tree(client.root) == before


def test_lenses_follow_unsaved_text_and_the_pages_that_it_leads_to(serve):
    client = serve(FILES, FULL_CAPABILITIES)
    client.open(PAGE)
    client.open(MORE)
    assert len(lenses(client, MORE)) == 2
    client.change(PAGE, f"{FRONT}\n`python scripts/count.py é.csv`\n")
    client.wait(lambda: client.sent("workspace/codeLens/refresh"))
    assert lenses(client, MORE) == []
    assert lens_at(client, PAGE, 5)["command"]["arguments"][0]["prompt"] == "python scripts/count.py é.csv"


@pytest.mark.skipif(os.name == "nt", reason="needs a symlink")
def test_a_lens_works_under_each_name_of_a_linked_skill(serve):
    client = serve(FILES)
    (client.root / ".agents").mkdir()
    (client.root / ".agents/skills").symlink_to("../.claude/skills")
    for page in (PAGE, ".agents/skills/rows/SKILL.md"):
        [argument] = lens_at(client, page, 5)["command"]["arguments"]
        assert client.execute("cskill.run", **argument | {"background": False})["result"] == "2\n"


def test_a_placeholder_is_for_the_prompt_box_and_is_never_run(serve):
    client = serve(FILES, options=WITH_BOX)
    assert lenses(client, PAGE) == [(0, "Run"), (0, "Draft examples"), (5, "Run"), (6, "Run…"), (7, "Run")]
    [argument] = lens_at(client, PAGE, 6)["command"]["arguments"]
    assert {"prompt": VAGUE, "scratch": True, "edit": True}.items() <= argument.items()
    with pytest.raises(ResponseError, match="placeholder"):
        client.execute("cskill.run", **argument | {"background": False})


def test_the_prompt_box_is_given_the_documented_commands(serve):
    client = serve(FILES)
    question = {"skill": client.uri(SKILL), "text": "pyth", "position": position(0, 2)}
    answer = client.request("cskill/prompt", question)
    assert [(it["prompt"], it["edit"]) for it in answer["commands"]][:4] == [
        (COUNTS, False),
        (VAGUE, True),
        (WRITES, False),
        (CRASHES, False),
    ]
    whole = {"start": position(0), "end": position(0, 4)}
    assert answer["completions"]["items"][0]["textEdit"] == {"range": whole, "newText": COUNTS}
    assert client.execute("cskill.run", skill=SKILL, dryRun=True) == {"ok": True}
    with pytest.raises(ResponseError, match="no debugger"):
        client.execute("cskill.run", skill=SKILL, dryRun=True, inspect=True)
    with pytest.raises(ResponseError, match="Give it a command"):
        client.execute("cskill.run", skill=SKILL)


def test_a_crash_leads_to_the_scripts_line_and_marks_it(serve):
    client = serve(FILES)
    error = client.execute("cskill.run", skill=SKILL, prompt=CRASHES, scratch=True)["error"]
    assert (error["name"], error["message"]) == ("exit code 1", "ZeroDivisionError: division by zero")
    [frame] = error["frames"]
    assert (frame["location"]["uri"], frame["location"]["range"]["start"]) == (
        client.uri(SCRIPT),
        position(2, 4),
    )
    assert client.settled_rules() == {SCRIPT: ["run-failed"]}
    assert not client.execute("cskill.run", skill=SKILL, prompt="exit 3", scratch=True)["ok"]
    assert client.settled_rules() == {}


def test_a_lenss_run_is_saved_as_an_example_that_passes(serve):
    client = serve(FILES)
    [argument] = lens_at(client, PAGE, 7)["command"]["arguments"]
    reply = client.execute("cskill.run", **argument | {"background": False})
    assert (reply["engine"], reply["changedFiles"]) == ("shell", ["count.txt"])
    client.execute("cskill.saveExample", id=reply["id"], name="writes")
    [saved] = tomllib.loads((client.root / EXAMPLES).read_text())["example"]
    assert (saved["command"], saved["files"]) == (WRITES, {"data.csv": "a\nb\n"})
    assert saved["files_after"]["count.txt"].strip() == "2"
    (client.root / "data.csv").unlink()
    assert client.execute("cskill.test", skill=SKILL)["passed"] == 1


def test_further_commands_see_the_files_of_the_first_and_are_saved_with_it(serve):
    client = serve(FILES)
    assert client.execute("cskill.run", skill=SKILL, prompt=WRITES, scratch=True, open=True, id="1")["open"]
    again = "python scripts/count.py count.txt"
    assert client.execute("cskill.nextTurn", id="1", prompt=again)["result"] == "1\n"
    client.execute("cskill.saveExample", id="1", name="twice")
    [saved] = tomllib.loads((client.root / EXAMPLES).read_text())["example"]
    assert [turn["command"] for turn in saved["then"]] == [again]
    assert client.execute("cskill.test", skill=SKILL)["passed"] == 1


def test_examples_are_listed_run_measured_and_updated(serve):
    client = serve(TESTED)
    assert [it["name"] for it in client.skills()["rows"]["examples"]] == ["none"]
    assert [it["name"] for it in client.request("workspace/symbol", {"query": "none"})] == ["none"]
    assert lenses(client, PAGE)[:2] == [(0, "Run: none"), (0, "Test")]
    assert lenses(client, EXAMPLES) == [(0, "Run"), (0, "Test")]
    client.invoke(lens_at(client, PAGE, 0))
    client.message("rows printed: 0")
    counts = client.execute("cskill.test", skill=SKILL, coverage=True)["lineCounts"]
    assert counts == {client.uri(SCRIPT): {"1": 1, "2": 1, "3": 0, "4": 1}}
    write_files(client.root, {SCRIPT: "print('nothing')\n"})
    assert client.execute("cskill.test", skill=SKILL, update=True)["ok"]
    assert "nothing" in (client.root / EXAMPLES).read_text()


def test_a_watched_example_runs_again_when_its_script_or_its_data_changes(serve):
    code, data = f"{SKILL}/scripts/show.sh", f"{SKILL}/scripts/show.sh.txt"
    shows = example("sh scripts/show.sh", result='"a"')
    client = serve({**FILES, code: 'cat "$0.txt"', data: "a", EXAMPLES: shows})

    def after(name, text):
        write_files(client.root, {name: text})
        changes = [{"uri": client.uri(name), "type": 2}]
        reply = client.execute("cskill.test", skill=SKILL, watch=True, changes=changes)
        return [it["ok"] for it in reply["skills"][0]["examples"]]

    assert client.execute("cskill.test", skill=SKILL, watch=True)["passed"] == 1
    assert after(data, "b") == [False]
    assert after(data, "a") == [True]
    assert after(code, "") == [False]


@needs_guard
def test_a_draft_is_previewed_with_its_findings_at_their_commands(serve):
    client = serve(FILES)
    reply = client.execute("cskill.draft", skill=SKILL, dryRun=True)
    [finding] = reply["skills"][0]["findings"]
    assert (finding["prompt"], finding["location"]["uri"]) == (CRASHES, client.uri(MORE))
    assert EXAMPLES not in read_tree(client.root)
    client.execute("cskill.draft", skill=SKILL, preview=reply["preview"]["id"])
    assert read_tree(client.root)[EXAMPLES].decode() == reply["preview"]["files"][0]["after"]
    assert client.execute("cskill.test", skill=SKILL)["passed"] == 1


def test_prose_offers_nothing_to_run_until_it_has_a_script(serve):
    client = serve({PAGE: FRONT, "cskill.toml": "runtime = 'recursive'"}, options=WITH_BOX)
    listed = client.request("cskill/skills", {})
    assert ([it["runs"] for it in listed["skills"]], listed["agents"]) == ([False], [])
    assert (lenses(client, PAGE), client.actions(PAGE)) == ([], {})
    write_files(client.root, {SCRIPT: ""})
    client.wait(lambda: client.sent("cskill/skillsChanged"))
    assert client.skills()["rows"]["runs"]
    assert list(client.actions(PAGE)) == ["Run", "Draft examples"]


def test_beside_a_code_skill_the_text_has_no_runs_of_its_own(serve):
    examples = '[[example]]\nname = "shouts"\nprompt = "hi"\nresult = "HI"\n'
    own = {"SKILL.md": FILES[PAGE], "scripts/count.py": "", "examples.toml": examples}
    client, page = serve(skill_files("rows", files=own)), "skills/rows/SKILL.md"
    listed = client.request("cskill/skills", {})["skills"]
    assert [(it["kind"], it["runs"], len(it["examples"])) for it in listed] == [
        ("cskill", True, 1),
        ("skill", False, 0),
    ]
    assert (lenses(client, page), client.actions(page, 5)) == ([], {})
    assert client.execute("cskill.run", skill=page, prompt="hi")["result"] == "HI"


def test_an_untrusted_workspace_runs_no_command(serve):
    client = serve(TESTED, options={"trusted": False})
    assert (lenses(client, PAGE), client.actions(PAGE, 5)) == ([], {})
    with pytest.raises(ResponseError, match="not trusted"):
        client.execute("cskill.run", skill=SKILL, prompt="echo > made")
    assert "made" not in read_tree(client.root)


def test_examples_have_the_keys_of_a_command(serve):
    text = f'[[example]]\ncommand = "a"\n\nreplies = [{{  }}]\ncalls = ["r"]\nprompt = {json.dumps("{}")}\n'
    client = serve({**FILES, EXAMPLES: text})

    def offered(*at):
        return {it["label"] for it in (client.ask("completion", EXAMPLES, at) or {"items": []})["items"]}

    assert {"name", "files", "error"} <= offered(2, 0)
    assert offered(2, 0).isdisjoint({"command", "context", "asked", "model"})
    assert offered(3, 13) == offered(4, 11) == offered(5, 11) == set()
    assert "command line" in client.ask("hover", EXAMPLES, (1, 2))["contents"]["value"]
    assert client.ask("hover", EXAMPLES, (5, 2)) is None


def test_a_new_skill_has_the_kind_that_its_folder_loads(serve):
    client = serve({".git/HEAD": ""})
    for_agents = {"folder": client.uri(".claude/skills"), "name": "greet"}
    assert client.execute("cskill.new", name="greet", dryRun=True)["kind"] == "cskill"
    assert client.execute("cskill.new", **for_agents, dryRun=True)["kind"] == "skill"
    assert client.execute("cskill.new", **for_agents)["open"] == client.uri(".claude/skills/greet/SKILL.md")
    assert client.execute("cskill.test", skill=".claude/skills/greet")["passed"] == 1
    assert "not installed" in client.execute("cskill.new", name="desk", kind="oskill")["notes"][0]
