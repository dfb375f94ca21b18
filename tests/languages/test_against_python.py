"""Random Python skills: an error means that a real load fails, and a plain fault is an error."""

import os
import random

import pytest

from tests.languages.python_projects import add_skill, make_project, works, worst

SEEDS = range(int(os.environ.get("CSKILL_TEST_SEEDS", "3")))
MODULES = ["index", "a", "b", "p/__init__", "p/c", "__init__"]
NAMES = ["x", "y", "supplied", "_", "action"]
PLAIN = [
    *("{name} = repr", "def {name}(args): return 1", "import json", "{name}", "{name}"),
    *("from {module} import {name}", "from {module} import {name} as {other}", "from {top} import a"),
    *("import vendored", "from {top}gone import x", "raise OSError"),
]
AWKWARD = [
    *("del {name}", "{name} = None", "{name}: int", "({name} := repr)", "{name} = {other}"),
    *("[{name} for {other} in []]", "[({name} := repr) for n in [1]]", "for {name} in [repr]: pass"),
    *("match repr:\n case {name}: pass", "try: 1 / 0\nexcept Exception as {name}: pass"),
    *("try: pass\nexcept Exception as {name}: pass", "def {name}(): return 1", "def f(a={name}): pass"),
    *("from {module} import *", "import src.a", "from src import b", "from {top} import b\nb.{name}"),
    *("import magic", "import vendor", "import plain", "import framework\nframework.install()"),
    *("import gettext\ngettext.install('a')", "from gettext import install as i\nlist(map(i, 'a'))"),
    *("import builtins\nbuiltins.{name} = repr", "__builtins__['{name}'] = repr", "eval('({name} := repr)')"),
    *("(lambda: 0).__globals__['{name}'] = repr", "def g():\n global {name}\n {name} = repr\ng()"),
    *(
        "from {top} import a\nsetattr(a, '{name}', repr)",
        "import importlib\nimportlib.import_module('magic')",
    ),
    "import sys\ngetattr(sys, 'mod' + 'ules')[__name__.split('.')[0] + '.gone'] = type('M', (), dict(x=1))",
    *("def {name}(args=0): import magic", "{name}(0)", "def __getattr__(name): return repr"),
]
AROUND = [
    *("if 1:\n{}", "if 0:\n{}", "if __name__ == '__main__':\n{}", "for n in []:\n{}", "class K:\n{}"),
    *("try:\n{}\nexcept Exception: pass", "try: pass\nexcept Exception:\n{}", "try: pass\nfinally:\n{}"),
    *("import contextlib\nwith contextlib.suppress(Exception):\n{}", "def h():\n{}\nh()", "def h():\n{}"),
    *("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n{}", "@lambda f: f()\ndef h():\n{}"),
]


def source(chance, path, is_plain):
    pick, top = chance.choice, ".." if "/" in path else "."
    lines = [f"{name} = repr" for name in NAMES[:2] if chance.random() < 0.7]
    for _ in range(chance.randint(1, 4) if path == "index" else chance.randint(0, 2 - ("__" in path))):
        forms = PLAIN[:-3] if chance.random() < 0.8 else PLAIN
        text = pick(forms if is_plain or chance.random() < 0.4 else AWKWARD).format(
            name=pick(NAMES), other=pick(NAMES), top=top, module=top + pick(["a", "b", "p", "p.c", "index"])
        )
        if not is_plain and "import *" not in text and chance.random() < 0.35:
            text = pick(AROUND).format(" " + text.replace("\n", "\n "))
        lines.insert(chance.randint(len(lines) // 2, len(lines)), text)
    has_action = path == "index" and chance.random() < 0.85
    return "\n".join([*lines, *["def action(args): return 1"] * has_action])


@pytest.mark.parametrize("seed", SEEDS)
def test_check_agrees_with_a_real_load(tmp_path, seed):
    root, errors = make_project(tmp_path), 0
    for number in range(100):
        chance, is_plain = random.Random(f"{seed}/{number}"), number % 5 == 0
        modules = {path: source(chance, path, is_plain) for path in MODULES}
        folder = add_skill(root, f"s{number}", modules)
        verdict = worst(folder)
        errors += verdict == "error"
        if verdict == "error":
            assert not works(root, folder), modules
        elif is_plain and verdict is None:
            assert works(root, folder), modules
    assert 20 < errors < 80
