"""Whatever one skill holds, it gets a clear diagnostic and the others are still checked."""

import os
import random

import psutil
import pytest

from cskill.check import checker as checker_module
from cskill.check.checker import Checker
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.rules.registry import RULES
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill
from tests.support.checking import diagnose, rules_in
from tests.support.command import cskill
from tests.support.workspaces import DESCRIPTOR, ENTRY, skill_files, write_files


def rules_beside_a_broken_skill(root, files):
    write_files(root, {**skill_files(files=files), **skill_files("other", "")})
    found = cskill("check", "--format", "json", cwd=root).json["diagnostics"]
    assert [d["rule"] for d in found if d["skill"] == "skills/other"] == ["missing-action"]
    assert "Checked 2 skills" in cskill("check", cwd=root).stdout
    return [d["rule"] for d in found if d["skill"] == "skills/demo"]


def chain(length, line, last):
    files = {f"src/m{n}.mjs": line % f"./m{n + 1}.mjs" for n in range(length)}
    return {**files, "src/index.mjs": line % "./m0.mjs", f"src/m{length}.mjs": last}


CASES = {
    "60 MB": (lambda: {"src/index.mjs": "// padding\n" * 5_500_000}, ["limit-exceeded"]),
    "large descriptor": (lambda: {"cskill.md": DESCRIPTOR + "x\n" * 3_000_000}, ["limit-exceeded"]),
    "brackets": (lambda: {"src/index.mjs": f"{'[' * 50_000}{']' * 50_000};{ENTRY}"}, ["limit-exceeded"]),
    "brackets in a string": (lambda: {"src/index.mjs": f"'{'[' * 50_000}';{ENTRY}"}, []),
    "long sum": (lambda: {"src/index.mjs": f"export const action = (a) => {'a.b + ' * 900}1;"}, []),
    "endless sum": (
        lambda: {"src/index.mjs": f"export const action = (a) => {'a.b + ' * 5000}1;"},
        ["limit-exceeded"],
    ),
    "re-exports": (lambda: chain(1500, "export { action } from '%s';", ENTRY), []),
    "stars": (lambda: chain(1500, "export * from '%s';", ""), ["missing-action"]),
    "binary": (lambda: {"src/index.mjs": random.Random(1).randbytes(300_000)}, ["syntax-error"]),
    "symlink loop": (
        lambda: {
            "src/index.mjs": {"symlink": "a"},
            "src/a": {"symlink": "index.mjs"},
            "up": {"symlink": "."},
        },
        ["missing-entry"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_extreme_files(tmp_path, name):
    files, expected = CASES[name]
    assert rules_beside_a_broken_skill(tmp_path, files()) == expected


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_never_opened(tmp_path):
    (tmp_path / "skills/demo/src").mkdir(parents=True)
    for name in ("skills/demo/src/pipe.mjs", "skills/demo/examples.toml", "cskill.toml", ".gitignore"):
        os.mkfifo(tmp_path / name)
    rules = rules_beside_a_broken_skill(tmp_path, {"src/index.mjs": f"import './pipe.mjs';{ENTRY}"})
    assert "unreadable-file" in rules


def test_limits_come_from_the_settings(tmp_path):
    files = skill_files(files=chain(5, "export * from '%s';", ENTRY))
    assert rules_in(tmp_path, {**files, "cskill.toml": "[limits]\nmodules = 3"}) == ["limit-exceeded"]


def test_unreadable_files_and_folders(tmp_path, monkeypatch):
    """Permissions do not bind root, so the refusal is put in at the system call."""
    write_files(tmp_path, {**skill_files("a"), **skill_files("b"), **skill_files("c")})

    def refusing(call):
        def refuse(path, *rest):
            if str(path).replace(os.sep, "/").endswith(("a/cskill.md", "b/src/index.mjs", "skills/c")):
                raise PermissionError(13, "Permission denied")
            return call(path, *rest)

        return refuse

    with monkeypatch.context() as patch:
        for name in ("open", "scandir"):
            patch.setattr(disk.os, name, refusing(getattr(os, name)))
        found = diagnose(tmp_path)
    assert [(d.rule, "permission denied" in d.message) for d in found] == [("unreadable-file", True)] * 2


def test_a_rule_that_raises_costs_only_itself(tmp_path, monkeypatch):
    def fail(context):
        raise KeyError("oops")

    rules = [RULES["missing-entry"]._replace(check=fail), RULES["missing-action"]]
    monkeypatch.setattr(checker_module, "_applicable", lambda kind, compares: [] if compares else rules)
    assert rules_in(tmp_path, skill_files(entry="")) == ["internal-error", "missing-action"]


def test_a_killed_node_helper_is_replaced(tmp_path):
    write_files(tmp_path, {**skill_files("a"), **skill_files("b", f"let x; let x; {ENTRY}")})
    with Checker(Snapshot(), UserSettings()) as checker:
        assert checker.check([Skill(str(tmp_path / "skills/a"))]) == []
        (helper,) = [
            child for child in psutil.Process().children() if "node_helper.mjs" in " ".join(child.cmdline())
        ]
        helper.kill()
        assert [found.rule for found in checker.check([Skill(str(tmp_path / "skills/b"))])] == [
            "syntax-error"
        ]
