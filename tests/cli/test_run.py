"""`cskill run`, `test`, `new` and `doctor`, as a user calls them."""

import os
import sys
from xml.etree import ElementTree

import pytest

from tests.execution.support import install_library
from tests.support.command import cskill
from tests.support.model_server import KEY, ModelServer, Status
from tests.support.workspaces import ENTRY, read_tree, skill_files, write_files

ASKS = "export const action = ({ llmAgent, promptText }) => llmAgent.executePrompt(promptText);"
EXAMPLES = """\
[[example]]
name = "passes"
prompt = "hi"
result = "HI"

[[example]]
name = "fails <&>"
prompt = "one\\ntwo\\u001b"
result = "ONE\\n2"
"""


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path, skill_files("shout", files={"examples.toml": EXAMPLES}))


def test_run_keeps_the_result_apart_from_the_output(root):
    entry = "export function action(a) { console.log('\\x1b[2Jout'); return { got: a.promptText, n: a.n }; }"
    write_files(root, skill_files("demo", entry))
    done = cskill("run", "demo", "-", "--context", '{"n": 1}', cwd=root, stdin=" é\r\n")
    assert (done.code, done.json, done.stderr) == (0, {"got": " é\r\n", "n": 1}, "\\x1b[2Jout\n")
    done = cskill("run", "skills/demo", "--format", "json", "--", "--text", cwd=root)
    wanted = {
        "ok": True,
        "result": {"got": "--text"},
        "engine": "builtin",
        "stdout": "\x1b[2Jout\n",
        "stderr": "",
    }
    assert (wanted.items() <= done.json.items(), done.stderr) == (True, "")


def test_a_failure_shows_its_phase_class_and_line(root):
    write_files(root, skill_files("demo", "export function action() {\n  throw new RangeError('far');\n}"))
    done = cskill("run", "demo", cwd=root)
    assert (done.code, done.stdout) == (1, "")
    assert done.stderr.splitlines()[:4] == [
        "error[action] RangeError: far",
        "    at action (skills/demo/src/index.mjs:2:9)",
        "    |   throw new RangeError('far');",
        "    |         ^",
    ]
    error = cskill("run", "demo", "--format", "json", cwd=root).json["error"]
    assert error["stack"] == "RangeError: far\n    at action (skills/demo/src/index.mjs:2:9)"
    assert error["frames"] == [
        {"path": "skills/demo/src/index.mjs", "line": 2, "column": 9, "function": "action"}
    ]


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["shoot"], {}, "Did you mean `shout`?"),
        (["skills/gone"], {}, "no file or folder"),
        (["shout", "--context", "{a}"], {}, "not valid JSON"),
        (["shout", "--context", "[]"], {}, "must be a JSON object"),
        (["shout", "--timeout", "-1"], {}, "positive number"),
        (["shout", "--attach", "gone.txt"], {}, "no such file"),
        (["shout", "--engine", "library"], {}, "--engine builtin"),
        (["shout", "--save", "passes"], {}, "already has an example"),
        (["shout"], {"PATH": "", "CSKILL_NODE": ""}, "Node was not found"),
    ],
)
def test_a_run_that_cannot_start(root, arguments, env, message):
    done = cskill("run", *arguments, cwd=root, env=env)
    assert (done.code, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs a file that cannot be read")
@pytest.mark.parametrize(("file", "phase"), [("cskill.md", "descriptor"), ("src/index.mjs", "load")])
def test_an_unreadable_file(root, file, phase):
    (root / "skills/shout" / file).chmod(0)
    done = cskill("run", "shout", cwd=root)
    assert done.code == 1
    assert f"error[{phase}]" in done.stderr
    assert "permission denied" in done.stderr


def test_a_python_skill_needs_no_node(root):
    write_files(root, skill_files("demo", None, {"src/index.py": "def action(args): return 'ran'"}))
    assert (
        cskill(
            "run", "demo", cwd=root, env={"PATH": "", "CSKILL_NODE": "", "CSKILL_PYTHON": sys.executable}
        ).stdout
        == "ran\n"
    )


def test_a_saved_run_passes_offline(root):
    entry = """export async function action({ llmAgent, attachments: [file], tenant }) {
        return [await llmAgent.executePrompt('q'), file.name, file.mimeType, file.size, tenant]; }"""
    write_files(root, skill_files("ask", entry, {"examples.toml": "# Mine.\n"}) | {"notes.txt": "four"})
    options = ["--attach", "notes.txt", "--context", '{"tenant": "t"}', "--save", "first"]
    with ModelServer('it\'s "so"\nand so') as server:
        done = cskill("run", "ask", "hi", *options, cwd=root, env=server.env())
    assert (done.code, done.json) == (0, ['it\'s "so"\nand so', "notes.txt", "text/plain", 4, "t"])
    assert "- model test-model took" in done.stderr
    saved = (root / "skills/ask/examples.toml").read_text()
    assert saved.startswith('# Mine.\n\n[[example]]\nname = "first"\n')
    assert 'attachments = ["../../notes.txt"]' in saved
    assert cskill("test", "ask", "--format", "json", cwd=root).json["passed"] == 1
    install_library(root, "recursive")
    (example,) = cskill("test", "ask", "--format", "json", cwd=root).json["skills"][0]["examples"]
    assert (example["ok"], example["run"]["engine"]) == (True, "library")


def test_a_failed_model_call_is_explained_and_not_saved(root):
    write_files(root, skill_files("ask", ASKS))
    with ModelServer(Status(401, f"bad {KEY}")) as server:
        done = cskill("run", "ask", "hi", "--save", "x", cwd=root, env=server.env())
    assert done.code == 1
    assert "HTTP 401" in done.stderr
    assert KEY not in done.stderr
    assert not (root / "skills/ask/examples.toml").exists()


def test_run_generates_only_when_asked(root):
    write_files(root, skill_files("demo", None, {"specs/index.mjs.md": "Upper-case the prompt."}))
    with ModelServer(ENTRY) as server:
        done = cskill("run", "demo", "hi", cwd=root, env=server.env())
        assert (done.code, server.requests) == (1, [])
        assert "cskill generate" in done.stderr
        assert cskill("run", "demo", "hi", "--generate", cwd=root).code == 2
        done = cskill("run", "demo", "hi", "--generate", "--format", "json", cwd=root, env=server.env())
    assert (done.code, done.json["result"], done.json["generation"]["written"]) == (
        0,
        "HI",
        ["src/index.mjs"],
    )
    (root / "skills/demo/specs/index.mjs.md").write_text("Changed.")
    with ModelServer(Status(401)) as server:
        done = cskill("run", "demo", "hi", "--generate", cwd=root, env=server.env())
    assert (done.code, done.stdout) == (1, "HI\n")
    assert "Generation failed" in done.stderr


def test_test_shows_a_diff(root):
    done = cskill("test", cwd=root)
    assert done.code == 1
    assert "ok   shout: passes" in done.stdout
    assert "      ONE\n     -2\n     +TWO\\x1b\n" in done.stdout
    assert done.stdout.endswith("1 passed, 1 failed.\n")
    assert cskill("test", "shout", "--example", "passes", cwd=root).code == 0
    assert cskill("test", "--example", "pases", cwd=root).code == 2


def test_test_as_json_and_junit_with_a_malformed_file(root):
    write_files(root, skill_files("bad", files={"examples.toml": "\n[[example]\n"}))
    document = cskill("test", "skills", "--format", "json", cwd=root).json
    assert (document["ok"], document["passed"], document["failed"]) == (False, 1, 1)
    bad, shout = document["skills"]
    assert (bad["file"], bad["problems"][0]["line"]) == ("skills/bad/examples.toml", 2)
    assert [(example["line"], example.get("actual")) for example in shout["examples"]] == [
        (1, None),
        (6, "ONE\nTWO\x1b"),
    ]
    suites = ElementTree.fromstring(cskill("test", "--format", "junit", cwd=root).stdout)
    assert [suites.get(total) for total in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert suites.find(".//failure/..").get("name") == "fails <&>"
    assert cskill("test", "bad", cwd=root).code == 1
    (diagnostic,) = cskill("check", "skills/bad", "--format", "json", cwd=root).json["diagnostics"]
    assert (diagnostic["rule"], diagnostic["severity"], diagnostic["line"]) == (
        "invalid-examples",
        "warning",
        2,
    )


def test_a_result_that_crashes_the_runtime_is_not_saved(root):
    write_files(root, skill_files("empty", "export function action() {}"))
    done = cskill("run", "empty", "--save", "a", cwd=root)
    assert (done.code, (root / "skills/empty/examples.toml").exists()) == (1, False)
    assert "The run was not saved" in done.stderr


def test_no_examples_is_no_failure(tmp_path):
    done = cskill("test", cwd=write_files(tmp_path, skill_files()))
    assert done.code == 0
    assert "No examples found" in done.stdout


@pytest.mark.parametrize(("flags", "rules"), [([], []), (["--python"], ["python-entry"])])
def test_a_new_skill_checks_clean_and_passes(tmp_path, flags, rules):
    assert cskill("new", "greet", *flags, cwd=tmp_path).code == 0
    checked = cskill("check", "--strict", "--format", "json", cwd=tmp_path)
    assert (checked.code, [found["rule"] for found in checked.json["diagnostics"]]) == (0, rules)
    assert cskill("test", "--format", "json", cwd=tmp_path).json["passed"] == 1


def test_a_new_spec_skill_passes_once_generated(tmp_path):
    cskill("new", "greet", "--spec", "--python", cwd=tmp_path)
    with ModelServer("def action(args):\n    return f\"Hello, {args['promptText']}!\"\n") as server:
        assert cskill("generate", cwd=tmp_path, env=server.env()).code == 0
    assert cskill("test", "--format", "json", cwd=tmp_path).json["passed"] == 1


def test_new_goes_where_the_runtime_looks(root):
    for cwd, name in (("skills", "a"), ("skills/shout/src", "b"), (".", "app/skills/c")):
        assert cskill("new", name, cwd=root / cwd).code == 0
    assert all((root / folder / "cskill.md").is_file() for folder in ("skills/a", "skills/b", "app/skills/c"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("shout", "already exists"),
        ("SHOUT", "already exists"),
        ("My Skill", "`my-skill`"),
        ("bash", "built-in"),
    ],
)
def test_new_refuses_and_writes_nothing(root, name, message):
    before, done = read_tree(root), cskill("new", name, cwd=root)
    assert (done.code, read_tree(root)) == (2, before)
    assert message in done.stderr


def test_doctor_names_each_origin_and_hides_the_key(root):
    library = install_library(root, "main", stand_in=True)
    with ModelServer() as server:
        text = cskill("doctor", cwd=root, env=server.env())
        facts = {
            fact["name"]: fact
            for fact in cskill("doctor", "shout", "--format", "json", cwd=root, env=server.env()).json[
                "facts"
            ]
        }
    assert (text.code, server.requests) == (0, [])
    assert KEY not in text.stdout
    assert facts["library"]["value"] == f"achillesAgentLib (main) in {library}"
    assert (facts["runtime"]["value"], facts["engine"]["value"].split(",")[0]) == ("main", "library")
    origins = [facts[name]["origin"] for name in ("model", "model URL", "model key")]
    assert origins == ["CSKILL_MODEL", "CSKILL_MODEL_URL", "CSKILL_API_KEY"]


def test_doctor_reports_every_problem_at_once(tmp_path):
    (tmp_path / "cskill.toml").write_text("runtme = 'main'")
    done = cskill("doctor", cwd=tmp_path, env={"PATH": "", "CSKILL_NODE": "", "CSKILL_MODEL_URL": "x"})
    assert (done.code, done.stdout.count("problem: ")) == (1, 3)
