"""Paths, variables and modes are judged against what gets installed."""

import os
import subprocess

import pytest

from tests.agent_skills.support import COUNT, IN_CLAUDE, PLUGIN, block, check, fixed, skill_text
from tests.check.test_cache import check_with_cache, let_the_clock_move
from tests.support.checking import diagnose
from tests.support.workspaces import write_files

SHARED = {"common/locate.py": COUNT, "tools/lint.py": "", "common/rules.md": "Rules."}
CHARTS = {
    "skills/charts/SKILL.md": skill_text("Draw.", name="charts"),
    "skills/charts/scripts/draw.py": COUNT,
}
SHELL_SCRIPT = {"skills/rows/scripts/count.sh": "#!/bin/sh\nwc -l\n"}
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs execute bits, or symlinks")


@pytest.mark.parametrize(
    ("body", "severity"),
    [
        (block("N=$(python3 «missing-resource|common/locate.py» a)"), "warning"),
        (block("python «missing-resource|../../common/locate.py» a"), "warning"),
        (block("python «missing-resource|{baseDir}/../../common/locate.py» a"), "warning"),
        (block("python «missing-resource|../charts/scripts/draw.py» a"), "warning"),
        (block("python «missing-resource|tools/lint.py»"), "hint"),
        (block("cd ../../common && timeout 5 python «missing-resource|locate.py» a"), "warning"),
        (block("diff a «missing-resource|../../common/rules.md»"), "warning"),
        ("Read `«missing-resource|common/rules.md»`.", "hint"),
        ("First read `«missing-resource|../../common/rules.md»`.", "warning"),
        ("More is in [the rules](«missing-resource|../../common/rules.md»).", "hint"),
    ],
)
def test_what_lies_outside_is_missing_unless_a_plugin_holds_it(tmp_path, body, severity):
    [found] = check(tmp_path / "alone", body, SHARED | CHARTS)
    assert found.severity == severity
    write_files(tmp_path / "alone", PLUGIN)
    assert {it.severity for it in diagnose(tmp_path / "alone")} <= {"hint"}


@pytest.mark.parametrize(
    "body",
    [
        "See also [charts](../charts/SKILL.md).",
        block("cat ../../../../../../../../../../etc/hosts"),
        "Update `common/rules.md`.",
        "## Installation\n\n" + block("python common/locate.py a"),
        block("python ~/.claude/skills/rows/scripts/count.py a"),
        block('python "$CODEX_HOME/skills/rows/scripts/count.py" a'),
        block("python .claude/skills/rows/scripts/count.py a"),
        block("python /mnt/skills/user/rows/scripts/count.py a"),
        block("python /Users/you/skills/rows/scripts/count.py a"),
        block("python ~/tools/sqlmap/sqlmap.py"),
        block("git clone URL ~/my-skills\npython ~/my-skills/skills/rows/scripts/count.py a"),
        block("cp -r ~/code/skills/rows ~/.claude/skills/"),
        block("python ${CLAUDE_SKILL_DIR}/scripts/count.py a"),
        block("python ${CLAUDE_PLUGIN_ROOT}/skills/rows/scripts/count.py a"),
    ],
)
def test_what_works_once_installed_is_left_alone(tmp_path, body):
    check(tmp_path, body, SHARED | CHARTS)


def test_a_projects_own_skill_may_use_the_project(tmp_path):
    commands = "python common/locate.py a\npython ${CLAUDE_PROJECT_DIR}/common/locate.py a"
    check(tmp_path, block(commands) + "\nRead `../../../common/rules.md`.", SHARED, IN_CLAUDE)


@posix_only
def test_a_skill_that_is_linked_into_its_repository_may_be_for_that_alone(tmp_path):
    link = {".claude/skills": {"symlink": "../skills"}}
    [found] = check(tmp_path, block("python «missing-resource|common/locate.py» a"), SHARED | link)
    assert found.severity == "hint"


@posix_only
def test_installers_copy_what_a_link_leads_to(tmp_path):
    link = {"skills/rows/scripts/locate.py": {"symlink": "../../../common/locate.py"}}
    check(tmp_path, block("python scripts/locate.py a"), SHARED | link)


@pytest.mark.parametrize(
    ("path", "severity"),
    [
        ("~/code/my-skills/skills/rows/scripts/count.py", "warning"),
        ("$HOME/src/rows/scripts/count.py", "warning"),
        ("/Users/me/.claude/skills/rows/scripts/count.py", "warning"),
        ("C:\\Users\\ada\\skills\\rows\\scripts\\count.py", "warning"),
        ("D:/work/skills/rows/scripts/count.py", "warning"),
        ("~/.claude/skills/row-counter/scripts/count.py", "warning"),
        ("skills/rows/scripts/count.py", "hint"),
    ],
)
def test_a_path_to_its_own_script_that_only_the_author_has(tmp_path, path, severity):
    [found] = check(tmp_path, block(f"python «missing-resource|{path}» a\npython {path} b"))
    assert found.severity == severity
    assert "python scripts/count.py a\npython scripts/count.py b" in fixed(tmp_path, found)


@pytest.mark.parametrize(
    "command",
    [
        "cd «missing-resource|/home/ada/work/skills/rows» && python scripts/count.py a",
        'TOOL="«missing-resource|/home/ada/work/skills/rows/scripts/count.py»"',
        "python «missing-resource|/Users/ada/bin/tidy.py»",
        "python «missing-resource|~/code/my-skills/common/locate.py»",
    ],
)
def test_other_paths_through_the_authors_home(tmp_path, command):
    [found] = check(tmp_path, block(command), SHARED)
    assert found.severity == "warning" and "author" in found.message


@pytest.mark.parametrize(
    ("written", "meant", "files", "folder"),
    [
        (
            "${CLAUDE_PLUGIN_ROOT}/scripts/count.py",
            "${CLAUDE_SKILL_DIR}/scripts/count.py",
            PLUGIN,
            "skills/rows",
        ),
        (
            "${CLAUDE_SKILL_DIR}/common/locate.py",
            "${CLAUDE_PLUGIN_ROOT}/common/locate.py",
            PLUGIN,
            "skills/rows",
        ),
        ("${CLAUDE_PLUGIN_ROOT}/scripts/count.py", "${CLAUDE_SKILL_DIR}/scripts/count.py", {}, "skills/rows"),
        (
            "${CLAUDE_PLUGIN_ROOT}/skills/rows/scripts/count.py",
            "${CLAUDE_SKILL_DIR}/scripts/count.py",
            {},
            IN_CLAUDE,
        ),
        ("${CLAUDE_PROJECT_DIR}/scripts/count.py", "${CLAUDE_SKILL_DIR}/scripts/count.py", {}, IN_CLAUDE),
        ("$CLAUDE_SKILL_DIR/scripts/count.py", "${CLAUDE_SKILL_DIR}/scripts/count.py", {}, IN_CLAUDE),
        ("${CLAUDE_SKILL_DIR}/scripts/count.py", "scripts/count.py", {}, ".agents/skills/rows"),
        (
            "${CLAUDE_SKILL_DIR}/scripts/count.py",
            "scripts/count.py",
            {"cskill.toml": 'skill-hosts = ["claude", "codex"]'},
            "skills/rows",
        ),
    ],
)
def test_a_variable_at_the_wrong_level_or_unset(tmp_path, written, meant, files, folder):
    [found] = check(tmp_path, block(f'python "«missing-resource|{written}»" a'), SHARED | files, folder)
    assert found.severity == "warning"
    assert f'python "{meant}" a' in fixed(tmp_path, found)


def test_the_scripts_of_its_plugin_are_checked_as_its_own(tmp_path):
    commands = (
        "python ${CLAUDE_PLUGIN_ROOT}/common/locate.py a «invalid-command|--all»\n"
        "python «missing-resource|${CLAUDE_PLUGIN_ROOT}/common/gone.py»\n"
        "python «missing-resource|${CLAUDE_PLUGIN_ROOT}/tools/gone.py»\n"
        "python «missing-resource|../charts/scripts/plot.py»\n"
        "cd ${CLAUDE_PLUGIN_ROOT} && python «invalid-command|common/locate.py»"
    )
    check(tmp_path, block(commands), PLUGIN | SHARED | CHARTS)


@pytest.mark.parametrize(("lead", "severity"), [("Run the bundled script:", "warning"), ("Run:", "hint")])
def test_a_skill_that_ships_no_script(tmp_path, lead, severity):
    write_files(
        tmp_path, {"skills/rows/SKILL.md": skill_text(f"{lead}\n\n{block('python scripts/count.py')}")}
    )
    assert [(it.rule, it.severity) for it in diagnose(tmp_path)] == [("missing-resource", severity)]


@posix_only
@pytest.mark.parametrize(
    "body",
    [
        block('"«not-executable|${CLAUDE_SKILL_DIR}/scripts/count.sh»" a'),
        block("cat a | «not-executable|scripts/count.sh»\n./scripts/count.sh b"),
        "Run `«not-executable|./scripts/count.sh»`.",
        block("«not-executable|./scripts/count.py» a"),
    ],
)
def test_a_script_that_the_system_cannot_start(tmp_path, body):
    os.chmod(
        write_files(tmp_path, {"skills/rows/scripts/count.py": ""}) / "skills/rows/scripts/count.py", 0o755
    )
    [found] = check(tmp_path, body, SHELL_SCRIPT)
    fixed(tmp_path, found)


@pytest.mark.parametrize(
    "body",
    [
        block("bash scripts/count.sh\n. scripts/count.sh"),
        block("chmod +x scripts/*.sh\n./scripts/count.sh"),
        "Run `scripts/count.sh`, or `scripts/count.sh --all`.",
        "```\nscripts/count.sh   counts\n```",
    ],
)
def test_a_script_that_needs_no_execute_bit(tmp_path, body):
    check(tmp_path, body, SHELL_SCRIPT)


@posix_only
def test_the_cache_notices_a_change_of_mode(tmp_path):
    root = write_files(
        tmp_path / "w", {"skills/rows/SKILL.md": skill_text(block("./scripts/count.sh")), **SHELL_SCRIPT}
    )
    let_the_clock_move()
    assert [it.rule for it in check_with_cache(root)[0]] == ["not-executable"]
    os.chmod(root / "skills/rows/scripts/count.sh", 0o755)
    assert check_with_cache(root)[0] == []


@posix_only
def test_gits_index_counts_where_the_disk_has_no_modes(tmp_path):
    def after(*arguments):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True, capture_output=True)
        return [it.rule for it in diagnose(tmp_path)]

    write_files(tmp_path, {"skills/rows/SKILL.md": skill_text(block("./scripts/count.sh")), **SHELL_SCRIPT})
    assert after("init") == ["not-executable"]
    assert after("config", "core.filemode", "false") == []
    assert after("add", ".") == ["not-executable"]
    assert after("add", "--chmod=+x", "skills/rows/scripts/count.sh") == []
