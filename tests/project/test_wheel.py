import os
import subprocess
import sys
import zipfile

from tests.support.workspaces import REPOSITORY, skill_files, write_files


def test_the_wheel_alone_checks_and_runs_both_languages(tmp_path):
    """Its dependencies come from this environment; everything of cskill's must come from the wheel."""
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=REPOSITORY,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    python_skill = skill_files(
        "py", None, {"src/index.py": "def action(args): return args['promptText'] * 2"}
    )
    workspace = write_files(
        tmp_path / "workspace", {**skill_files("js", "let a; let a;"), **skill_files(), **python_skill}
    )

    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        return subprocess.run(
            [sys.executable, *arguments], cwd=workspace, env=environment, capture_output=True, text=True
        ).stdout

    assert run("-c", "import cskill; print(cskill.__file__)").startswith(str(tmp_path))
    assert "error[syntax-error]" in run("-m", "cskill", "check")
    assert [run("-m", "cskill", "run", name, "hi") for name in ("demo", "py")] == ["HI\n", "hihi\n"]
