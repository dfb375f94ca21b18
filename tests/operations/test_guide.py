"""`cskill guide`, and the hook that the manual gives."""

import json
import os
import re
import subprocess
import sys

import pytest

from cskill.skills.example_keys import FOR_COMMANDS, FOR_PROMPTS
from tests.support.command import cskill
from tests.support.workspaces import REPOSITORY, skill_files, write_files

COPIES = [".agents/skills/cskill/SKILL.md", ".claude/skills/cskill/SKILL.md"]


def install(root, *arguments):
    done = cskill("guide", "--install", "--format", "json", *arguments, cwd=root)
    return done.code, {file["path"]: file["status"] for file in done.json["files"]}


def test_a_skill_made_from_the_guide_passes_its_example(tmp_path):
    text = cskill("guide", cwd=tmp_path).stdout
    assert all(f"`{key}`" in text for key in (*FOR_PROMPTS.example, *FOR_COMMANDS.example))
    code, examples, _ = re.findall(r"(?s)```\w+\n(.*?)```", text)
    write_files(tmp_path, skill_files(entry=code, files={"examples.toml": examples}))
    assert cskill("test", "--require-examples", cwd=tmp_path).code == 0


def test_it_follows_the_projects_runtime(tmp_path):
    text = cskill("guide", cwd=write_files(tmp_path, {"cskill.toml": "runtime = 'main'"})).stdout
    assert "`mainAgent`" in text and "recursiveAgent" not in text


def test_the_installed_guide_checks_clean_and_is_brought_up_to_date(tmp_path):
    assert install(tmp_path) == (0, dict.fromkeys(COPIES, "written"))
    assert cskill("check", "--format", "json", cwd=tmp_path).json["diagnostics"] == []
    copy = tmp_path / COPIES[0]
    copy.write_bytes(copy.read_bytes().replace(b"\n", b"\r\n"))
    assert install(tmp_path) == (0, dict.fromkeys(COPIES, "current"))
    assert install(tmp_path, "--runtime", "main") == (0, dict.fromkeys(COPIES, "written"))


@pytest.mark.parametrize("change", [lambda it: it + b"Mine.\n", lambda it: b"Mine.\n" + it, lambda it: b""])
def test_a_changed_copy_is_kept(tmp_path, change):
    install(tmp_path)
    copy = tmp_path / COPIES[0]
    copy.write_bytes(changed := change(copy.read_bytes()))
    assert install(tmp_path, "--runtime", "main") == (1, {COPIES[0]: "kept", COPIES[1]: "written"})
    assert copy.read_bytes() == changed


@pytest.mark.parametrize(
    ("hosts", "copies"),
    [
        (["claude"], COPIES[1:]),
        (["copilot", "opencode", "claude", "installer"], COPIES[1:]),
        (["copilot", "codex"], COPIES[:1]),
        (["installer"], COPIES),
    ],
)
def test_the_hosts_in_question_get_the_fewest_copies(tmp_path, hosts, copies):
    write_files(tmp_path, {"cskill.toml": f"skill-hosts = {hosts}"})
    assert install(tmp_path) == (0, dict.fromkeys(copies, "written"))


@pytest.mark.skipif(os.name == "nt", reason="the hook is a POSIX shell command")
@pytest.mark.parametrize(
    ("edited", "code"), [("skills/bad/src/index.mjs", 2), ("skills/good/cskill.md", 0), ("notes $(x).md", 0)]
)
def test_the_hook_tells_of_the_edited_skill_alone(tmp_path, edited, code):
    manual = (REPOSITORY / "docs/agent-skills.md").read_text("utf-8")
    script = re.search(r"(?s)```sh\n(#!/bin/sh.*?)```", manual)[1]
    write_files(
        tmp_path, {**skill_files("good"), **skill_files("bad", "export const a = 1;"), "notes $(x).md": ""}
    )
    done = subprocess.run(
        ["sh", "-c", script],
        input=json.dumps({"tool_input": {"file_path": str(tmp_path / edited)}}),
        env={**os.environ, "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "missing-action" in done.stderr) == (code, bool(code))
