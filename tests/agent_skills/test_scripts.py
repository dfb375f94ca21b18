"""Can a documented script start where its skill is installed, and do its names exist?"""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.checking import assert_marked

RUNNERS = {"py": sys.executable, "mjs": "node", "cjs": "node", "sh": "bash"}
REPOSITORY = {
    ".git/HEAD": "",
    "toolkit/__init__.py": "",
    "toolkit/io.py": "def load(): pass\n",
    "lib/common.py": "A = 1\n",
    "lib/x.mjs": "export const x = 1;\n",
    "lib/x.cjs": "exports.x = 1;\n",
    "lib/x.sh": "x=1\n",
}
PLUGIN = {".claude-plugin/plugin.json": '{"name": "tools"}'}
HEAD = "import os, site, sys\nfrom pathlib import Path\n"
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs bash")


def check(root, suffix, script, *, beside=None, above=None, folder="skills/demo", text=""):
    command = f"{'python' if suffix == 'py' else RUNNERS[suffix]} scripts/a.{suffix}"
    own = {"SKILL.md": f"---\nname: demo\ndescription: A demo.\n---\n{text}\n```sh\n{command}\n```\n"}
    own |= {f"scripts/a.{suffix}": script, **(beside or {})}
    return assert_marked(root, {**REPOSITORY, **(above or {}), **{f"{folder}/{it}": own[it] for it in own}})


def works(folder, suffix):
    return (
        subprocess.run([RUNNERS[suffix], folder / f"scripts/a.{suffix}"], capture_output=True).returncode == 0
    )


def unmarked(script):
    return script.replace("«unresolved-import|", "").replace("»", "")


LEAVES_THE_SKILL = [
    *(
        ("py", f"{HEAD}{change}\n«unresolved-import|from toolkit.io import load»\nimport toolkit\n")
        for change in (
            "sys.path.insert(0, str(Path(__file__).resolve().parents[3]))",
            "sys.path.append(os.path.join(os.path.dirname(__file__), '..', '..', os.pardir))",
            "UP = Path(__file__).parent.parent.parent.parent\nif UP not in sys.path: sys.path += [str(UP)]",
            "sys.path[:0] = [os.path.dirname(os.path.abspath(__file__)) + '/../../..']",
            "sys.path = [f'{Path(__file__).parent}/../../..'] + sys.path",
            "for it in (Path(__file__).parent, Path(__file__).parents[3]): site.addsitedir(it)",
        )
    ),
    (
        "py",
        f"{HEAD}def main():\n    sys.path.append(str(Path(__file__).parents[3] / 'lib'))\n"
        "    try: «unresolved-import|import common»\n    except ImportError: sys.exit(1)\nmain()\n",
    ),
    ("mjs", "import { x } from «unresolved-import|'../../../lib/x.mjs'»;\n"),
    ("mjs", "async function main() { await import(«unresolved-import|'../../../lib/x.mjs'»); }\nmain();\n"),
    ("cjs", "require(«unresolved-import|'../../../lib/x.cjs'»);\n"),
    *(
        pytest.param("sh", script, marks=posix_only)
        for script in (
            '«unresolved-import|source "$(dirname "$0")/../../../lib/x.sh"»\n',
            '«unresolved-import|. "${BASH_SOURCE%/*}/../../../lib/x.sh" || exit 1»\n',
            'HERE="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\nTOP=$(cd "$HERE/../../.." && pwd)\n'
            '«unresolved-import|source "${TOP}/lib/x.sh"»\n',
        )
    ),
]


@pytest.mark.parametrize(("suffix", "script"), LEAVES_THE_SKILL)
def test_what_works_only_in_the_authors_repository(tmp_path, suffix, script):
    [found] = check(tmp_path / "repository", suffix, script)
    assert found.severity == "warning" and "outside the skill" in found.message
    assert works(tmp_path / "repository/skills/demo", suffix)
    assert not works(shutil.copytree(tmp_path / "repository/skills/demo", tmp_path / "a/b/demo"), suffix)


@pytest.mark.parametrize(("suffix", "script"), LEAVES_THE_SKILL)
def test_a_plugin_and_a_project_keep_their_files(tmp_path, suffix, script):
    check(tmp_path / "plugin", suffix, unmarked(script), above=PLUGIN)
    beside_the_skills = {f".claude/{name}": text for name, text in REPOSITORY.items() if ".git" not in name}
    check(
        tmp_path / "project", suffix, unmarked(script), above=beside_the_skills, folder=".claude/skills/demo"
    )


TO_THE_TOP = f"{HEAD}sys.path.insert(0, str(Path(__file__).parents[3]))\n"
SIBLINGS = {"scripts/b.py": "from . import c\n", "scripts/c.py": ""}
TO_LIB = f"{HEAD}sys.path.insert(0, str(Path(__file__).parents[1] / 'lib'))\n"


@pytest.mark.parametrize(
    ("script", "more"),
    [
        ("«unresolved-import|import toolkit»\n", {}),
        (
            "import _paths\n«unresolved-import|import toolkit»\n",
            {"beside": {"scripts/_paths.py": TO_THE_TOP}},
        ),
        (TO_LIB + "from shapes import «missing-export|box»\n", {"beside": {"lib/shapes.py": "ball = 1\n"}}),
        (TO_LIB + "«unresolved-import|import helpers»\n", {"beside": {"lib/shapes.py": ""}}),
        (TO_THE_TOP + "import toolkit\n", {"beside": {"scripts/toolkit.py": ""}}),
        (TO_THE_TOP + "import toolkit\n", {"text": "First `pip install toolkit`."}),
        (TO_THE_TOP + "try: import toolkit\nexcept ImportError: toolkit = None\n", {}),
        (TO_THE_TOP + "if os.environ.get('DEV'): import toolkit\n", {}),
        (TO_THE_TOP + "sys.path.append(os.environ['TOOLS'])\nimport toolkit\n", {}),
        (TO_THE_TOP + "import utils\n", {}),
        (TO_THE_TOP + "def f():\n    if not os.path.isdir('a'): return\n    import toolkit\n", {}),
        (TO_LIB + "sys.path.append(str(Path(__file__).parents[3]))\nimport toolkit\n", {}),
        (TO_LIB.replace(" / 'lib'", "") + "import scripts.b\n", {"beside": SIBLINGS}),
        ("«unresolved-import|import scripts.b»\nimport scripts.c\n", {"beside": SIBLINGS}),
        ("import scripts.b\n", {"beside": {**SIBLINGS, "pyproject.toml": "[build-system]\n"}}),
        ("import sqlite_utils\n", {"text": "It needs sqlite-utils."}),
        (
            "from docx.shared import Pt\n",
            {"text": "It needs python-docx.", "beside": {"scripts/docx/a.xml": ""}},
        ),
    ],
)
def test_imports_follow_the_import_path(tmp_path, script, more):
    check(tmp_path, "py", script, **more)


@posix_only
@pytest.mark.parametrize(
    "script",
    [
        'source "$(dirname "$0")/../../../lib/x.sh" 2>/dev/null || true\n',
        'if [ -d .git ]; then\n  source "$(dirname "$0")/../../../lib/x.sh"\nfi\n',
        'cat <<"END"\nsource "$(dirname "$0")/../../../lib/x.sh"\nEND\n',
        'LIB="$(dirname "$0")/../../../lib"\n[ -d "$LIB" ] || LIB=.\nsource "$LIB/x.sh"\n',
    ],
)
def test_a_file_that_a_shell_script_can_do_without(tmp_path, script):
    check(tmp_path, "sh", script)


@pytest.mark.parametrize(
    ("suffix", "script", "beside"),
    [
        ("py", "print(«undefined-name|TABLES», TABLES, vars(str))\n", {}),
        ("py", "def main(): return «undefined-name|re».compile('a')\nmain()\n", {}),
        ("py", "«undefined-name|main»()\ndef main(): pass\n", {}),
        ("py", "import json\ndef main():\n    «undefined-name|json».dumps(1)\n    import json\nmain()\n", {}),
        ("py", "class A:\n    size = 1\n    def get(self): return «undefined-name|size»\nA().get()\n", {}),
        ("py", "import b\nb.f()\n", {"scripts/b.py": "def f(): «undefined-name|g»()\n"}),
        ("py", "def main():\n    import b\nmain()\n", {"scripts/b.py": "«undefined-name|g»()\n"}),
        ("mjs", "console.log(«undefined-name|TABLES»);\n", {}),
        ("mjs", "const main = () => «undefined-name|fs».statSync(fs);\nmain();\n", {}),
        ("mjs", "const main = () => «module-format|require»('fs');\nmain();\n", {}),
        (
            "mjs",
            "import f from './b.mjs';\nf();\n",
            {"scripts/b.mjs": "export default () => «undefined-name|g»;"},
        ),
    ],
)
def test_a_name_that_fails_when_it_is_reached(tmp_path, suffix, script, beside):
    [found] = check(tmp_path, suffix, script, beside=beside)
    assert found.severity == "warning" and not works(tmp_path / "skills/demo", suffix)


@pytest.mark.parametrize(
    "script",
    [
        "from os.path import *\nprint(join)\n",
        "from __future__ import annotations\ndef f(a: Table) -> Row: pass\n",
        "def f(a: 'Table'):\n    row: Row = a\nf(1)\n",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    Rows = list[Row]\n",
        "try:\n    text\nexcept NameError:\n    pass\n",
        "try: print(shell)\nexcept Exception: pass\n",
        "def in_a_notebook(): return get_ipython(), display, bpy.context\n",
        "globals().update(size=1)\nprint(size)\n",
        "import builtins\nbuiltins.size = 1\nprint(size)\n",
        "if 'size' in dir(): print(size)\n",
        "for at in range(2):\n    if at: print(last)\n    last = at\n",
        "def load():\n    global size\n    size = 1\nload()\nprint(size)\n",
        "import b\n",
    ],
)
def test_a_name_that_does_not_fail(tmp_path, script):
    check(tmp_path, "py", script, beside={"scripts/b.py": "if __name__ == '__main__': demo()\n"})
    assert works(tmp_path / "skills/demo", "py")


def test_a_module_that_the_text_only_imports(tmp_path):
    module = "def total(): return «undefined-name|ROWS»\nif __name__ == '__main__': demo()\n"
    check(
        tmp_path,
        "py",
        "",
        beside={"scripts/b.py": module},
        text="```python\nfrom scripts.b import total\n```",
    )


@posix_only
def test_a_linked_folder_is_installed_with_what_it_holds(tmp_path):
    shared = {"lib/a.mjs": "import './x.mjs';\n", "skills/demo/scripts": {"symlink": "../../lib"}}
    text = "---\nname: demo\ndescription: A demo.\n---\nRun `node scripts/a.mjs`.\n"
    assert_marked(tmp_path, {**REPOSITORY, **shared, "skills/demo/SKILL.md": text})


@pytest.mark.parametrize(
    "script",
    [
        "#!/usr/bin/env zx\nawait sleep(1);\n",
        "export const count = (page) => page.evaluate(() => Reveal.getTotalSlides());\n",
        "import 'node:sqlite';\nimport { globSync } from 'node:fs';\nnew WebSocket(globSync('a'));\n",
        "import '../dist/main.js';\n",
        "import './config.json' with { type: 'json' };\n",
    ],
)
def test_what_another_runtime_or_a_set_up_step_may_supply(tmp_path, script):
    check(tmp_path, "mjs", script, text="Put your key in config.json.")
