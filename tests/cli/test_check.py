import json
import os
import subprocess

import pytest

from cskill.rules.reference import reference
from cskill.rules.registry import RULES
from tests.support.checking import rules_in
from tests.support.command import CSKILL, cskill
from tests.support.workspaces import DESCRIPTOR, ENTRY, REPOSITORY, skill_files, write_files

WARNS = "export const action = (a) => a.prompt;"


def test_json_has_the_documented_shape(tmp_path):
    done = cskill("check", "--format", "json", cwd=write_files(tmp_path, skill_files(entry="const a = 1;")))
    (found,) = done.json["diagnostics"]
    assert (done.code, done.json["skills"]) == (
        1,
        [{"name": "demo", "kind": "cskill", "path": "skills/demo"}],
    )
    assert found | {"message": ""} == {
        "rule": "missing-action",
        "severity": "error",
        "message": "",
        "skill": "skills/demo",
        "path": "skills/demo/src/index.mjs",
        "line": 1,
        "column": 1,
        "endLine": 1,
        "endColumn": 13,
        "related": [],
        "fixes": [],
    }


def test_text_underlines_the_fault_past_tabs_and_wide_characters(tmp_path):
    done = cskill(
        "check", cwd=write_files(tmp_path, skill_files(entry="\t/* 漢 */ export const action = 1;"))
    )
    assert done.stdout.splitlines()[1:3] == [
        " 1 |     /* 漢 */ export const action = 1;",
        "   |                           ^^^^^^",
    ]


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ([], 0, "1 warning"),
        (["--strict"], 1, "1 warning"),
        (["skills/demo/src/index.mjs", "skills/demo/src", "."], 0, "Checked 1 skill"),
        (["empty"], 0, "No skills found"),
        (["gone"], 2, "no file or folder gone"),
        (["empty/a.txt"], 2, "belongs to no skill"),
        (["--watch", "--fix"], 2, "cannot be combined"),
    ],
)
def test_exit_codes(tmp_path, arguments, code, said):
    done = cskill(
        "check", *arguments, cwd=write_files(tmp_path, {**skill_files(entry=WARNS), "empty/a.txt": ""})
    )
    assert (done.code, said in done.stdout + done.stderr) == (code, True), done


def test_users_text_stays_text(tmp_path):
    entry = f"import 'a\\n::error::b\\x1b[31m%0A'; // \x1b[2J\n{ENTRY}"
    write_files(tmp_path, skill_files(entry=entry, folder="skills/a,b"))
    (annotation,) = cskill(
        "check", "--format", "github", cwd=tmp_path, env={"GITHUB_WORKSPACE": ""}
    ).stdout.splitlines()
    assert annotation.startswith("::error file=skills/a%2Cb/src/index.mjs,line=1,endLine=1,col=8,")
    assert "a%0A::error::b\\x1b[31m%250A" in annotation
    text = cskill("check", cwd=tmp_path).stdout
    assert "\x1b" not in text and "\n::error" not in text


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (f"{WARNS} // cskill-ignore prompt-field", []),
        (f"/* cskill-ignore: other-rule, prompt-field -- why */\n{WARNS}", []),
        (f"{WARNS}\n\n// cskill-ignore-file prompt-field", []),
        (f"// cskill-ignore\n{WARNS}", []),
        (f"// cskill-ignore\nimport {{\n  a,\n}} from 'host';\n{WARNS}", ["prompt-field"]),
        (f"// cskill-ignore missing-action\n{WARNS}", ["prompt-field"]),
        (f"// cskill-ignore prompt-field\n\n{WARNS}", ["prompt-field"]),
        (f"1; // cskill-ignore prompt-field\n{WARNS}", ["prompt-field"]),
    ],
)
def test_suppression(tmp_path, entry, expected):
    assert rules_in(tmp_path, skill_files(entry=entry)) == expected


def test_suppression_in_a_descriptor_and_in_a_shared_helper(tmp_path):
    descriptor = {"cskill.md": DESCRIPTOR + "<!-- cskill-ignore-file outside-skills-folder -->"}
    files = skill_files(entry=f"import '../../a.mjs';\n{ENTRY}", files=descriptor, folder="demo")
    assert rules_in(tmp_path, {**files, "a.mjs": "import 'later'; // cskill-ignore unresolved-import"}) == []


SETTINGS = (
    '# café\n[rules]\nprompt-field = "Error"\n[per-path-rules]\n"skills/old/**" = { prompt-field = "off" }\n'
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1"])
def test_settings_regrade_rules_however_they_were_saved(tmp_path, encoding):
    settings = {"cskill.toml": SETTINGS.replace("\n", "\r\n").encode(encoding)}
    write_files(tmp_path, {**skill_files("new", WARNS), **skill_files("old", WARNS), **settings})
    found = cskill("check", "--format", "json", cwd=tmp_path).json["diagnostics"]
    assert [(d["skill"], d["severity"]) for d in found] == [("skills/new", "error")]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('\nruntim = "main"', "cskill.toml:2: There is no setting `runtim`. Did you mean `runtime`?"),
        ('runtime = "mian"', "Did you mean `main`?"),
        ('[rules]\nmissing-acton = "off"', "cskill.toml:2: There is no rule `missing-acton`. Did you mean"),
        ('exclude = "vendor"', "must be a list"),
        ("[limits]\ntimeout = -1", "positive number"),
        ('node = "./evil"', "never chooses a program"),
        ("version = 2", "Upgrade cskill"),
        ("runtime = main", "text needs quotes"),
        ('[rules]\nruntime = "main"', "cskill.toml:2: `runtime` is inside a table"),
        ("runtime = \u201cmain\u201d", "straight quotes"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, text, said):
    done = cskill("check", cwd=write_files(tmp_path, {**skill_files(), "cskill.toml": text}))
    assert (done.code, done.stdout) == (2, "") and said in done.stderr


@pytest.mark.parametrize("command", ["check", "list", "run", "test", "generate"])
def test_a_command_that_cannot_start_still_prints_json(tmp_path, command):
    done = cskill(command, "nope", "--format", "json", cwd=tmp_path)
    assert (done.code, done.json["ok"]) == (2, False)
    assert done.stderr == f"cskill: {done.json['error']['message']}\n"


@pytest.mark.skipif(os.name != "posix", reason="needs a shell, and a working folder that can be removed")
def test_so_does_one_that_the_system_stops(tmp_path):
    (gone := tmp_path / "gone").mkdir()
    command = ["sh", "-c", 'rmdir "$PWD" && exec "$@"', "sh", *CSKILL, "check", "--format", "json"]
    done = subprocess.run(command, cwd=gone, capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["ok"]) == (2, False)


def test_an_exclude_may_start_with_a_dot_and_a_slash(tmp_path):
    assert (
        rules_in(tmp_path, {**skill_files(entry=WARNS), "cskill.toml": 'exclude = ["./skills/demo"]'}) == []
    )


def test_watch_reports_again_after_a_change(tmp_path):
    write_files(tmp_path, skill_files())
    command = [*CSKILL, "check", "--watch", "--format", "json"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as watching:
        try:
            reports = (json.loads(line)["diagnostics"] for line in watching.stdout)
            assert next(reports) == []
            write_files(tmp_path, skill_files("later", WARNS))
            assert next(found for found in reports if [d["rule"] for d in found] == ["prompt-field"])
        finally:
            watching.kill()


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    read_end, write_end = os.pipe()
    os.close(read_end)
    done = subprocess.run([*CSKILL, "explain", "--all"], stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert done.stderr == b""


def test_explain(tmp_path):
    assert "named export `action`" in cskill("explain", "missing-action", cwd=tmp_path).stdout
    assert all(name in cskill("explain", cwd=tmp_path).stdout for name in ("syntax-error", "stale-code"))
    unknown = cskill("explain", "missing-acton", cwd=tmp_path)
    assert unknown.code == 2 and "Did you mean `missing-action`?" in unknown.stderr


def test_the_rule_reference_is_current():
    assert (REPOSITORY / "docs/rules.md").read_text("utf-8") == reference(), "Run `make docs`."
    for rule in RULES.values():
        assert rule.documentation.count("\n\n") >= 1, f"{rule.name} must say what the runtime does"
