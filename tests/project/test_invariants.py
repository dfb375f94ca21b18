"""The invariants of docs/architecture.md that import-linter cannot see."""

import ast
import re
import subprocess
import sys
from functools import cache

import pytest

from cskill import contract
from cskill.cli.main import COMMANDS
from cskill.contract.runtime import ANY
from cskill.rules.registry import RULES
from cskill.skills.kind import kinds
from tests.support.command import cskill
from tests.support.workspaces import REPOSITORY, skill_files, write_files

SOURCE = REPOSITORY / "server/cskill"


@pytest.mark.parametrize("command", [["check"], ["list"], ["explain"], ["run", "demo", "hi"]])
def test_heavy_libraries_load_only_when_needed(tmp_path, command):
    write_files(tmp_path, skill_files())
    arguments = [sys.executable, "-I", "-X", "importtime", "-m", "cskill", *command]
    log = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"(?m)\| +(\w+)$", log))
    assert "cskill" in loaded and not loaded & {"pygls", "lsprotocol", "jedi", "httpx"}
    assert not loaded & {"yaml", "pyromark"} and "cskill.agent_skills" not in log
    # With `inspect`, it would add about 10 ms to every check.
    assert command != ["check"] or "dataclasses" not in loaded


def test_rules_reach_the_disk_only_through_the_snapshot():
    direct = re.compile(
        r"\bopen\(|\bprint\(|\bos\.(?!path|sep)|os\.path\.(exists|is(file|dir|link)|realpath|get)"
    )
    assert [
        path.name for path in (SOURCE / "rules").rglob("*.py") if direct.search(path.read_text("utf-8"))
    ] == []


def test_each_rule_is_one_registered_file():
    files = {
        path.stem
        for path in (SOURCE / "rules").rglob("*.py")
        if re.search(r"\n(@rule|check = )", path.read_text("utf-8"))
    }
    assert files == {name.replace("-", "_") for name in RULES}


def test_the_entry_order_is_written_once():
    spelled = {
        path.relative_to(SOURCE).as_posix()
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and node.value == contract.ENTRIES[1]
    }
    assert spelled == {"contract/__init__.py"}
    assert not [path for path in SOURCE.rglob("*.mjs") if contract.ENTRIES[1] in path.read_text("utf-8")]


@cache
def trees():
    return {
        path.relative_to(SOURCE).as_posix(): ast.parse(path.read_text("utf-8"))
        for path in SOURCE.rglob("*.py")
    }


def test_a_rule_names_each_function_that_finds_its_faults():
    def is_only_tested(node, function):
        tests = (it for it in ast.walk(function) if isinstance(it, ast.Compare))
        return any(node in ast.walk(test) for test in tests)

    named = {
        path.stem.replace("_", "-"): {
            f"{file}:{function}"
            for file, functions in re.findall(r"# Found in (\S+): (.*)", text)
            for function in functions.split(", ")
        }
        for path in (SOURCE / "rules").glob("*/*.py")
        if "rule_of_faults(" in (text := path.read_text("utf-8"))
    }
    finders = {name: set() for name in named}
    for path, tree in trees().items():
        functions = (it for it in ast.walk(tree) if isinstance(it, ast.FunctionDef))
        for function in functions if path.startswith(("languages/", "agent_skills/")) else ():
            for node in ast.walk(function):
                if (
                    isinstance(node, ast.Constant)
                    and node.value in finders
                    and not is_only_tested(node, function)
                ):
                    finders[node.value].add(f"{path}:{function.name}")
    assert finders and finders == named


def test_few_files_name_a_version_of_the_library_or_a_kind():
    names = {*(profile.name for profile in ANY.profiles), *kinds()} - {"cskill", "skill"}

    def names_one(node):
        is_compared = isinstance(node, ast.Compare) and re.search(
            r"""skill\.kind .*['"]""", ast.unparse(node)
        )
        return is_compared or (isinstance(node, ast.Constant) and node.value in names)

    found = [name for name, tree in trees().items() if any(map(names_one, ast.walk(tree)))]
    found += [
        path.name
        for path in SOURCE.rglob("*.mjs")
        if re.search("'(main|recursive)'", path.read_text("utf-8"))
    ]
    assert len([name for name in found if not name.startswith(("contract/", "skills/kinds/"))]) <= 3, found


def test_only_the_command_line_reads_the_working_folder_or_names_its_flags():
    for name, tree in trees().items():
        # `looks.py` reads that of the skill's own process.
        if not name.startswith(("cli/", "rules/", "execution/confinement/looks.py")):
            assert not re.search(r"os\.getcwd|[ `]--(force|engine|no-examples|undo)", ast.unparse(tree)), name


def test_no_private_module_is_imported():
    """But for `_winapi`, without which Python cannot make a junction."""
    pattern = r"(?m)^\s*(?:import|from) (?:\w+\.)*_(?!winapi)[a-z]|__import__"
    assert [name for name, tree in trees().items() if re.search(pattern, ast.unparse(tree))] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_has_examples(tmp_path, command):
    assert f"examples:\n  cskill {command}" in cskill(command, "--help", cwd=tmp_path).stdout


def test_links_between_the_docs_hold():
    pages = [REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md")]
    links = (
        (page, link)
        for page in pages
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    )
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
