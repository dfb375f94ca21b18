"""A fix never makes a skill worse."""

import json
import os
import random
import subprocess

import pytest

from tests.support.command import CSKILL, cskill
from tests.support.workspaces import DESCRIPTOR, ENTRY, read_tree, skill_files, write_files

ALL = ("check", "--fix", "--unsafe-fixes")
CONFIG = "export const port = 1;\nexport default {};\n"
UNEXPORTED = "function action() { return 1; }\n"
GIT = {".git/HEAD": "ref: refs/heads/main\n"}


def importing(specifier, names="{ port }"):
    return skill_files(entry=f"import {names} from '{specifier}';\n{ENTRY}")


@pytest.mark.parametrize(
    "files",
    [
        {**importing("./config.mjs"), "config.mjs": CONFIG},
        {**importing("../config.mjs"), "config.mjs": CONFIG},
        {**importing("../lib/config.mjs", "config"), "lib/config.mjs": CONFIG},
        {**importing("../lib/config.mjs"), "lib/config.mjs": CONFIG, "skills/demo/lib/other.mjs": ""},
        {**importing("config", "config"), "skills/demo/src/config.mjs": CONFIG},
    ],
)
def test_a_namesake_is_only_a_guess(tmp_path, files):
    before = read_tree(write_files(tmp_path, files))
    assert "with --fix --unsafe-fixes" in cskill("check", "--fix", cwd=tmp_path).stdout
    assert read_tree(tmp_path) == before


@pytest.mark.parametrize(
    "files",
    [
        {**importing("../lib/config.mjs"), **GIT, "../lib/config.mjs": CONFIG},
        {**importing("../lib/config.mjs"), "../lib/config.mjs": CONFIG},
        {**importing("../dist/a.mjs"), **GIT, ".gitignore": "dist/\n", "dist/a.mjs": CONFIG},
        {**importing("./a.js"), "skills/demo/src/a.ts": "", "skills/demo/src/a.mjs": CONFIG},
        {**importing("./a.mjs"), "skills/demo/src/a.sample.mjs": "", "a.mjs": CONFIG},
    ],
)
def test_no_fix_leaves_the_project_or_replaces_a_file_that_is_yet_to_be_made(tmp_path, files):
    before = read_tree(write_files(tmp_path / "app", files).parent)
    assert cskill(*ALL, cwd=tmp_path / "app").code == 1
    assert read_tree(tmp_path) == before


@pytest.mark.parametrize(
    ("code", "runtime", "descriptor"),
    [
        ("demo.js", "main", "cskill.md"),
        ("demo.mjs", "any", "cskill.md"),
        ("demo.mjs", "recursive", "dcgskill.md"),
        ("index.mjs", "main", "cskill.md"),
        ("notes.txt", "main", "dcgskill.md"),
    ],
)
def test_a_former_descriptor_keeps_its_code(tmp_path, code, runtime, descriptor):
    write_files(tmp_path / "skills/demo", {"cgskill.md": DESCRIPTOR, code: ENTRY})
    cskill(*ALL, "--runtime", runtime, cwd=tmp_path)
    assert [path.name for path in (tmp_path / "skills/demo").glob("*.md")] == [descriptor]
    if descriptor == "cskill.md":
        assert cskill("run", "demo", "hi", "--runtime", "main", cwd=tmp_path).stdout == "HI\n"


@pytest.mark.parametrize(
    "files",
    [
        {"skills/group/cgskill.md": DESCRIPTOR, **skill_files(folder="skills/group/inner")},
        {"skills/old/demo/cgskill.md": DESCRIPTOR, **skill_files()},
        {"skills/table/TSKILL.md": "# No fields\n", **skill_files()},
        skill_files("a", UNEXPORTED)
        | skill_files(
            "b", "export * from '../../a/src/index.mjs';\nexport * from './own.mjs';", {"src/own.mjs": ENTRY}
        ),
    ],
)
def test_no_fix_harms_another_skill(tmp_path, files):
    before = read_tree(write_files(tmp_path, files))
    cskill(*ALL, "skills/a" if "skills/a/cskill.md" in files else ".", cwd=tmp_path)
    assert read_tree(tmp_path) == before


@pytest.mark.parametrize(
    ("load", "is_moved"),
    [
        ("import(`./ops/${name}.mjs`)", True),
        ("import('./ops/' + name + '.mjs')", True),
        ("import(new URL(`ops/${name}.mjs`, import.meta.url))", False),
        ("import(/* import.meta.dirname */ './ops/a.mjs')", True),
        ("import(['./ops', name + '.mjs'].join('/'))", False),
        ("import(import.meta.resolve('./ops/a.mjs'))", False),
    ],
)
def test_a_move_takes_computed_imports_along_or_is_not_made(tmp_path, load, is_moved):
    entry = f"export const action = async ({{ promptText: name }}) => (await {load}).x;\n"
    write_files(
        tmp_path, skill_files(entry=None, files={"index.mjs": entry, "ops/a.mjs": "export const x = 'ok';"})
    )
    cskill(*ALL, cwd=tmp_path)
    assert (tmp_path / "skills/demo/index.mjs").exists() != is_moved
    assert not is_moved or cskill("run", "demo", "a", cwd=tmp_path).stdout == "ok\n"


def test_a_move_takes_the_spec_its_backup_and_its_record_along(tmp_path):
    write_files(
        tmp_path, skill_files(entry=None, files={"src/main.mjs": ENTRY, "specs/main.mjs.md": "Shout."})
    )
    cskill("generate", "--accept", cwd=tmp_path)
    assert cskill(*ALL, "--strict", "--runtime", "recursive", cwd=tmp_path).code == 0
    skill = read_tree(tmp_path / "skills/demo")
    assert {"specs/index.mjs.md", "specs/.backup/index.mjs.md", "src/index.mjs"} < skill.keys()
    assert list(json.loads(skill["cskill.generated.json"])["modules"]) == ["src/index.mjs"]
    assert not [name for name in skill if "main" in name]


def test_fix_lists_what_it_did(tmp_path):
    files = importing("./a") | {"skills/demo/src/a.mjs": CONFIG} | skill_files("b", UNEXPORTED)
    text = cskill("check", "--fix", cwd=write_files(tmp_path / "text", files)).stdout
    assert text.splitlines()[:2] == [
        "skills/b/src/index.mjs:1:10: fixed[missing-action]: Export `action`",
        "skills/demo/src/index.mjs:1:22: fixed[unresolved-import]: Import `./a.mjs`",
    ]
    report = cskill("check", "--fix", "--format", "json", cwd=write_files(tmp_path / "json", files)).json
    assert [found["rule"] for found in report["mended"]] == ["missing-action", "unresolved-import"]


def test_one_harmful_fix_does_not_hold_back_the_others_in_its_file(tmp_path):
    """Exporting `action` from `a` would give `b` two of that name."""
    helpers = {f"src/m{n}.mjs": "" for n in range(4)}
    entry = "".join(f"import './m{n}';\n" for n in range(4)) + UNEXPORTED
    files = skill_files("a", entry, helpers)
    files |= skill_files(
        "b", "export * from '../../a/src/index.mjs';\nexport * from './own.mjs';", {"src/own.mjs": ENTRY}
    )
    assert cskill("check", "--fix", "--format", "json", cwd=write_files(tmp_path, files)).json["fixed"] == 4
    assert cskill("run", "b", "hi", cwd=tmp_path).stdout == "HI\n"


def test_a_patch_applies_from_a_subfolder_and_in_any_encoding(tmp_path):
    files = skill_files("a b", b"// caf\xe9\n" + UNEXPORTED.encode()) | skill_files(
        "c", None, {"index.mjs": ENTRY}
    )
    patched, fixed = (write_files(tmp_path / name / "app", files) for name in ("patched", "fixed"))
    subprocess.run(["git", "init", "-q"], cwd=patched.parent, check=True)
    patch = subprocess.run(
        [*CSKILL, "check", "--diff", "--unsafe-fixes"], cwd=patched, capture_output=True
    ).stdout
    subprocess.run(["git", "apply"], cwd=patched, input=patch, check=True)
    cskill(*ALL, cwd=fixed)
    assert read_tree(patched) == read_tree(fixed) != files


LOADS = """
const { existsSync } = require('node:fs');
const { pathToFileURL } = require('node:url');
const entry = ['src/index.mjs', 'src/index.js'].map((name) => `${process.argv[1]}/${name}`).find(existsSync);
import(pathToFileURL(entry)).then((module) => process.exit(typeof module.action === 'function' ? 0 : 1));
"""


def random_workspace(rng, names):
    """Skills with faults that have fixes, which import each other in every way."""
    places = {
        name: rng.choice(["src/index.mjs"] * 3 + ["index.mjs", f"{name}.mjs", "src/main.mjs"])
        for name in names
    }
    files = {"lib/shared.mjs": CONFIG}
    for name, place in places.items():
        up, other = "../" * (place.count("/") + 1), rng.choice(names)
        theirs, own = f"{up}{other}/{places[other]}", "./" if "/" in place else "./src/"
        lines = [
            f"import {{ port }} from '{rng.choice([up, up + '../', up + '../'])}lib/shared.mjs';",
            f"import '{own}helper{rng.choice(['', '.mjs', '.mjs'])}';",
            f"import '{theirs}';",
            f"export * from '{theirs}';",
            f"if (process.pid) import('{theirs}');",
            f"await import(`{own}${{'helper'}}.mjs`);",
        ]
        action = rng.choice(
            [ENTRY, UNEXPORTED, "export function run() {}", f"export * from '{own}helper.mjs';"]
        )
        code = "\n".join([*rng.sample(lines, rng.randint(0, 2)), action])
        files |= skill_files(name, None, {place: code, "src/helper.mjs": ENTRY})
    return files


@pytest.mark.parametrize("seed", range(int(os.environ.get("CSKILL_TEST_SEEDS", 4))))
def test_no_skill_that_loaded_in_node_stops_loading(tmp_path, seed):
    def loading():
        folders = (tmp_path / "skills" / name for name in names)
        done = {at.name: subprocess.run(["node", "-e", LOADS, at], capture_output=True) for at in folders}
        return {name for name, process in done.items() if process.returncode == 0}

    rng, names = random.Random(seed), [f"s{number}" for number in range(12)]
    write_files(tmp_path, random_workspace(rng, names))
    before = loading()
    chosen = [f"skills/{name}" for name in rng.sample(names, 9)]
    assert cskill(*ALL, *chosen, "--format", "json", cwd=tmp_path).json["fixed"] > 0
    assert before <= loading()
