"""A migration runs each example before and after, in scratch copies, and says which outcomes changed."""

import pytest

from tests.execution.support import install_library
from tests.migration.support import migrate, migrated
from tests.support.command import cskill
from tests.support.model_server import ModelServer
from tests.support.workspaces import DESCRIPTOR, read_tree, skill_files, write_files

HEAD = "import fs from 'node:fs';\nexport async function action(args) {"
OLD_WAY = "args.recursiveAgent.startDir;"
# Neither runtime's name for its agent is written out, so that no check can see the difference.
WHICH = "Object.keys(args).filter((key) => key.endsWith('Agent')).sort().join()"


def project(root, body, expects="matches = '.'", folder="skills/demo", files=None):
    examples = {"examples.toml": f"[[example]]\nname = 'one'\nprompt = 'hi'\n{expects}\n"}
    return write_files(
        root, skill_files(entry=f"{HEAD} {body} }}", files=examples | (files or {}), folder=folder)
    )


def verdicts(report):
    examples = report["examples"]
    return examples["same"], [it["message"] for it in (*examples["changed"], *examples["leftOut"])]


@pytest.mark.parametrize("library", [None, "recursive", "main"])
def test_an_example_vouches_for_code_that_is_not_written_yet(tmp_path, library):
    body = f"{OLD_WAY} fs.writeFileSync(new URL('../out', import.meta.url), 'x');"
    body += "return String(fs.readFileSync('data/a'));"
    expects = "result = 'seed'\nfixtures = { data = 'seed' }\nattachments = ['seed/a']"
    project(tmp_path, body, expects, ".AchillesSkills/demo", {"seed/a": "seed"})
    write_files(tmp_path, skill_files("bare", folder=".AchillesSkills/bare"))
    if library:
        install_library(tmp_path, library)
    before = read_tree(tmp_path)
    report = migrate(tmp_path, "--diff")
    assert report["examples"] == {"same": 1, "changed": [], "leftOut": [], "withoutExamples": ["skills/bare"]}
    assert (report["manual"], read_tree(tmp_path)) == ([], before)
    assert len(report["notes"]) == (library == "recursive")
    assert "1 example vouches for the migration.\nSkills with no examples: bare.\n" in (
        cskill("migrate", "--to", "main", cwd=tmp_path).stdout
    )
    assert verdicts(migrate(tmp_path)) == (1, [])
    assert not (tmp_path / "skills/demo/out").exists()


@pytest.mark.parametrize(
    ("body", "expects", "says"),
    [
        (
            f"return {WHICH};",
            "matches = '.'",
            'The result differs. Before: `"llmAgent,recursiveAgent"`. Now:',
        ),
        (f"return `${{new Date().toISOString()}} ${{{WHICH}}}`;", "matches = '.'", "The result differs."),
        (f"return {WHICH};", "contains = 'recursive'", "It passed before, and now fails."),
        (f"fs.writeFileSync('a.bin', '\\0' + {WHICH}); return 1;", "result = 1", "The file `a.bin` differs."),
        (
            "return args.llmAgent.complete({ prompt: 'a', [['ti', 'er'].join('')]: 'deep' });",
            "result = 'a'\nreplies = ['a']",
            "The model of call 1 differs. Before: `deep`.",
        ),
        (f"fs.writeFileSync('a.txt', {WHICH}); return 1;", "result = 1", "The file `a.txt` differs."),
        (
            f"return args.llmAgent.complete({{ prompt: {WHICH} }});",
            "result = 'a'\nreplies = ['a']",
            "What the model was asked differs.",
        ),
        (
            f"if ({WHICH}.includes('main')) return args.llmAgent.complete({{ prompt: 'a' }}); return 1;",
            "result = 1",
            "It passed before, and now fails.",
        ),
    ],
)
def test_a_changed_outcome_is_listed(tmp_path, body, expects, says):
    report = migrated(project(tmp_path, body, expects))
    (changed,) = report["examples"]["changed"]
    assert (changed["skill"], changed["name"], report["examples"]["same"]) == ("skills/demo", "one", 0)
    assert says in changed["message"]
    assert [(it["path"], it["line"]) for it in report["manual"]] == [("skills/demo/examples.toml", 1)]


def test_what_differs_in_every_run_is_no_change(tmp_path):
    body = f"{OLD_WAY} fs.writeFileSync(`${{Math.random()}}`, 'a'); return [new Date(), crypto.randomUUID()];"
    assert verdicts(migrated(project(tmp_path, body))) == (1, [])


def test_an_example_that_a_migration_broke_stays_in_the_list(tmp_path):
    body = f"{OLD_WAY} return args[['session', 'Memory'].join('')].size;"
    report = migrated(project(tmp_path, body, "result = 0"))
    assert "now fails" in report["manual"][0]["message"]
    assert verdicts(migrate(tmp_path))[0] == 0


@pytest.mark.parametrize(("expected", "same"), [("HI", 1), ("other", 0)])
def test_the_expectations_stand_in_for_a_runtime_that_is_not_at_hand(tmp_path, expected, same):
    files = {
        "skills/demo/cgskill.md": DESCRIPTOR,
        "skills/demo/demo.mjs": "export const action = (agent, prompt) => prompt.toUpperCase();",
        "skills/demo/examples.toml": f"[[example]]\nname = 'one'\nprompt = 'hi'\nresult = '{expected}'\n",
    }
    report = migrated(write_files(tmp_path, files))
    assert (report["examples"]["same"], len(report["examples"]["changed"])) == (same, 1 - same)


def test_no_real_model_is_asked(tmp_path):
    project(tmp_path, "return args.llmAgent.complete({ prompt: 'a', tier: 'code' }).catch(() => 'none');")
    with ModelServer("ok") as model:
        done = cskill(
            "migrate", "--to", "main", cwd=tmp_path, env={"CSKILL_MODEL_URL": model.url, "CSKILL_MODEL": "m"}
        )
    assert model.requests == []
    assert (
        "No example vouches for the migration.\nLeft out: `one` of demo. It needs a real model."
        in done.stdout
    )


def test_no_connection_is_opened_as_it_might_lead_to_a_model(tmp_path):
    with ModelServer("ok") as model:
        project(tmp_path, f"return (await fetch('{model.url}/models')).ok;", "result = true\nnetwork = true")
        assert verdicts(migrate(tmp_path)) == (
            0,
            ["It needs the network, through which it might reach a real model."],
        )
    assert model.requests == []


def test_the_stand_in_for_a_library_has_its_dotenv_too(tmp_path):
    project(
        write_files(tmp_path, {".env": "GREETING=hello"}), "return process.env.GREETING;", "result = 'hello'"
    )
    install_library(tmp_path, "recursive")
    assert verdicts(migrate(tmp_path)) == (1, [])


def test_an_orchestrator_is_left_out_without_the_new_library(tmp_path):
    files = {
        "skills/desk/oskill.md": "# desk\n## Instructions\nHelp.\n## Allowed Skills\n- demo\n",
        "skills/desk/examples.toml": "[[example]]\nname='a'\nprompt='a'\nresult='b'\nreplies=[{answer='b'}]",
    }
    report = migrated(write_files(tmp_path, skill_files() | files))
    assert verdicts(report) == (0, ["It needs the main library. Install that, and test the skill."])
    assert [it["path"] for it in report["manual"]] == ["skills/desk/examples.toml"]


def test_a_run_with_code_of_the_former_library_vouches_for_nothing(tmp_path):
    project(tmp_path, "return typeof LLMAgent; } import { LLMAgent } from 'achillesAgentLib'; {")
    install_library(tmp_path, "recursive")
    assert verdicts(migrate(tmp_path)) == (
        0,
        ["It needs the main library. Install that, and test the skill."],
    )


def test_no_examples_runs_no_code(tmp_path):
    project(tmp_path, f"{OLD_WAY} fs.writeFileSync('ran/it', ''); return 1;")
    write_files(tmp_path, {"cskill.toml": "[test]\nwritable = ['ran']", "ran/keep": ""})
    assert verdicts(migrate(tmp_path, "--diff", "--no-examples")) == (0, [])
    assert not (tmp_path / "ran/it").exists()
    assert verdicts(migrate(tmp_path, "--diff")) == (1, [])
    assert (tmp_path / "ran/it").exists()


def test_a_secret_in_an_outcome_is_hidden(tmp_path):
    key = "sk-" + "a1B2c3D4" * 6
    project(tmp_path, f"return {WHICH}.includes('main') ? 'none' : process.env.SHOP_API_KEY;")
    done = cskill("migrate", "--to", "main", cwd=tmp_path, env={"SHOP_API_KEY": key})
    assert "The result differs." in done.stdout
    assert key[3:15] not in done.stdout + done.stderr


def test_a_file_that_is_edited_while_the_examples_run_is_kept(tmp_path):
    entry = tmp_path / "skills/demo/src/index.mjs"
    write_files(tmp_path, {"cskill.toml": f"[test]\nwritable = ['{entry.as_posix()}']"})
    project(tmp_path, f"{OLD_WAY} fs.appendFileSync(new URL(import.meta.url), '// Edited.'); return 1;")
    done = cskill("migrate", "--to", "main", cwd=tmp_path)
    assert done.code == 2
    assert "recursiveAgent" in entry.read_text()
    assert entry.read_text().endswith("// Edited.")


def test_a_folder_with_no_skills_has_nothing_to_change(tmp_path):
    assert migrated(write_files(tmp_path, {"docs/a.md": ""}), "docs")["changed"] == []
