"""Will it load?"""

import json
import random

import pytest

from cskill.agent_skills.readings import Reading, read_as
from cskill.contract.coding_agents import CODING_AGENTS
from tests.support.checking import diagnose
from tests.support.command import cskill
from tests.support.front_matter import random_skill_text
from tests.support.workspaces import REPOSITORY, write_files

RECORDED = (REPOSITORY / "fixtures/conformance/agent-skills.jsonl").read_text("utf-8")
CASES = [json.loads(line) for line in RECORDED.split("\n") if line]
PLAIN = "---\nname: demo\ndescription: Sorts invoices.\n---\n\n# Demo\n"


def found_in(root, files):
    return [(it.severity, it.rule, it.message) for it in diagnose(write_files(root, files))]


@pytest.mark.parametrize("host", CODING_AGENTS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["folder"][:20])
def test_each_host_reads_as_recorded(tmp_path, case, host):
    reading = read_as(host, case["text"].encode(), case["folder"])
    ours = (
        {"name": reading.name, "description": reading.description} if isinstance(reading, Reading) else None
    )
    assert ours == case[host]
    files = {"cskill.toml": f"skill-hosts = ['{host}']", f"skills/{case['folder']}/SKILL.md": case["text"]}
    errors = [rule for severity, rule, _ in found_in(tmp_path, files) if severity == "error"]
    assert errors == ([] if case[host] else ["host-refuses"])


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (".claude/skills/demo/SKILL.md", PLAIN, None),
        (".claude/skills/demo/SKILL.md", "\ufeff" + PLAIN, None),
        (".claude/skills/demo/SKILL.md", PLAIN.replace("\n", "\r\n"), None),
        (".codex/skills/demo/SKILL.md", "\ufeff" + PLAIN, ("error", "byte order mark")),
        (".agents/skills/demo/SKILL.md", "\ufeff" + PLAIN, ("warning", "Codex and Gemini CLI drop")),
        ("skills/demo/SKILL.md", "\ufeff" + PLAIN, ("warning", "Gemini CLI and `npx skills add` drop")),
        (".agents/skills/demo/SKILL.md", PLAIN.encode("utf-16"), ("error", "UTF-16")),
        (".codex/skills/demo/SKILL.md", PLAIN.replace(".\n---", "."), ("error", "no `---` line closes")),
        ("skills/demo/SKILL.md", PLAIN.replace("invoices", "invoice #12"), ("warning", "only up to ` #`")),
        (".gemini/skills/group/demo/SKILL.md", PLAIN, ("error", "only 1 level below")),
        (".claude/skills/group/demo/SKILL.md", PLAIN, ("warning", "Claude Code never finds")),
        (".agents/skills/group/demo/SKILL.md", PLAIN, ("warning", "Gemini CLI never finds")),
    ],
)
def test_it_is_an_error_only_if_every_host_in_question_loses_it(tmp_path, path, text, expected):
    found = found_in(tmp_path, {path: text})
    assert [severity for severity, *_ in found] == ([expected[0]] if expected else []), found
    assert not expected or expected[1] in found[0][2]


@pytest.mark.parametrize(
    ("folder", "front", "rule", "said"),
    [
        ("skills", "description: Counts. Modes: quick", "host-refuses", "Copilot and `npx skills add` drop"),
        ("skills", "license: MIT", "host-refuses", "has no `description`. Claude Code and"),
        ("skills", "description: [a] b\n  c", "host-refuses", "not valid YAML"),
        (".claude/skills", "license: MIT", "host-misreads", "OpenCode drops this skill."),
        (".claude/skills", "description: Reviews --- often", "host-misreads", "only up to `---`"),
        (".claude/skills", "# --- main ---\ndescription: Sorts", "host-misreads", "`---` in line 3"),
        (".claude/skills", "description: >\n  Fixes.\nargument-hint: [a] [b]", "host-misreads", "in line 5"),
        (".github/skills", "description: Scans\nargument-hint: [file]", "host-refuses", "as a list"),
        (".github/skills", "description: " + "word " * 250, "host-refuses", "1,024 characters"),
    ],
)
def test_one_fault_is_told_once(tmp_path, folder, front, rule, said):
    [found] = found_in(tmp_path, {f"{folder}/demo/SKILL.md": f"---\nname: demo\n{front}\n---\nBody\n"})
    assert found[1] == rule and said in found[2]


@pytest.mark.parametrize(
    "front",
    [
        "name: Row Counter",
        "name: Counting Rows Fast",
        "name: tables:rows",
        "name: x\nmetadata:\n  internal: true",
    ],
)
def test_it_is_silent_where_nothing_is_lost(tmp_path, front):
    assert found_in(tmp_path, {"skills/row-counter/SKILL.md": PLAIN.replace("name: demo", front)}) == []


def test_a_copy_for_another_agent_is_no_rival(tmp_path):
    assert found_in(tmp_path, {f"{it}/skills/demo/SKILL.md": PLAIN for it in (".claude", ".agents")}) == []


def test_a_lower_case_file_is_told_once(tmp_path):
    [(_, rule, message)] = found_in(tmp_path, {".claude/skills/demo/skill.md": PLAIN})
    assert rule == "host-refuses" and "letter case" in message


def test_a_name_that_takes_over_another_skill(tmp_path):
    files = {f".claude/skills/{name}/SKILL.md": PLAIN for name in ("demo", "copy")}
    assert [rule for _, rule, _ in found_in(tmp_path, files)] == ["duplicate-name"] * 2


def test_the_library_reads_the_name_line_by_line(tmp_path):
    text = PLAIN.replace("name: demo", "name: >-\n  demo")
    files = {"cskill.toml": "runtime = 'recursive'", ".claude/skills/demo/SKILL.md": text}
    assert found_in(tmp_path, files) == []
    [(_, rule, message)] = found_in(tmp_path, {"skills/demo/SKILL.md": text})
    assert rule == "host-misreads" and "achillesAgentLib" in message


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("\ufeff" + PLAIN, PLAIN),
        ("\n" + PLAIN, PLAIN),
        (PLAIN.replace(".\n---", "."), PLAIN),
        (PLAIN.replace("name: demo\n", ""), PLAIN),
        (PLAIN.replace("description", "Description"), PLAIN),
        (PLAIN.replace("invoices.", "#12"), PLAIN.replace("Sorts invoices.", '"Sorts #12"')),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_fixes_remove_the_front_matter(tmp_path, broken, mended, ending):
    write_files(tmp_path, {"skills/demo/SKILL.md": broken.replace("\n", ending)})
    assert cskill("check", "--strict", "--fix", "--unsafe-fixes", cwd=tmp_path).code == 0
    assert (tmp_path / "skills/demo/SKILL.md").read_bytes() == mended.replace("\n", ending).encode()


def test_on_random_files_an_error_means_that_every_host_drops_it(tmp_path):
    choose = random.Random(0)
    texts = {f"s{number}": random_skill_text(choose, f"s{number}") for number in range(300)}
    write_files(tmp_path, {f".agents/skills/{name}/SKILL.md": text for name, text in texts.items()})
    refused = {it.skill for it in diagnose(tmp_path) if it.severity == "error"}
    hosts = ("codex", "gemini", "copilot", "opencode")
    assert refused == {
        str(tmp_path / ".agents/skills" / name)
        for name, text in texts.items()
        if not any(isinstance(read_as(host, text.encode(), name), Reading) for host in hosts)
    }


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (PLAIN.replace("name:", BOMB + "name:"), "expands to more than"),
        (PLAIN.replace("name:", f"a: {'[' * 5000}{']' * 5000}\nname:"), "nested more than"),
        (PLAIN.replace("Sorts", "word " * 30_000), "more than 100,000 characters"),
        (PLAIN + "word " * 300_000, "not checked"),
    ],
    ids=["aliases", "nesting", "front matter", "body"],
)
def test_what_is_too_large_is_refused_with_its_reason(tmp_path, text, reason):
    [(severity, rule, message)] = found_in(tmp_path, {"skills/demo/SKILL.md": text})
    assert rule == "limit-exceeded" and severity != "error" and reason in message
