"""What a draft writes."""

import json

import pytest

from tests.drafting.support import JSON, PARSE, draft, examples, skill

ORDERS = f"{JSON}- `orderId` (string, required)\n- `status` (string, required; `open` | `closed`)"
SETS_STATUS = """
    let input;
    try { input = JSON.parse(args.promptText); } catch {
        return 'Expected JSON.';
    }
    const file = `data/orders/${input.orderId}.json`;
    if (!fs.existsSync(file))
        return `Order ${input.orderId} not found.`;
    if (input.status === 'open')
        return 'Still open.';
    if (input.status !== 'closed')
        throw new Error('Unknown status.');
    fs.writeFileSync(file, 'closed');
    return 'Closed.';
"""
SEED = {"cskill.toml": '[test.defaults]\nfixtures = { data = "seed" }\n', "seed/orders/a17.json": "{}"}


def test_listed_values_and_fixtures_reach_every_line_and_a_second_draft_adds_nothing(any_project):
    skill(any_project, ORDERS, SETS_STATUS)
    any_project.write(SEED)
    done = draft(any_project)
    assert done["examples"][:2] == ["status open", "status closed"]
    assert (done["coverage"]["covered"], done["findings"]) == (done["coverage"]["lines"], [])
    closed = examples(any_project)["status closed"]
    assert json.loads(closed["prompt"]) == {"orderId": "a17", "status": "closed"}
    assert (closed["result"], closed["files_after"]) == ("Closed.", {"data/orders/a17.json": "closed"})
    any_project.passes()
    before = any_project.files()
    again = draft(any_project)
    assert (again["examples"], again["coverage"], any_project.files()) == ([], done["coverage"], before)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_what_the_file_holds_stays_byte_for_byte_and_is_not_repeated(project, encoding):
    own = "# Café.\r\n[[example]]\nname = 'status closed'  # Mine.\r\n"
    own += """prompt = '{"status": "open", "orderId": "a17"}'\ncontains = 'open'"""
    skill(project, ORDERS, SETS_STATUS, files={"examples.toml": own.encode(encoding)})
    project.write(SEED)
    names = draft(project)["examples"]
    assert "status closed (2)" in names and "status open" not in names
    assert project.files()["skills/demo/examples.toml"].startswith(own.encode(encoding))
    project.passes()


def test_a_diff_writes_nothing_and_an_undo_takes_a_draft_back(project):
    skill(project, "A name.", "return `Hello, ${args.promptText}!`;")
    before = project.files()
    assert "`cskill draft`" in project.cskill("test").stdout
    shown = project.cskill("draft", "--diff")
    assert '+result = "Hello, A sample text!"\n' in shown.stdout and project.files() == before
    assert "at most 60 prompts" in shown.stderr
    assert "records what the skill does" in project.cskill("draft").stdout
    assert "cskill draft" not in project.passes()
    assert (project.cskill("undo").code, project.files()) == (0, before)


def test_text_is_written_as_the_samples_show_and_a_written_file_is_read_again(project):
    described = """\
- **operation** (string): One of `save`, `load`.
- **name** (string): The note.
- **text** (string, optional): What to save, as `text: value`.

The first token is the operation, and the second token is the name.

Examples:
- load notes"""
    code = """
        operation, name, *rest = args['promptText'].split() + ['', '']
        if operation == 'save':
            open(name, 'w').write(' '.join(rest[1:]).strip())
            return 'Saved.'
        if operation != 'load':
            raise ValueError('Unknown operation.')
        if not os.path.exists(name):
            return 'No such note.'
        return open(name).read() or 'Empty.'
    """
    skill(project, described, code, python=True)
    done = draft(project)
    assert (done["coverage"]["covered"], done["findings"]) == (done["coverage"]["lines"], [])
    [sequel] = [it for it in examples(project).values() if "then" in it]
    assert sequel["prompt"] == "save sample text: A sample text"
    assert (sequel["then"][0]["prompt"], sequel["then"][0]["result"]) == ("load sample", "A sample text")
    project.passes()


def test_a_key_that_only_the_code_reads_is_tried(project):
    code = f"{PARSE}if (input.verbose)\nreturn 'Long.';\nreturn input.title;"
    skill(project, f"{JSON}- `title` (string, required)", code)
    draft(project)
    assert examples(project)["with verbose"]["result"] == "Long."


def test_a_field_of_no_stated_type_is_tried_as_a_list(project):
    code = f"{PARSE}return input.items.reduce((sum, it) => sum + it.price, 0);"
    skill(project, "JSON with `items`.", code)
    draft(project)
    assert examples(project)["with items"]["prompt"] == '{"items": [{"price": 2}]}'


def test_what_differs_between_runs_is_left_out(project):
    code = """
        const id = Math.random().toString(36).slice(2);
        fs.writeFileSync(`${id}.log`, '');
        fs.writeFileSync('last', `id ${id} is the last`);
        return { text: `Ticket ${id} is open`, luck: Math.random(), elapsedMs: 3, day: new Date().getDate() };
    """
    skill(project, "Any text.", code.replace("elapsedMs: 3", "elapsedMs: Math.ceil(performance.now() / 1e6)"))
    draft(project)
    [kept] = examples(project).values()
    anything = "{{cskill.any}}"
    expected = {"text": f"Ticket {anything} is open", "luck": anything, "elapsedMs": anything, "day": 15}
    assert (json.loads(kept["result_json"]), kept["files_after"]) == (
        expected,
        {"last": f"id {anything} is the last"},
    )
    project.passes("--repeat", "2")


def test_an_outcome_that_is_all_chance_makes_no_example(project):
    skill(project, "Any text.", "return Math.random();")
    done = draft(project)
    assert (done["examples"], "differs from run to run" in done["notes"][0]) == ([], True)


def test_a_skill_that_lists_the_files_finds_the_new_examples_among_them(project):
    skill(project, "Any text.", "return fs.readdirSync('skills/demo').join('\\n');")
    assert draft(project)["examples"] == ["plain text"]
    project.passes()


def test_a_model_is_answered_with_the_json_that_it_was_shown(any_project):
    code = """
        const prompt = `Sort this: ${args.promptText}. Answer like {"queue": "billing"}`;
        return (await args.llmAgent.executePrompt(prompt, { responseShape: 'json' })).queue.toUpperCase();
    """
    skill(any_project, "A ticket. Example: `My card was charged twice`", code)
    assert draft(any_project)["findings"] == []
    kept = examples(any_project)["sample: My card was charged twice"]
    assert (kept["replies"], kept["result"]) == (['{"queue": "billing"}'], "BILLING")


def test_it_says_which_set_up_and_which_data_are_wanting(project):
    code = """
        if (!globalThis.folder) throw new Error('The store is not configured.');
        return fs.readFileSync(`${folder}/${JSON.parse(args.promptText).orderId}.txt`, 'utf8');
    """
    skill(project, f"{JSON}- `orderId` (string, required)", code)

    def lines_to_add():
        done = draft(project)
        assert (done["examples"], done["findings"]) == ([], [])
        return [line.strip() for line in done["notes"][0].split("\n") if line.startswith("    ")]

    setting, *module = lines_to_add()
    module[1] = "globalThis.folder = `${startDir}/store`;"
    project.write({"cskill.toml": setting, "tests/setup.mjs": "\n".join(module)})
    project.write({"cskill.toml": "\n".join([setting, *lines_to_add()]), "tests/seed/7.txt": "Seven"})
    draft(project)
    assert examples(project)["orderId 7"]["result"] == "Seven"


def test_a_refusal_is_no_success_for_having_made_a_folder(project):
    skill(project, ORDERS, f"fs.mkdirSync('data');{SETS_STATUS}")
    done = draft(project)
    assert (done["examples"], done["notes"][0].startswith("It needs data.")) == ([], True)


def test_a_skill_that_cannot_be_drafted_does_not_stop_the_others(project):
    skill(project, "Text.", "return (;", name="broken")
    skill(project, "Text.", "return 1;", name="malformed", files={"examples.toml": "[[example"})
    skill(project, "Text.", "return 1;")
    project.write({"skills/desk/oskill.md": "# desk\n## Instructions\nAnswer.\n"})
    done = project.cskill("draft", "--format", "json")
    broken, works, malformed = done.json["skills"]
    assert (done.code, works["examples"], broken["runs"] < 5) == (1, ["plain text"], True)
    assert "`load`" in broken["error"] and "Line 1" in malformed["error"]
    refused = project.cskill("draft", "desk")
    assert (refused.code, "needs an Input Format" in refused.stderr) == (2, True)


def test_a_skill_that_calls_its_host_gets_an_example(project):
    skill(project, "Any text.", "await args.sendMail(args.promptText, '1');\nreturn 'Sent';")
    setup = "export const setup = () => ({ sendMail: async () => true });"
    project.write({"cskill.toml": 'host-setup = "setup.mjs"\n', "setup.mjs": setup})
    assert draft(project)["examples"] == ["plain text"]
    assert examples(project)["plain text"]["host_calls"] == [
        {"name": "sendMail", "args": ["A sample text", "1"]}
    ]


def test_numbers_differ_and_lists_have_several_items(project):
    described = f"{JSON}- `a` (number, required)\n- `b` (number, required)\n- `more` (number[], required)"
    skill(project, described, f"{PARSE}return [input.a - input.b, ...input.more];")
    draft(project)
    assert [it["prompt"] for it in examples(project).values()] == ['{"a": 5, "b": 2, "more": [5, 2, 7]}']


def test_a_refusal_is_never_the_only_example(project):
    code = f"{PARSE}if (/^(fast|slow)$/.test(input.mode)) return 1;\nthrow new Error('Unknown mode');"
    skill(project, f"{JSON}- `mode` (string, required): `fast` | `slow`", code)
    assert draft(project)["examples"] == ["mode fast", "an unknown mode"]
