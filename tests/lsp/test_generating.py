"""Generation through the server, against a loopback endpoint or a lent model."""

import os

import pytest

from tests.support.lsp_client import FULL_CAPABILITIES, NO_ANSWER, ResponseError, path_of
from tests.support.model_server import HANG, KEY, ModelServer, Status
from tests.support.workspaces import ENTRY, read_tree, skill_files, write_files

INDEX, SPEC, DESCRIPTOR = (
    f"skills/demo/{name}" for name in ("src/index.mjs", "specs/index.mjs.md", "cskill.md")
)
SPEC_ONLY = skill_files("demo", None, {"specs/index.mjs.md": "Return the prompt in capitals.\n"})
EDITED = ENTRY + "// Mine.\n"
GENERATE = "Generate from specs"


@pytest.fixture
def model():
    with ModelServer(f"Here it is:\n```js\n{ENTRY}```") as server:
        yield server


@pytest.fixture
def client(serve, model):
    return serve(SPEC_ONLY, FULL_CAPABILITIES, env=model.env())


@pytest.fixture
def generated(client):
    assert client.execute("cskill.generate", skill=SPEC)["ok"]
    return client


def code(client):
    return (client.root / INDEX).read_text()


def answer_with(client, title):
    client.handlers["window/showMessageRequest"] = lambda params: next(
        action for action in params["actions"] if action["title"] == title
    )


def test_from_a_spec_to_the_right_result(serve, model):
    client = serve(SPEC_ONLY, env=model.env())
    client.wait_for_rules({DESCRIPTOR: ["entry-not-generated"]})
    action = client.actions(DESCRIPTOR, only=["quickfix"])[GENERATE]
    assert action["command"]["command"] == "cskill.generate"
    assert not model.requests
    client.invoke(action)
    client.message("generated src/index.mjs")
    client.wait_for_rules({})
    assert client.execute("cskill.run", skill=DESCRIPTOR, prompt="hi")["result"] == "HI"
    assert all(GENERATE in client.actions(name) for name in (DESCRIPTOR, SPEC, INDEX))


def test_with_no_model_it_says_how_to_get_one_and_takes_settings_later(serve, model):
    client = serve(SPEC_ONLY)
    client.invoke(client.actions(SPEC)[GENERATE])
    assert client.message("CSKILL_MODEL_URL")["type"] == 1
    assert set(read_tree(client.root)) == set(SPEC_ONLY)
    settings = {"cskill": {"model": {"url": model.url, "name": "m", "key": KEY}}}
    client.notify("workspace/didChangeConfiguration", {"settings": settings})
    reply = client.execute("cskill.generate", skill=SPEC, force=False, dryRun=False)
    assert (reply["skills"][0]["path"], reply["skills"][0]["written"]) == ("skills/demo", ["src/index.mjs"])
    assert KEY in str(model.requests[0].headers)
    assert KEY not in str(client.received)


def test_progress_names_each_file_and_attempt(client, model):
    model.steps.insert(0, "export const run = 1;")
    client.finish(client.begin_command("cskill.generate", token="mine", skill=SPEC))
    values = [params["value"] for params in client.sent("$/progress") if params["token"] == "mine"]
    assert (values[0]["title"], values[-1]["kind"]) == ("Generating demo", "end")
    assert "src/index.mjs, attempt 2 of 3: asking the model" in [value.get("message") for value in values]


def test_a_hanging_generation_blocks_nothing_and_can_be_cancelled(client, model):
    model.steps.insert(0, HANG)
    generating = client.begin_command("cskill.generate", skill=SPEC)
    client.wait(model.asked.is_set)
    client.open(DESCRIPTOR, "# demo\n")
    assert "missing-input-format" in client.settled_rules()[DESCRIPTOR]
    client.notify("$/cancelRequest", {"id": generating})
    with pytest.raises(ResponseError) as error:
        client.finish(generating)
    assert (error.value.code, set(read_tree(client.root))) == (-32800, set(SPEC_ONLY))
    assert client.execute("cskill.generate", skill=SPEC)["ok"]


@pytest.mark.parametrize("state", ["was edited", "has unsaved changes"])
def test_work_is_replaced_only_after_a_confirmation(generated, state):
    client = generated
    write_files(client.root, {SPEC: "Shout.\n"})
    if state == "was edited":
        write_files(client.root, {INDEX: EDITED})
    else:
        client.open(INDEX)
        client.change(INDEX, EDITED)
    before = read_tree(client.root)
    for title in ("Cancel", "no such choice, so the client fails"):
        answer_with(client, title)
        assert not client.execute("cskill.generate", skill=SPEC)["ok"]
    assert state in client.sent("window/showMessageRequest")[0]["message"]
    assert read_tree(client.root) == before
    answer_with(client, "Replace")
    assert client.execute("cskill.generate", skill=SPEC)["skills"][0]["written"] == ["src/index.mjs"]


def test_a_buffer_that_the_disk_has_moved_past_is_not_unsaved_work(generated, model):
    generated.open(INDEX)
    for number in range(2):
        model.steps[:] = [f"{ENTRY}// {number}\n"]
        write_files(generated.root, {SPEC: f"Shout {number}.\n"})
        assert generated.execute("cskill.generate", skill=SPEC)["ok"]
    assert generated.sent("window/showMessageRequest") == []


def test_a_buffer_that_the_editor_reloaded_is_not_unsaved_work(generated, model):
    generated.open(INDEX)
    for number in range(3):
        model.steps[:] = [f"{ENTRY}// {number}\n"]
        write_files(generated.root, {SPEC: f"Shout {number}.\n"})
        preview = generated.execute("cskill.generate", skill=SPEC, dryRun=True)["preview"]["id"]
        reply = generated.execute("cskill.applyPreview", preview=preview, ask=False)
        assert (reply["ok"], reply["givenUp"]) == (True, [])
        generated.change(INDEX, code(generated))

    # The editor's undo of a reload brings back a text that is now nowhere else.
    generated.change(INDEX, ENTRY)
    assert "unsaved" in generated.execute("cskill.undoGenerate", skill=SPEC, ask=False)["question"]


def test_the_tab_of_a_file_that_was_deleted_before_it_opened_is_not_unsaved_work(serve, model):
    client = serve(SPEC_ONLY, FULL_CAPABILITIES, {"opensOnlySavedFiles": True}, env=model.env())
    client.open(INDEX, EDITED)

    assert client.execute("cskill.generate", skill=SPEC)["ok"]

    assert (code(client), client.sent("window/showMessageRequest")) == (ENTRY, [])


def test_an_undo_says_which_files_it_removed(generated, model):
    model.steps[:] = [EDITED]
    generated.execute("cskill.generate", skill=SPEC, force=True)
    second, first = (generated.execute(it, skill=SPEC) for it in ("cskill.undoGenerate", "cskill.undo"))
    assert (second["restored"], second["removed"]) == (["src/index.mjs"], [])
    assert first["restored"] == first["removed"] == [INDEX]


def test_a_failure_is_the_models_only_if_a_call_failed(client, model):
    write_files(
        client.root, {"skills/demo/examples.toml": '[[example]]\nname = "a"\nprompt = "a"\nresult = 1\n'}
    )
    wrong = client.execute("cskill.generate", skill=SPEC)
    model.steps[:] = [Status(401)]
    refused = client.execute("cskill.generate", skill=SPEC)
    assert [(it["ok"], it["modelFailed"]) for it in (wrong, refused)] == [(False, False), (False, True)]


def test_a_preview_is_applied_without_the_model_and_can_be_undone(client, model):
    preview = client.execute("cskill.generate", skill=SPEC, dryRun=True)["preview"]
    assert preview["files"] == [
        {"uri": client.uri(INDEX), "path": "src/index.mjs", "before": None, "after": ENTRY}
    ]
    assert set(read_tree(client.root)) == set(SPEC_ONLY)
    assert client.execute("cskill.applyPreview", preview=preview["id"])["ok"]
    assert (code(client), len(model.requests)) == (ENTRY, 1)
    client.invoke(client.actions(SPEC)["Undo the last generation"])
    client.message("removed src/index.mjs")
    assert set(read_tree(client.root)) == set(SPEC_ONLY)


def test_a_forced_preview_still_asks_before_it_replaces_edits(generated):
    write_files(generated.root, {INDEX: EDITED})
    preview = generated.execute("cskill.generate", skill=SPEC, dryRun=True, force=True)["preview"]["id"]
    assert generated.sent("window/showMessageRequest") == []
    assert not generated.execute("cskill.applyPreview", preview=preview)["ok"]
    answer_with(generated, "Replace")
    assert generated.execute("cskill.applyPreview", preview=preview)["ok"]
    assert code(generated) == ENTRY


def test_a_rejected_preview_is_never_applied(client, model):
    preview = client.execute("cskill.generate", skill=SPEC, dryRun=True)["preview"]["id"]
    client.execute("cskill.discardPreview", preview=preview)
    assert not client.execute("cskill.applyPreview", preview=preview)["ok"]
    assert client.execute("cskill.generate", skill=SPEC)["ok"]
    assert len(model.requests) == 2


def test_a_background_dry_run_shows_the_diff_and_asks(client):
    client.handlers["window/showDocument"] = lambda _: {"success": True}
    answer_with(client, "Apply")
    client.execute("cskill.generate", skill=SPEC, dryRun=True, background=True)
    client.message("generated src/index.mjs")
    assert f"+{ENTRY}" in path_of(client.sent("window/showDocument")[0]["uri"]).read_text()


def test_a_client_lends_its_model(serve):
    client = serve(SPEC_ONLY, options={"settings": {"model.editor": "fallback"}})
    client.handlers["cskill/complete"] = lambda _: 1 / 0
    assert "division by zero" in client.execute("cskill.generate", skill=SPEC)["skills"][0]["error"]
    client.handlers["cskill/complete"] = lambda _: NO_ANSWER
    generating = client.begin_command("cskill.generate", skill=SPEC)
    client.wait(lambda: len(client.sent("cskill/complete")) == 2)
    client.notify("$/cancelRequest", {"id": generating})
    client.wait(lambda: client.sent("$/cancelRequest"))
    with pytest.raises(ResponseError):
        client.finish(generating)
    asks = "export const action = ({ llmAgent }) => llmAgent.complete({ prompt: 'why' });\n"
    client.handlers["cskill/complete"] = lambda _: {"text": asks, "inputTokens": 7}
    assert client.execute("cskill.generate", skill=SPEC)["skills"][0]["inputTokens"] == 7
    assert "in capitals" in str(client.sent("cskill/complete")[-1]["messages"])
    assert client.execute("cskill.run", skill=SPEC)["result"] == asks


def test_the_generate_lens_counts_stale_modules_and_is_refreshed(generated):
    def titles():
        return [lens["command"]["title"] for lens in generated.ask("codeLens", DESCRIPTOR)]

    generated.open(DESCRIPTOR)
    assert titles() == ["Run", "Draft examples", "Generate (0 stale)"]
    write_files(generated.root, {SPEC: "Shout.\n", "skills/demo/specs/more.mjs.md": "More."})
    generated.wait(lambda: generated.sent("workspace/codeLens/refresh"))
    assert titles() == ["Run", "Draft examples", "Generate (2 stale)"]


@pytest.mark.parametrize(
    ("files", "name", "rule", "title", "expected", "calls"),
    [
        ({SPEC: "Shout.\n"}, SPEC, "stale-code", GENERATE, ENTRY, 2),
        ({SPEC: "Shout.\n"}, SPEC, "stale-code", "Mark the code as up to date", ENTRY, 1),
        ({INDEX: EDITED}, INDEX, "edited-code", "Keep the edits", EDITED, 1),
        ({INDEX: EDITED}, INDEX, "edited-code", "Generate this file again", ENTRY, 2),
        (
            {"cskill.toml": "runtime = 'recursive'"},
            INDEX,
            "will-be-overwritten",
            "Correct the modification time",
            ENTRY,
            1,
        ),
    ],
)
def test_each_diagnostic_offers_its_fix(generated, model, files, name, rule, title, expected, calls):
    write_files(generated.root, files)
    os.utime(generated.root / INDEX, (1, 1))
    generated.wait_for_rules({name: [rule]})
    action = generated.actions(name, only=["quickfix"])[title]
    assert [found["code"] for found in action["diagnostics"]] == [rule]
    answer_with(generated, "Replace")
    generated.invoke(action)
    generated.message("demo: ")
    generated.wait_for_rules({})
    assert (code(generated), len(model.requests)) == (expected, calls)


def test_an_editor_that_cannot_confirm_can_still_choose_to_replace(generated):
    write_files(generated.root, {SPEC: "Shout.\n", INDEX: EDITED})
    generated.invoke(generated.actions(INDEX)["Generate, replacing edited code"])
    generated.message("generated src/index.mjs")
    assert (code(generated), generated.sent("window/showMessageRequest")) == (ENTRY, [])


def test_an_unanswered_question_locks_nothing_and_goes_with_its_preview(generated):
    client = generated
    write_files(client.root, {INDEX: EDITED, SPEC: "Shout.\n"})
    client.handlers["window/showMessageRequest"] = lambda _: NO_ANSWER
    preview = client.execute("cskill.generate", skill=SPEC, dryRun=True)["preview"]["id"]
    applying = client.begin_command("cskill.applyPreview", preview=preview)
    client.wait(lambda: client.sent("window/showMessageRequest"))
    assert "Replace it?" in client.execute("cskill.undoGenerate", skill=SPEC, ask=False)["question"]

    client.execute("cskill.discardPreview", preview=preview)

    assert not client.finish(applying)["ok"]
    assert client.wait(lambda: client.sent("$/cancelRequest")) and code(client) == EDITED


def test_a_replaced_buffer_is_kept_and_then_shows_the_new_code(serve, model):
    client = serve(SPEC_ONLY, {"workspace": {"applyEdit": True}}, env=model.env())
    client.execute("cskill.generate", skill=SPEC)
    client.open(INDEX)
    client.change(INDEX, "// 😀 unsaved")
    reply = client.execute("cskill.generate", skill=SPEC, force=True)
    [kept] = reply["givenUp"]
    assert path_of(kept["copy"]).read_text("utf-8") == "// 😀 unsaved"
    assert str(path_of(kept["copy"])) in reply["skills"][0]["notes"][-1]
    [edit] = client.sent("workspace/applyEdit")[0]["edit"]["changes"][client.uri(INDEX)]
    assert (edit["newText"], edit["range"]["end"]) == (ENTRY, {"line": 0, "character": 13})


def test_a_preview_outlasts_the_server(client, serve):
    preview = client.execute("cskill.generate", skill=SPEC, dryRun=True)["preview"]["id"]
    assert serve().execute("cskill.applyPreview", preview=preview, skill=SPEC)["ok"]
    assert code(client) == ENTRY


def test_specs_are_written_and_updated_by_code_actions(serve):
    with ModelServer("```markdown\nShout.\n```", "```markdown\nShout, as mine.\n```") as model:
        client = serve(skill_files(), FULL_CAPABILITIES, env=model.env())
        answer_with(client, "Apply")
        client.invoke(client.actions(INDEX)["Write specs from the code"])
        assert "unproved" in client.message("wrote specs/index.mjs.md")["message"]
        write_files(client.root, {INDEX: EDITED})
        client.wait_for_rules({INDEX: ["edited-code"]})
        client.invoke(client.actions(INDEX, only=["quickfix"])["Update the spec from this edit"])
        client.wait_for_rules({})
    assert ((client.root / SPEC).read_text(), code(client)) == ("Shout, as mine.\n", EDITED)


def test_a_spec_beside_existing_code_is_not_called_up_to_date(serve):
    client = serve({**SPEC_ONLY, INDEX: ENTRY})
    lens = client.ask("codeLens", SPEC)[-1]
    assert lens["command"]["title"] == "Generate (1 not tracked)"
    client.invoke(lens)
    client.message("demo: not tracked.")
    actions = client.actions(SPEC)
    assert {"Generate this file again", "Update the spec from the code"} <= set(actions)
    client.invoke(actions["Mark the code as up to date"])
    client.message("recorded src/index.mjs")


def test_an_empty_reply_of_a_lent_model_is_one_failed_attempt(serve):
    client = serve(SPEC_ONLY, options={"settings": {"model": {"editor": "always", "concurrency": 1}}})
    replies = iter(["", ENTRY])
    client.handlers["cskill/complete"] = lambda _: {"text": next(replies)}
    assert client.execute("cskill.generate", skill=SPEC)["skills"][0]["attempts"] == {"src/index.mjs": 2}
    assert client.sent("window/showMessage") == []


def test_the_message_and_the_reply_name_the_lines_that_no_example_ran(serve):
    files = {
        **SPEC_ONLY,
        "skills/demo/examples.toml": '[[example]]\nname = "a"\nprompt = "a"\ncontains = ""\n',
    }
    with ModelServer(f"function idle() {{}}\n{ENTRY}") as model:
        client, named = serve(files, env=model.env()), "New or changed, and not run: src/index.mjs:1."
        reply = client.execute("cskill.generate", skill=SPEC, dryRun=True)
        assert named in reply["evidence"]
        assert reply["skills"][0]["notRun"] == [{"path": "src/index.mjs", "missed": [1], "doubtful": []}]
        client.invoke(client.actions(SPEC)[GENERATE])
        client.message(named)
