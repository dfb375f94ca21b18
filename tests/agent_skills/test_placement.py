"""Who meets a skill, what is installed with it, and what a manifest must name."""

import json

import pytest

from cskill.agent_skills.installation import installation_of
from cskill.agent_skills.placement import place
from cskill.check.checker import Checker
from cskill.cli.wording import user_settings
from cskill.files.snapshot import Snapshot
from cskill.skills.discovery import discover
from cskill.skills.model import Skill
from tests.support.checking import assert_marked, diagnose, rules_in
from tests.support.command import cskill
from tests.support.workspaces import skill_files, write_files

AGENTS = "claude codex gemini copilot opencode"
PLUGIN, MARKET = ".claude-plugin/plugin.json", ".claude-plugin/marketplace.json"


def skills(*folders):
    text = "---\nname: {}\ndescription: Sorts.\n---\nBody.\n"
    files = {f"{it}/SKILL.md".lstrip("/"): text.format(it.rpartition("/")[2] or "top") for it in folders}
    return {".git/HEAD": "", **files}


def plugin(**fields):
    return json.dumps({"name": "p", **fields}, ensure_ascii=False)


def market(*entries, **fields):
    return plugin(plugins=[{"name": "p", "source": "./", **entry} for entry in entries], **fields)


def skill_at(root, folder):
    return Skill(str(root / folder), "skill", "SKILL.md")


@pytest.mark.parametrize(
    ("folder", "others", "hosts"),
    [
        (".claude/skills/a", {}, "claude copilot opencode"),
        (".agents/skills/a", {}, "codex gemini copilot opencode"),
        (".codex/skills/a", {}, "codex"),
        (".github/skills/a", {}, "copilot"),
        (".github/skills/a", {".codex/skills/a": {"symlink": "../../.github/skills/a"}}, "codex copilot"),
        (".codex/skills/a", {PLUGIN: plugin(skills="./.codex/skills")}, "claude codex"),
        (".cursor/skills/a", {}, ""),
        (".claude/skills/a/part", skills(".claude/skills/a"), ""),
        ("skills/a", {}, f"{AGENTS} installer"),
        ("packs/deep/a", {}, f"{AGENTS} installer"),
        ("packs/deep/a", skills("skills/b"), AGENTS),
        ("skills/a", {PLUGIN: plugin()}, "claude installer"),
        ("skills/a", {".github/plugin/plugin.json": plugin()}, "copilot installer"),
        ("skills/a", {"plugin.json": plugin()}, f"{AGENTS} installer"),
        (
            "skills/a",
            {".codex-plugin/plugin.json": plugin(), "gemini-extension.json": plugin()},
            "codex gemini installer",
        ),
        ("skills/a", {"cskill.toml": "skill-hosts = ['opencode']"}, "opencode"),
    ],
)
def test_a_skill_is_judged_for_the_hosts_that_meet_it(tmp_path, folder, others, hosts):
    write_files(tmp_path, skills(folder) | others)
    assert place(Snapshot(), skill_at(tmp_path, folder)) == (hosts.split(), {})


@pytest.mark.parametrize(
    ("folder", "others", "said"),
    [
        (".claude/skills/vendor/skills/a", {}, "only 1 level below `.claude/skills`"),
        (".claude/skills/vendor/skills/a", {f".claude/skills/vendor/{MARKET}": market({})}, "only 1 level"),
        (".claude/skills/vendor/skills/a", {f".claude/skills/vendor/{PLUGIN}": plugin()}, None),
        (".claude/skills/p/extra/a", {f".claude/skills/p/{PLUGIN}": plugin(skills=["./extra"])}, None),
        (".claude/skills/synced", {}, "for skills of its own"),
        (".codex/skills/.system/a", {}, None),
        (".claude/skills/a", {"cskill.toml": "skill-hosts = ['claude', 'codex']"}, "Codex never finds"),
        (
            "packs/deep/a",
            {"cskill.toml": "skill-hosts = ['installer']", **skills("skills/b")},
            "looks only at",
        ),
    ],
)
def test_a_host_that_never_finds_it_is_named(tmp_path, folder, others, said):
    found = diagnose(write_files(tmp_path, skills(folder) | others))
    assert [it.rule for it in found] == ["host-refuses"] * bool(said)
    assert not said or said in found[0].message


@pytest.mark.parametrize(
    ("folder", "others", "top", "is_plugin"),
    [
        ("p/skills/a", {}, "p/skills/a", False),
        ("p/skills/a", {f"p/{PLUGIN}": plugin(skills=["./extra"])}, "p", True),
        ("p/extra/a", {f"p/{PLUGIN}": plugin(skills=["./extra"])}, "p", True),
        ("p/other/a", {f"p/{PLUGIN}": plugin(skills=["./extra"])}, "p/other/a", False),
        ("p/skills/group/a", {f"p/{PLUGIN}": plugin()}, "p/skills/group/a", False),
        ("p/skills/group/a", {"p/.codex-plugin/plugin.json": plugin()}, "p", True),
        ("p", {f"p/{PLUGIN}": plugin()}, "p", True),
        ("p/skills/a", {f"p/{PLUGIN}": "{"}, "p", True),
        ("p/skills/a", {MARKET: market({"source": "./p"})}, "p", True),
        (
            "all/p/skills/a",
            {MARKET: market({"source": "p"}, metadata={"pluginRoot": "./all"})},
            "all/p",
            True,
        ),
        ("skills/a", {MARKET: market({"skills": ["./skills/a"], "strict": False})}, "", True),
        ("skills/a", {MARKET: market({"skills": ["./skills/b"]}), **skills("skills/b")}, "skills/a", False),
        ("skills/b/parts/a", skills("skills/b"), "skills/b", False),
    ],
)
def test_a_plugin_comes_whole_with_the_skills_that_it_loads(tmp_path, folder, others, top, is_plugin):
    write_files(tmp_path, skills(folder) | others)
    assert installation_of(Snapshot(), skill_at(tmp_path, folder)) == (str(tmp_path / top), is_plugin, None)


@pytest.mark.parametrize(
    ("written", "fixed"),
    [
        ("./packs/a/SKILL.md", "./packs/a"),
        ("packs/a", "./packs/a"),
        ("./old/a", "./packs/a"),
        ("./gone", None),
        ("./packs/*", None),
        ("./notes", None),
        ("./../a", None),
    ],
)
@pytest.mark.parametrize("manifest", [PLUGIN, MARKET])
def test_a_manifest_must_name_folders_of_skills(tmp_path, manifest, written, fixed):
    def text(path):
        listed = [path, "./packs/b"]
        remote = {"source": {"source": "github"}, "skills": [written]}
        return plugin(skills=listed) if manifest == PLUGIN else market(remote, {"skills": listed})

    files = {**skills("packs/a", "packs/b"), "notes/a.md": "", manifest: text(f"«host-refuses|{written}»")}
    [found] = assert_marked(tmp_path, files)
    assert found.severity == "warning"
    cskill("check", "--fix", "--unsafe-fixes", cwd=tmp_path)
    assert (tmp_path / manifest).read_text("utf-8") == text(fixed or written)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({**skills("packs/a"), MARKET: market({"skills": ["./packs/a/SKILL.md"]})}, "it is a file"),
        ({**skills("skills/a"), PLUGIN: '{"name": "p",}'}, "not valid JSON"),
        ({**skills("skills/a"), MARKET: ""}, "not valid JSON"),
        (
            {**skills("skills/x/a", "skills/x/b"), PLUGIN: plugin(), MARKET: market({})},
            "such as `./skills/x`",
        ),
        (
            {**skills("skills/a"), PLUGIN: plugin(), MARKET: market({"strict": False, "skills": "./skills"})},
            "strict",
        ),
        ({**skills("skills/x/a"), PLUGIN: plugin(), MARKET: market({"skills": "./skills/x"})}, None),
        ({**skills("skills/a"), MARKET: market({"skills": ["./"]})}, None),
        (
            {**skills("skills/a"), MARKET: market({}, {"source": "./absent", "skills": ["./a"]})},
            "at `./absent`",
        ),
        (
            {
                **skills("skills/a"),
                MARKET: market({"skills": [1, {"a": "\0"}], "source": "./\0"}, {"source": 1}),
            },
            None,
        ),
        (
            {**skills("skills/a"), PLUGIN: plugin(skills="./gone"), "cskill.toml": "skill-hosts = ['codex']"},
            None,
        ),
    ],
)
def test_what_keeps_a_plugin_from_its_skills_is_told_once(tmp_path, files, said):
    found = diagnose(write_files(tmp_path, files))
    assert [it.rule for it in found] == ["host-refuses"] * bool(said)
    assert not said or said in found[0].message


@pytest.mark.parametrize("entries", ["one for each", "one for all", "none"])
def test_no_skill_rests_on_all_the_others(tmp_path, entries):
    def observations(root, count):
        folders = [f"packs/all/s{number}" for number in range(count)]
        each = [{"skills": [f"./{it}"]} for it in folders]
        listed = {
            "one for each": each,
            "one for all": [{"skills": [f"./{it}" for it in folders]}],
            "none": [{}],
        }
        write_files(root, skills(*folders) | {MARKET: market(*listed[entries])})
        with Checker(Snapshot(), user_settings()) as checker:
            *_, (last, _) = checker.check_alone(discover(checker.snapshot, str(root)))
            seen = checker.observations(last)
        return len(seen)

    assert observations(tmp_path / "many", 60) == observations(tmp_path / "few", 3)


BROKEN = "# Seed\n\nSee [the guide](references/gone.md).\n"


@pytest.mark.parametrize(
    ("folder", "others", "is_sample"),
    [
        ("skills/a/examples/demo/seed", {}, True),
        ("skills/a/templates", {}, True),
        ("skills/a/page", {}, True),
        (".agents/skills/b/evals/x", skills(".agents/skills/b"), True),
        (".claude/skills/archive/x", {}, True),
        ("tests/fixtures/x", {}, True),
        ("tests/fixtures/.codex/skills/x", {}, True),
        ("tests/fixtures/p/skills/x", {f"tests/fixtures/p/{PLUGIN}": plugin(skills="./gone")}, True),
        ("examples/p/skills/x", {MARKET: market({"source": "./examples/p"})}, False),
        ("examples/app/skills/x", {"examples/app/cskill.toml": ""}, False),
        ("skills/templates/x", {}, False),
        ("skills/tests", {}, False),
        (".codex/skills/examples/x", {}, False),
    ],
)
def test_no_rule_judges_a_sample(tmp_path, folder, others, is_sample):
    found = rules_in(tmp_path, skills("skills/a") | others | {f"{folder}/SKILL.md": BROKEN})
    assert (found == []) == is_sample, found


@pytest.mark.parametrize(
    ("others", "is_told"),
    [
        ({}, True),
        (skills(".claude/skills/rows"), False),
        ({"cskill.toml": "runtime = 'main'"}, False),
        ({"package.json": '{"dependencies": {"achillesAgentLib": "*"}}'}, False),
    ],
)
def test_a_coding_agent_never_loads_a_code_skill(tmp_path, others, is_told):
    found = rules_in(tmp_path, skill_files("rows", folder=".claude/skills/rows") | others)
    assert ("host-refuses" in found) == is_told


def test_a_check_of_samples_alone_says_so_and_how_to_check_them(tmp_path):
    write_files(tmp_path, {**skills("skills/a"), "examples/b/SKILL.md": "No front matter."})
    assert "Nothing was checked" not in cskill("check", cwd=tmp_path).stderr
    assert "Nothing was checked" in cskill("check", "examples/b", cwd=tmp_path).stderr
    write_files(tmp_path, {"examples/b/cskill.toml": ""})
    assert "no front matter" in cskill("check", "examples/b", cwd=tmp_path).stdout
