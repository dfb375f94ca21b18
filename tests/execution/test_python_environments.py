"""Python skills use the project's own environment, in check and in a run alike."""

import os
import shutil
import sys
import venv

import pytest

from tests.support.checking import diagnose, errors
from tests.support.command import cskill
from tests.support.workspaces import skill_files, write_files

pytestmark = pytest.mark.skipif(os.name == "nt", reason="spells out the layout of a POSIX environment")

USES_IT = "import thirdparty\ndef action(args):\n    return thirdparty.home\n"
VERSION = "{}.{}".format(*sys.version_info)


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYENV_VERSION"):
        monkeypatch.delenv(name, raising=False)


def python_skill(root, entry, files=None):
    return write_files(root, skill_files(entry=None, files={"src/index.py": entry, **(files or {})}))


def real_environment(folder):
    venv.create(folder, symlinks=True)
    return write_files(
        folder / f"lib/python{VERSION}/site-packages", {"thirdparty.py": f"home = '{folder.name}'"}
    )


def fake_environment(root, version, packages=None):
    """Its interpreter leaves a trace if it is started."""
    files = {
        "pyvenv.cfg": f"version_info = {version}.1\n",
        "bin/python": f"#!/bin/sh\ntouch {root}/started\n",
    }
    files[f"lib/python{version}/site-packages"] = {"dir": True}
    write_files(root / ".venv", files)
    write_files(root / f".venv/lib/python{version}/site-packages", packages or {})
    (root / ".venv/bin/python").chmod(0o755)


def test_the_setting_wins_over_the_nearest_and_that_over_the_active_one(tmp_path):
    root = python_skill(tmp_path / "app", USES_IT)

    def used(**env):
        return cskill("check", cwd=root, env=env).code, cskill(
            "run", "demo", cwd=root, env=env
        ).stdout.strip()

    for name in ("active", "named"):
        real_environment(tmp_path / name)
    active = {"VIRTUAL_ENV": str(tmp_path / "active")}
    assert used() == (1, "")
    assert used(**active) == (0, "active")
    real_environment(root / ".venv")
    assert used(**active) == (0, ".venv")
    for setting in ("named", "named/bin/python"):
        assert used(**active, CSKILL_PYTHON=str(tmp_path / setting)) == (0, "named")


def on_path(*folders):
    """Only these, and Node."""
    return {"PATH": os.pathsep.join(map(str, folders)), "CSKILL_NODE": shutil.which("node")}


def test_with_no_environment_the_python_on_path_is_used(tmp_path):
    root = python_skill(tmp_path / "app", USES_IT)
    real_environment(tmp_path / "found")
    venv.create(tmp_path / "bare", symlinks=True)
    for name, code, printed in (("found", 0, "found\n"), ("bare", 1, ""), ("found", 0, "found\n")):
        env = on_path(tmp_path / "empty", tmp_path / name / "bin")
        assert cskill("check", cwd=root, env=env).code == code
        done = cskill("run", "demo", cwd=root, env=env)
        assert (done.code, done.stdout) == (code, printed)


@pytest.mark.parametrize("folder", ["app/.venv", "on-path"])
def test_a_package_that_only_cskill_has_fails_in_check_and_in_a_run(tmp_path, folder):
    real_environment(tmp_path / folder)
    root, env = (
        python_skill(tmp_path / "app", "import tomlkit\n" + USES_IT),
        on_path(tmp_path / "on-path/bin"),
    )
    assert (
        "error[unresolved-import]: Python cannot import `tomlkit`"
        in cskill("check", cwd=root, env=env).stdout
    )
    done = cskill("run", "demo", cwd=root, env=env)
    assert done.code == 1 and "No module named 'tomlkit'" in done.stderr


@pytest.mark.parametrize("env", [{"VIRTUAL_ENV": sys.prefix}, on_path(os.path.dirname(sys.executable))])
def test_the_environment_that_cskill_is_installed_in_can_be_the_skills(tmp_path, env):
    python_skill(tmp_path, "import tomlkit\ndef action(args):\n    return 'ran'\n")
    assert cskill("check", cwd=tmp_path, env=env).code == 0
    assert cskill("run", "demo", cwd=tmp_path, env=env).stdout == "ran\n"


def test_the_environment_that_uvx_made_for_cskill_is_passed_over(tmp_path, monkeypatch):
    tool = write_files(tmp_path / "cache", {"CACHEDIR.TAG": ""}) / "archive/tool"
    real_environment(tool)
    venv.create(tmp_path / "bare", symlinks=True)
    monkeypatch.setenv("PATH", on_path(tool / "bin", tmp_path / "bare/bin")["PATH"])
    root = python_skill(tmp_path / "app", USES_IT)
    assert errors(diagnose(root)) == set()
    monkeypatch.setattr(sys, "prefix", str(tool))
    assert errors(diagnose(root)) == {"unresolved-import"}


@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        ("none", "there is no `python3` or `python` on PATH"),
        ("old", "is Python 3.8"),
        ("broken", "no interpreter"),
    ],
)
def test_without_a_usable_python_check_warns_and_a_run_stops(tmp_path, flaw, reason):
    if flaw != "none":
        fake_environment(tmp_path, "3.8" if flaw == "old" else VERSION)
    if flaw == "broken":
        (tmp_path / ".venv/bin/python").unlink()
    root, env = python_skill(tmp_path, "def action(args):\n    return 1\n"), on_path(tmp_path / "bin")
    checked, ran = cskill("check", cwd=root, env=env), cskill("run", "demo", cwd=root, env=env)
    assert (
        checked.code == 0 and "warning[uninstalled-dependency]" in checked.stdout and reason in checked.stdout
    )
    assert ran.code == 2 and reason in ran.stderr and "CSKILL_PYTHON" in ran.stderr
    assert reason in cskill("doctor", cwd=root, env=env).stdout


def test_the_cache_notices_a_python_that_is_installed_later(tmp_path):
    root, env = python_skill(tmp_path / "app", USES_IT), on_path(tmp_path / "later/bin")
    assert "Python cannot be used" in cskill("check", cwd=root, env=env).stdout
    real_environment(tmp_path / "later")
    assert "Python cannot be used" not in cskill("check", cwd=root, env=env).stdout


def test_check_neither_starts_a_version_manager_nor_guesses_its_packages(tmp_path):
    real_environment(tmp_path / "chosen")
    shim = f'#!/bin/sh\n: > {tmp_path}/started\nexec {tmp_path}/chosen/bin/python "$@"\n'
    (write_files(tmp_path / "manager", {"bin/python3": shim}) / "bin/python3").chmod(0o755)
    (tmp_path / "manager/lib/python3/dist-packages").mkdir(parents=True)
    root, env = python_skill(tmp_path / "app", USES_IT), on_path(tmp_path / "manager/bin")
    assert cskill("check", cwd=root, env=env).code == 0
    assert not (tmp_path / "started").exists()
    assert cskill("run", "demo", cwd=root, env=env).stdout == "chosen\n"


def test_check_follows_pyenvs_files(tmp_path, monkeypatch):
    pyenv = write_files(tmp_path / "pyenv", {"shims/python3": "#!/bin/sh\n", "version": "bare\n"})
    (pyenv / "shims/python3").chmod(0o755)
    venv.create(pyenv / "versions/bare", symlinks=True)
    real_environment(pyenv / "versions/full")
    monkeypatch.setenv("PATH", str(pyenv / "shims"))
    root = python_skill(tmp_path / "app", USES_IT)
    assert errors(diagnose(root)) == {"unresolved-import"}
    assert errors(diagnose(write_files(root, {".python-version": "full\n"}))) == set()
    monkeypatch.setenv("PYENV_VERSION", "bare")
    assert errors(diagnose(root)) == {"unresolved-import"}


@pytest.mark.parametrize(("version", "expected"), [("3.12", set()), ("3.13", {"unresolved-import"})])
def test_the_standard_library_is_that_of_the_skills_python(tmp_path, version, expected):
    fake_environment(tmp_path, version)
    assert errors(diagnose(python_skill(tmp_path, "import cgi\ndef action(args): return 1"))) == expected


def test_a_setting_that_names_nothing_stops_a_run_and_gives_no_false_error(tmp_path):
    root, env = python_skill(tmp_path, USES_IT), {"CSKILL_PYTHON": str(tmp_path / "gone")}
    assert cskill("check", cwd=root, env=env).code == 0
    done = cskill("run", "demo", cwd=root, env=env)
    assert (done.code, "CSKILL_PYTHON" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("packages", "expected"),
    [
        ({}, {"unresolved-import"}),
        ({"thirdparty.cpython-399-x86_64-linux-gnu.so": ""}, set()),
        ({"a.pth": "extra\n", "extra/thirdparty/__init__.py": ""}, set()),
        ({"a.pth": "import a_finder; a_finder.install()\n"}, set()),
        ({"_virtualenv.pth": "import _virtualenv\n"}, {"unresolved-import"}),
    ],
)
def test_check_reads_the_environment_and_never_starts_it(tmp_path, packages, expected):
    fake_environment(tmp_path, "3.99", packages)
    assert errors(diagnose(python_skill(tmp_path, "import compression\n" + USES_IT))) == expected
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize(("version", "expected"), [("3.99", set()), (VERSION, {"syntax-error"})])
def test_the_syntax_of_a_newer_python_is_unknown(tmp_path, version, expected):
    fake_environment(tmp_path, version)
    python_skill(tmp_path, "from .new import action", {"src/new.py": "lazier import json as action\n"})
    assert errors(diagnose(tmp_path)) == expected


@pytest.mark.parametrize(
    ("files", "is_declared"),
    [
        ({"requirements.txt": "Third.Party[x]==1 \\\r\n  --hash=sha256:0\r\n".encode("utf-16")}, True),
        ({"requirements.txt": "-r more/a.txt\n", "more/a.txt": "-r a.txt\nthird-party  # why\n"}, True),
        ({"requirements.txt": "-e git+ssh://host/a.git#egg=third_party\n"}, True),
        ({"Pipfile": '[packages]\nthird-party = "*"\n'}, True),
        ({"pyproject.toml": '[tool.poetry.group.a.dependencies]\nthird-party = "^1"\n'}, True),
        ({"pyproject.toml": "[dependency-groups]\ndev = [\"third-party>1; os_name != 'a'\"]\n"}, True),
        ({"setup.cfg": "[options]\ninstall_requires =\n    third-party>1\n"}, True),
        ({"setup.py": "setup(install_requires=['third-party'])"}, True),
        ({"environment.yml": "dependencies:\n  - conda-forge::third-party=1.0\n"}, True),
        ({"pyproject.toml": '[project]\nkeywords = ["third-party"]\ndescription = "third-party"\n'}, False),
        ({"requirements.txt": "# third-party\nthird-partygoer\n"}, False),
    ],
)
def test_ways_to_declare_a_package(tmp_path, files, is_declared):
    python_skill(write_files(tmp_path, files), "import third_party\ndef action(args): return 1")
    assert errors(diagnose(tmp_path)) == (set() if is_declared else {"unresolved-import"})


POOL = """from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from .work import square
def action(args):
    with ProcessPoolExecutor(1, get_context(args["promptText"])) as pool:
        return pool.submit(square, 2).result()
"""


@pytest.mark.parametrize(
    ("entry", "prompt"),
    [
        (POOL, "spawn"),
        (POOL, "forkserver"),
        (
            "from importlib.resources import files\n"
            "action = lambda _: (files(__package__) / 'a.txt').read_text()",
            "",
        ),
        ("import pkgutil\naction = lambda _: pkgutil.get_data(__package__, 'a.txt').decode()", ""),
        (
            "import src.work\nfrom src.work import square\n"
            "from . import work\naction = lambda _: 4 * (work is src.work)",
            "",
        ),
    ],
)
def test_src_is_an_ordinary_package(tmp_path, entry, prompt):
    python_skill(tmp_path, entry, {"src/work.py": "def square(x): return x * x", "src/a.txt": "4"})
    assert errors(diagnose(tmp_path)) == set()
    assert cskill("run", "demo", prompt, cwd=tmp_path).stdout == "4\n"


def test_a_project_can_still_have_its_own_src(tmp_path):
    entry = "import os, sys\nsys.path.insert(0, os.getcwd())\nfrom src.shared import action"
    python_skill(write_files(tmp_path, {"src/shared.py": "action = lambda _: 'shared'"}), entry)
    assert cskill("run", "demo", cwd=tmp_path).stdout == "shared\n"


@pytest.mark.parametrize(
    ("body", "is_reported"),
    [
        ("return llm.stream('x')", True),
        ("return hasattr(llm, 'other') and llm.stream('x')", True),
        ("return llm.stream('x') if hasattr(llm, 'stream') else 1", False),
        ("return getattr(llm, 'stream_text', None) and llm.stream_text('x')", False),
        ("try: return llm.stream('x')\n    except AttributeError: return 1", False),
        ("return text['a'] if isinstance(text, dict) else text", False),
    ],
)
def test_guards_count(tmp_path, body, is_reported):
    python_skill(
        tmp_path,
        f"def action(args):\n    llm = args['llmAgent']\n    text = args['promptText']\n    {body}\n",
    )
    assert any(found.severity == "warning" for found in diagnose(tmp_path)) == is_reported
