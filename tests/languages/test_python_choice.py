"""Check gives no error from a Python environment that it cannot tie to the project."""

import os
import shutil
import sys

import pytest

from tests.execution.test_python_environments import (
    USES_IT,
    VERSION,
    fake_environment,
    python_skill,
    real_environment,
)
from tests.support.checking import diagnose
from tests.support.command import cskill
from tests.support.workspaces import write_files

pytestmark = pytest.mark.skipif(os.name == "nt", reason="spells out the layout of a POSIX environment")


@pytest.fixture
def activate(monkeypatch, tmp_path):
    """Makes an environment with no packages, and puts it first. With no variable, only on `PATH`."""
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PRE_COMMIT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CSKILL_NODE", shutil.which("node"))
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))

    def activate(folder, variable, *marks):
        files = {f"lib/python{VERSION}/site-packages": {"dir": True}, **dict.fromkeys(marks, "")}
        (write_files(tmp_path / folder, files | {"bin/python3": ""}) / "bin/python3").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path / folder / "bin"), prepend=os.pathsep)
        if variable:
            monkeypatch.setenv(variable, str(tmp_path / folder))

    return activate


def severities(root):
    return [found.severity for found in diagnose(root) if found.rule != "python-entry"]


@pytest.mark.parametrize(
    ("environment", "severity"),
    [
        (("mine", "VIRTUAL_ENV", "pyvenv.cfg"), "error"),
        (("conda/envs/mine", "CONDA_PREFIX", "conda-meta/history"), "error"),
        (("conda", "CONDA_PREFIX", "conda-meta/history", "condabin/conda"), "warning"),
        (("work/lint", "VIRTUAL_ENV", "pyvenv.cfg", ".tox-info.json"), "warning"),
        ((".nox/lint", "VIRTUAL_ENV", "pyvenv.cfg"), "warning"),
        (("usr", None), "warning"),
    ],
)
def test_a_missing_package_is_an_error_only_in_a_chosen_environment(
    tmp_path, activate, environment, severity
):
    activate(*environment)
    assert severities(python_skill(tmp_path / "app", USES_IT)) == [severity]


@pytest.mark.parametrize("mark", [".install_state_v2", "pipx_metadata.json", "uv-receipt.toml"])
def test_the_environment_of_a_tool_gives_way_to_the_one_behind_it(tmp_path, activate, monkeypatch, mark):
    real_environment(tmp_path / "outside")
    monkeypatch.setenv("PATH", str(tmp_path / "outside/bin"))
    activate("tool", "VIRTUAL_ENV", "pyvenv.cfg", mark)
    root = python_skill(tmp_path / "app", USES_IT)
    assert (severities(root), cskill("run", "demo", cwd=root).stdout) == ([], "outside\n")


@pytest.mark.parametrize("name", ["venv", ".env", "myenv"])
def test_the_projects_environment_is_found_under_another_name(tmp_path, activate, monkeypatch, name):
    root = python_skill(tmp_path / "app", USES_IT)
    real_environment(root / name)
    activate("conda", "CONDA_PREFIX", "conda-meta/history", "condabin/conda")
    assert (severities(root), cskill("run", "demo", cwd=root).stdout) == ([], f"{name}\n")
    activate("other", "VIRTUAL_ENV", "pyvenv.cfg")
    assert severities(root) == ["warning"]
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert severities(root) == []


def test_a_hook_trusts_only_what_does_not_depend_on_the_shell(tmp_path, activate, monkeypatch):
    activate("hook", "VIRTUAL_ENV", "pyvenv.cfg")
    monkeypatch.setenv("PRE_COMMIT", "1")
    root = python_skill(tmp_path / "app", "import nope\naction = repr")
    assert severities(root) == ["warning"]
    real_environment(root / ".venv")
    assert severities(root) == ["error"]


@pytest.mark.parametrize(
    ("code", "needs"),
    [
        ("type Pair = tuple[int, int]", (3, 12)),
        ("def first[\n  T = int\n](): pass", (3, 13)),
        ("f'{', '.join([])}'", (3, 12)),
        ("t'a'", (3, 14)),
        ("try: pass\nexcept OSError, KeyError: pass", (3, 14)),
        ("def broken(:", None),
    ],
)
def test_a_hook_may_be_older_than_the_users_syntax(tmp_path, activate, monkeypatch, code, needs):
    activate("hook", "VIRTUAL_ENV", "pyvenv.cfg")
    monkeypatch.setenv("PRE_COMMIT", "1")
    expected = ["warning"] * (sys.version_info < needs) if needs else ["error"]
    assert severities(python_skill(tmp_path / "app", f"{code}\naction = repr")) == expected


@pytest.mark.parametrize(("code", "expected"), [("lazy import json", []), ("def broken(:", ["warning"])])
def test_with_a_newer_python_a_plain_syntax_error_is_still_a_warning(tmp_path, code, expected):
    fake_environment(tmp_path, "3.99")
    assert severities(python_skill(tmp_path, f"{code}\naction = repr")) == expected


def test_an_archive_on_the_import_path_may_hold_any_package(tmp_path, activate, monkeypatch):
    packages = real_environment(tmp_path / "elsewhere")
    monkeypatch.setenv("PYTHONPATH", shutil.make_archive(str(tmp_path / "packed"), "zip", packages))
    activate("mine", "VIRTUAL_ENV", "pyvenv.cfg")
    assert severities(python_skill(tmp_path / "app", USES_IT)) == []
