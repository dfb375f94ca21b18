"""A fault in a Python skill is an error only with proof. Each case is also really loaded."""

import pytest

from tests.languages.python_projects import add_skill, make_project, works, worst
from tests.support.checking import diagnose
from tests.support.command import cskill
from tests.support.workspaces import write_files

A = "\ndef action(args): return 1\n"
SETS = "import builtins\nbuiltins.__dict__['sup' + 'plied'] = 1\n"
USUAL = '''"""A skill."""
from __future__ import annotations
import json, logging, os, re, subprocess
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Optional
from urllib.request import urlopen
if TYPE_CHECKING:
    import plain
log = logging.getLogger(__name__)
HERE = Path(__file__).resolve().parent
URL = os.environ.get("URL", "a").rstrip("/")
WORD = re.compile(r"[a-z]+", re.I)
with open(__file__, encoding="utf-8") as file:
    LINES = [line.strip() for line in file]
class Failed(ValueError):
    def __init__(self, code): self.code = code
class Colour(Enum):
    RED = 1
@dataclass
class Order:
    items: list[str] = field(default_factory=list)
    note: Optional[str] = None
def fetch(): return subprocess.run(urlopen(URL).read())
if __name__ == "__main__":
    fetch()
'''

SILENT = [
    USUAL + A,
    "from __future__ import annotations\nx: list[int]\nclass B:\n y: 'B'" + A,
    "try: unicode\nexcept NameError: unicode = str\nunicode" + A,
    "import contextlib\nwith contextlib.suppress(ImportError): import nope" + A,
    "import sys\nif sys.platform == 'none': import nope\nif sys.version_info < (3,): raise OSError" + A,
    "import sys\nif sys.version_info < (3,): sys.exit(1)" + A,
    "[y := n for n in [1]]\ny" + A,
    "match [1, {}]:\n case [a, {**b}]: pass\na, b" + A,
    "def f():\n global late\n late = 1\nf()\nlate" + A,
    "class B:\n a = __module__, __qualname__\n b = a" + A,
    "exec('made = 1')\nmade" + A,
    "from os.path import *\njoin" + A,
    "import builtins as b\nb.made = 1\nmade" + A,
    "import __main__" + A,
    "__spec__, __loader__, __package__, __builtins__, exit, copyright" + A,
    "import sys, types\nsys.modules['made'] = types.ModuleType('made')\nimport made" + A,
    "def __getattr__(name): return repr",
    "for action in [repr]: pass",
    "(action := repr)",
    "action, other = repr, 1",
    "from builtins import repr as action",
    "class action(dict): pass",
    "def action(): return 1\naction = repr",
    "def f():\n global action\n action = repr\naction = None\nf()",
    "# coding: latin-1\né = 1\né".encode("latin-1") + A.encode(),
    "\ufeffﬁ = 1\r\nfi" + A,
    {"index": "try: from . import h\nexcept Exception: pass" + A, "h": "gone\nraise OSError"},
    {"index": "from . import x" + A, "__init__": "from .h import x\nh.x", "h": "x = 1"},
    {"index": "from .space.h import x\nfrom .space import h" + A, "space/h": "from .. import space as x"},
    {"index": "from .h import x" + A, "h": "def __getattr__(name): return ()"},
    {"index": "from . import h\nh.x" + A, "h": "", "__init__": "from .i import *", "i": "class h: x = 1"},
    {"index": "from .h import *\nif 0:\n def action(): pass", "h": "action = repr"},
    {"index": "from .h import *\nif 0: from .i import action", "h": "action = repr", "i": "action = 1"},
    {
        "index": "from .a import x" + A,
        "__init__": "from . import b",
        "a": "from .b import y\nx = 1",
        "b": "y = 1\nfrom . import a",
    },
    {"index": "from . import h" + A, "h": "from . import index"},
]
MAY_WARN = [
    "import gettext\ngettext.install('app')\nHELLO = _('ok')" + A,
    "from gettext import install as i\ndef f(): i('app')\ng = [f]\ng[0]()\n_('ok')" + A,
    "def f(): g()\nh = f\ndef g(): gettext.install('a')\nimport gettext\nh()\n_" + A,
    "import gettext\nsorted(['a'], key=gettext.install)\n_" + A,
    "import gettext\nclass B:\n def __init_subclass__(c): gettext.install('a')\nclass C(B): pass\n_" + A,
    "import gettext\n@lambda f: f()\ndef g(): gettext.install('a')\n_" + A,
    "import gettext\n{}.setdefault(0, gettext.install('a'))\nd = {}\nd[_] = 1" + A,
    "import gettext\nd = {}\nd[_] = gettext.install('a')" + A,
    "import gettext\n__name__ = '__main__'\nif __name__ == '__main__': gettext.install('a')\n_" + A,
    "import gettext\nTYPE_CHECKING = True\nif TYPE_CHECKING: gettext.install('a')\n_" + A,
    "import magic\nsupplied" + A,
    "try: import magic\nexcept ImportError: pass\nsupplied" + A,
    "def f(): import magic\nf()\nsupplied" + A,
    "__import__('magic')\nsupplied" + A,
    "import importlib\nimportlib.import_module('magic')\nsupplied" + A,
    "import vendor\nimport vendored" + A,
    "import framework\nframework.install()",
    "import framework\naction = None\nframework.install()",
    "from framework import skill\n@skill\ndef run(args): return 1",
    "__builtins__['made'] = 1\nmade" + A,
    "eval('(made := 1)')\nmade" + A,
    "(lambda: 0).__globals__['action'] = repr",
    "import enum\ngetattr(enum.sys, 'mod' + 'ules')['made'] = enum\nimport made" + A,
    "import pickle\npickle.loads(b'cmagic\\n__name__\\n.')\nsupplied" + A,
    "import typing\ndef f(a: \"__import__('magic')\"): pass\ntyping.get_type_hints(f)\nsupplied" + A,
    "cache = {}\ntry: import json\nexcept ImportError: del cache\nlen(cache)" + A,
    "e = 1\ntry: pass\nexcept OSError as e: pass\ne" + A,
    "x = 1\nfor n in []: del x\nx" + A,
    "class B:\n x = 1\n for n in []: del x\n y = x" + A,
    "for n in range(2):\n if n: last\n last = n" + A,
    "import contextlib\nwith contextlib.suppress(NameError): gone" + A,
    "import contextlib\nwith contextlib.suppress(NameError), gone: pass" + A,
    "0 and gone\n1 or gone\n1 if 1 else gone\n1 > 2 > gone\n[gone for n in []]\nlambda: gone" + A,
    "_B__x = 1\nclass B: y = __x" + A,
    "class M(type):\n def __prepare__(*a): return {'made': 1}\nclass B(metaclass=M): made" + A,
    "from __future__ import annotations\nx: Gone = 1\ndef f(a: Gone) -> Gone: pass" + A,
    "import sys\nif sys.version_info < (3,): text = unicode" + A,
    "if __name__ == '__main__': gone()" + A,
    "def action(a, b): return 1\naction.__defaults__ = (1,)",
    "def action(): return 1\naction.__code__ = (lambda a: 1).__code__",
    "import pathlib\npathlib.Path(__file__).with_name('made.py').write_text('x = 1')\nfrom .made import x"
    + A,
    "with open(__file__[:-8] + 'made.py', 'w') as f: print('x = 1', file=f)\nfrom .made import x" + A,
    "__package__ = 'json'\nfrom .decoder import JSONDecoder" + A,
    {"index": "supplied" + A, "__init__": SETS},
    {"index": "from . import h" + A, "__init__": "__getattr__ = str", "h": "from .i import x", "i": "def ("},
    {"index": "from . import h" + A, "__init__": "def __getattr__(name): return 1", "h": "raise OSError"},
    {"index": "from .p.h import x\nsupplied" + A, "p/__init__": SETS, "p/h": "x = 1"},
    {"index": "if 1: from . import h\nsupplied" + A, "h": SETS},
    {"index": "import src.h\nsupplied" + A, "h": SETS},
    {"index": "from src import h\nsupplied" + A, "h": SETS},
    {"index": "from .p import *\nsupplied" + A, "p/__init__": "__all__ = ['h']", "p/h": SETS},
    {"index": "from .p import h\nsupplied" + A, "p/__init__": "if 0: h = 1", "p/h": SETS},
    {"index": "from .h import f as g\ng()\nsupplied" + A, "h": "def f(): import magic"},
    {"index": "from . import h\nh.f()\nsupplied" + A, "h": "def f(): import magic"},
    {"index": "from .h import install as i\ni('a')\n_" + A, "h": "from gettext import install"},
    {"index": "from .h import *\ninstall('a')\n_" + A, "h": "from gettext import install"},
    {"index": "from . import h\nh.install('a')\n_" + A, "h": "from gettext import install"},
    {"index": "from .h import supplied" + A, "h": "import framework\nframework.install()"},
    {"index": "from . import h\nsetattr(h, 'x', 1)\nfrom .h import x" + A, "h": ""},
    {
        "index": "import sys\nsys.modules[__package__ + '.h'] = sys\nfrom .h import path" + A,
        "h": "raise OSError",
    },
    {"index": "import sys\nsys.modules[__package__ + '.h'] = sys\nfrom .h import path" + A, "h": "def ("},
    {
        "index": "import codecs\ncodecs.register({'own': codecs.lookup('utf-8')}.get)\nfrom . import h" + A,
        "h": "# coding: own",
    },
    {
        "index": "if 1: from . import b\nfrom .a import x" + A,
        "a": "from .b import y\nx = 1",
        "b": "y = 1\nfrom .a import x",
    },
]
ERRORS = [
    *(
        USUAL + line + A
        for line in ("gone", "import nope", "from .gone import x", "X = jsno.loads('1').gone")
    ),
    USUAL,
    USUAL + "action = 'text'",
    USUAL + "def action(): return 1",
    "ROOT = Path(__file__).parent" + A,
    "@dataclass\nclass B:\n x: int" + A,
    "class B(Base): pass" + A,
    "def f(a=gone): pass" + A,
    "with gone: pass" + A,
    "config['a'] = 1" + A,
    "total = total + 1" + A,
    "X = f()\ndef f(): return 1" + A,
    "def double(n): return n * 2\nX = double(2)\ngone" + A,
    "gone\nimport magic" + A,
    "import nope\nimport vendor" + A,
    "import plain\nraise OSError" + A,
    "import sys\nsys.path.append('a')\nraise OSError" + A,
    "from ..above import x" + A,
    "def run(): return 1\naction = run",
    "import json\naction = json",
    "# coding: nope" + A,
    {"index": "import plain\nfrom .h import x" + A, "h": "def ("},
    {"index": "import plain\nfrom .h import x" + A, "h": "x = 1\nraise OSError"},
    {"index": "from .h import fnd" + A, "h": USUAL + "def find(): pass"},
    {"index": "from . import h\nh.fnd()" + A, "h": "def find(): pass"},
    {"index": "import h" + A, "h": ""},
    {"index": "from .h import x" + A, "h": "x = json.dumps(1)"},
    {"index": A, "__init__": "from . import h", "h": "gone"},
    {"index": "from .a import x" + A, "a": "from .b import y\nx = 1", "b": "from .a import x\ny = 1"},
]
WARNINGS = [
    "import plain\nROOT = Path('.')" + A,
    "import plain\nimport nope" + A,
    "import plain\nfrom .gone import x" + A,
    "import plain\ndef run(args): return 1",
    "import plain\naction = 1",
    "x = 1\ndel x\nx" + A,
    "try: 1 / 0\nexcept Exception as e: pass\ne" + A,
    "if 1: gone" + A,
    {"index": "from . import h" + A, "__init__": "setattr", "h": "gone"},
    "def action(args): return gone",
    {"index": "from .h import fnd" + A, "h": "import plain\ndef find(): pass"},
    {"index": "from .h import x\ngone" + A, "h": "class x: pass\nsetattr(x, 'a', 1)"},
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("project"))


@pytest.mark.parametrize(
    ("case", "does_work", "allowed"),
    [
        pytest.param(case, does_work, allowed, id=f"{name}-{number}")
        for name, cases, does_work, allowed in (
            ("silent", SILENT, True, [None]),
            ("may-warn", MAY_WARN, True, [None, "warning"]),
            ("error", ERRORS, False, ["error"]),
            ("warning", WARNINGS, False, ["warning"]),
        )
        for number, case in enumerate(cases)
    ],
)
def test_check_against_a_real_load(root, tmp_path, case, does_work, allowed):
    folder = add_skill(root, tmp_path.name, case if isinstance(case, dict) else {"index": case})
    assert worst(folder) in allowed
    assert works(root, folder) == does_work


def test_a_warning_names_what_stands_in_the_way_of_a_proof(root):
    [found] = diagnose(add_skill(root, "why", {"index": "import gettext\ngettext.install('a')\n_" + A}))
    assert "not certain, since check cannot tell what line 2 of `index.py` does" in found.message


@pytest.mark.parametrize(
    "files",
    [
        {"cskill.toml": 'host-setup = "host.py"', "host.py": "import magic\ndef setup(args): pass"},
        {"{packages}/sitecustomize.py": "import magic"},
        {"{packages}/z.pth": "import magic"},
    ],
)
def test_what_runs_before_the_skill_may_supply_a_name(tmp_path, files):
    packages = next(make_project(tmp_path).glob(".venv/**/site-packages"))
    folder = add_skill(tmp_path, "demo", {"index": "supplied" + A})
    assert worst(folder) == "error"
    write_files(tmp_path, {name.format(packages=packages): text for name, text in files.items()})
    assert (worst(folder), cskill("run", "demo", cwd=tmp_path).code) == ("warning", 0)


def test_a_skill_needs_an_install_only_if_that_would_make_it_load(tmp_path):
    packages = next(make_project(tmp_path).glob(".venv/**/site-packages"))
    write_files(packages, {"PyYAML-6.0.dist-info/METADATA": ""})
    write_files(tmp_path, {"requirements.txt": "absent\nPyYAML"})
    others = ("from .gone import x" + A, "import nope" + A, "gone" + A, "raise OSError" + A, "")
    for number, text in enumerate(others):
        add_skill(tmp_path, f"other-{number}", {"index": f"import absent\n{text}"})
    add_skill(tmp_path, "installed", {"index": "import pyyaml" + A})
    add_skill(tmp_path, "waiting", {"index": "import absent" + A})
    listed = cskill("list", "--format", "json", cwd=tmp_path).json["skills"]
    assert [it["state"] for it in listed] == ["broken"] * 6 + ["needs-install"]


@pytest.mark.parametrize("text", ["import plain\nPath" + A, "import plain", "import plain\naction = 1"])
def test_what_lacks_only_a_proof_is_marked_for_generation_and_fixes(root, tmp_path, text):
    [found] = diagnose(add_skill(root, tmp_path.name, {"index": text}))
    assert (found.severity, found.is_unproved) == ("warning", True)


def test_a_name_in_an_annotation_that_is_never_evaluated_raises_nothing(root):
    text = "from __future__ import annotations\ndef area(shape: Shape): ..." + A
    [found] = diagnose(add_skill(root, "lazy", {"index": text}))
    assert (found.severity, "whatever reads this annotation" in found.message) == ("warning", True)
