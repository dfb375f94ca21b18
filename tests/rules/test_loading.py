"""Will it load?"""

import json
import os

import pytest

from tests.support.checking import assert_marked, diagnose, errors, rules_in
from tests.support.command import cskill
from tests.support.workspaces import ENTRY, read_tree, skill_files, write_files


def package(name, manifest, files):
    files = {"package.json": json.dumps(manifest), **files}
    return {f"node_modules/{name}/{path}": text for path, text in files.items()}


@pytest.mark.parametrize(
    "source",
    [
        "const s = '😀é'; let a; let «syntax-error|a»;",
        "\ufeffconst a = 1;\r\n\tconst «syntax-error|a» = 2;\r\n",
        "// \u2028\nlet b; let «syntax-error|b»;",
        "/* 😀 */ import x from «unresolved-import|'./gone.mjs'»;",
        "import x from «unresolved-import|'https://example.com/x.mjs'»;",
        "import x from «unresolved-import|'#none'»;",
        "import x from «unresolved-import|'test'»;",
        "import x from 'node:test';",
        "import «module-format|'node:fs'» with { kind: 'json' };",
        "import /* a */ { sep /* b */ } from 'path' // with { type: 'json' }",
        "import 'data:text/javascript,';",
        "import './index.mjs?again#too'; import './%69ndex.mjs';",
        "await import(«unresolved-import|'./gone.mjs'»);",
        "import('./gone.mjs').catch(() => {}); if (process.env.X) try { await "
        "import('./gone.mjs'); } catch {}",
        "import text from «module-format|'../cskill.md'»;",
        "import { «missing-export|nope» } from 'path';",
        "import «uninstalled-dependency|'achillesAgentLib/LLMAgents'»;",
        "import «uninstalled-dependency|'../../../achillesAgentLib/index.mjs'»;",
        "if («module-format|require».main) {}",
        "const load = () => «module-format|require»('fs');\nload();",
        "(function () { «module-format|__filename»; })();",
        "class A { static a = «module-format|__dirname»; b = «commonjs-global|__dirname»; }",
        "const later = () => «commonjs-global|require»('fs');",
        "const maybe = process.env.X && «commonjs-global|__dirname»;",
        "function f(x) { if (x) return; «commonjs-global|require»('fs'); }\nf(1);",
        "const here = typeof __dirname === 'string' ? __dirname : '.';",
        "try { require('fs'); } catch {}",
        "function f(module) { return module.exports; }\nf({});",
        "{ var exports = {}; }\nexports.a = 1;",
        "const o = { require: 1, module() {} }; o.exports = 1; export { o as module };",
        "globalThis.__dirname = '.'; const d = __dirname;",
        "const g = globalThis; g.__dirname = '.'; const d = __dirname;",
        "(function (root) { Object.assign(root, { __filename: '.' }); })(global); __filename;",
        "globalThis.here = 1;\nconst d = «module-format|__dirname»;",
        "import { createRequire } from 'module';\nconst require = createRequire(import.meta.url);\n"
        "require(«unresolved-import|'./gone'»);",
    ],
)
def test_one_module(tmp_path, source):
    is_marked_bom = source.startswith("\ufeff")
    files = skill_files(entry=f"{source.removeprefix(chr(0xFEFF))}\n{ENTRY}")
    found = assert_marked(tmp_path, files)
    if is_marked_bom:
        entry = tmp_path / "skills/demo/src/index.mjs"
        entry.write_bytes(b"\xef\xbb\xbf" + entry.read_bytes())
        assert diagnose(tmp_path) == found


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("export let action;", "undefined"),
        ("const a = [1]; const b = a; export { b as action };", "an array"),
        ("export const action = `x${1}`;", "a string"),
        ("import { n } from './n.mjs'; export const action = n;", "a number"),
        ("export * as action from './n.mjs';", "a module's namespace"),
        ("export let action = 1; [action] = [() => 1];", None),
        ("export var action = null; function init() { action = () => 1; } init();", None),
        ("export const action = new Function('return 1');", None),
        ("export const action = null ?? (() => 1);", None),
        ("export function* action() {}", None),
    ],
)
def test_what_action_is(tmp_path, source, value):
    write_files(tmp_path, skill_files(entry=source, files={"src/n.mjs": "export const n = 1;"}))
    messages = [found.message.partition(",")[0] for found in diagnose(tmp_path)]
    assert messages == ([f"`action` is {value}"] if value else [])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("exports.action = 'x';", ["action-not-function"]),
        ("exports.action = () => 1; module.exports = { other: 1 };", ["action-not-function"]),
        ("module.exports = {}; exports.action = () => 1;", ["action-not-function"]),
        ("module.exports = {}; module.exports.action = () => 1;", []),
        ("exports = module.exports = {}; exports.action = () => 1;", []),
        ("exports.action = 1; globalThis.patch(module);", []),
        ("exports.action = null; this.action = () => 1;", []),
        ("exports.action = null; function A() { this.action = () => 1; }", ["action-not-function"]),
        ("require = () => 1; require('gone'); exports.action = () => 1;", []),
        ("exports.action = void 0; exports.action = () => 1;", []),
        ("const { f } = require('./impl'); exports.action = f;", []),
        ("require('./gone'); exports.action = () => 1;", ["unresolved-import"]),
        ("require('./broken'); exports.action = () => 1;", ["syntax-error"]),
        ("try { require('./gone'); } catch {} exports.action = () => 1;", []),
        ("exports.action = () => require('./gone');", []),
        ("module.exports = require('./impl');", ["missing-action"]),
        ("#!/usr/bin/env node\nexports.action = () => 1;", []),
    ],
)
def test_commonjs_entries(tmp_path, source, expected):
    files = {"src/index.js": source, "src/impl/index.js": "exports.f = () => 1;", "src/broken.js": "("}
    assert rules_in(tmp_path, skill_files(entry=None, files=files)) == expected


@pytest.mark.parametrize(
    ("manifest", "specifier", "expected"),
    [
        ({"exports": {"require": "./gone.js", "default": "./a.mjs"}}, "p", []),
        ({"exports": {"require": "./a.mjs"}}, "p", ["unresolved-import"]),
        ({"exports": {"./*": "./gone/*", "./a*": "./a*"}}, "p/a.mjs", []),
        ({"exports": {"./*": "./*", "./a.mjs": None}}, "p/a.mjs", ["unresolved-import"]),
        ({"exports": {".": "../p/a.mjs"}}, "p", ["unresolved-import"]),
        ({"exports": {".": "./a.mjs", "import": "./a.mjs"}}, "p", ["unresolved-import"]),
        ({"exports": False, "main": "a.mjs"}, "p", []),
        ({"main": "gone.js"}, "p", ["unresolved-import"]),
        ({"main": "./a.mjs"}, "p", []),
        ({}, "p/a", ["unresolved-import"]),
        ({"main": "needs.mjs", "dependencies": {"q": "1"}}, "p", ["uninstalled-dependency"]),
    ],
)
def test_packages(tmp_path, manifest, specifier, expected):
    files = package("p", manifest, {"a.mjs": "export const a = 1;", "needs.mjs": "export * from 'q';"})
    entry = f"import {{ a }} from '{specifier}';\n{ENTRY}"
    assert rules_in(tmp_path, {**files, **skill_files(entry=entry)}) == expected


def test_require_finds_packages_in_nodes_global_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    files = skill_files(entry=None, files={"src/index.js": "require('p'); exports.action = () => 1;"})
    assert rules_in(tmp_path, files) == ["unresolved-import"]
    assert rules_in(tmp_path, {".node_modules/p/index.js": ""}) == []


def test_a_package_imports_itself_by_name(tmp_path):
    files = {"package.json": '{"name": "app", "exports": {"./a": "./a.mjs"}}', "a.mjs": ""}
    assert rules_in(tmp_path, {**files, **skill_files(entry=f"import 'app/a';\n{ENTRY}")}) == []


def test_a_symlinked_module_resolves_from_where_it_really_is(tmp_path):
    files = {"lib/a.mjs": "import './b.mjs';", "lib/b.mjs": ""}
    own = {"src/a.mjs": {"symlink": "../../../lib/a.mjs"}}
    assert rules_in(tmp_path, {**files, **skill_files(entry=f"import './a.mjs';\n{ENTRY}", files=own)}) == []


def test_an_entry_has_the_format_of_the_file_that_it_links_to(tmp_path):
    files = skill_files(entry={"symlink": "code.txt"}, files={"src/code.txt": ENTRY})
    assert rules_in(tmp_path, files) == ["module-format"]


def test_a_malformed_package_json_stops_js_but_not_mjs(tmp_path):
    files = {**skill_files("a"), **skill_files("b", None, {"src/index.js": ENTRY}), "package.json": "{ nope"}
    (found,) = diagnose(write_files(tmp_path, files))
    assert (found.rule, os.path.basename(found.skill)) == ("module-format", "b")


def test_a_shared_helper_shows_in_itself_and_on_each_import_line(tmp_path):
    entry = f"import «missing-export|'../../../lib/outer.mjs'»;\n{ENTRY}"
    helpers = {
        "lib/outer.mjs": "import './inner.mjs';",
        "lib/inner.mjs": "import { «missing-export|gone» } from './outer.mjs';",
    }
    found = assert_marked(tmp_path, {**skill_files("a", entry), **skill_files("b", entry), **helpers})
    chains = [[os.path.basename(step.path) for step in d.related] for d in found if d.related]
    assert chains == [["outer.mjs", "inner.mjs"]] * 2
    listed = cskill("check", "--format", "json", cwd=tmp_path).json["diagnostics"]
    assert [d["skill"] for d in listed if d["path"] == "lib/inner.mjs"] == ["skills/a", "skills/b"]
    assert cskill("check", cwd=tmp_path).stdout.count("lib/inner.mjs:1:10: error") == 1


@pytest.mark.parametrize(
    ("start", "severity"),
    [
        ("import './plain.mjs'; await import('./made.mjs');", "error"),
        ("import './maker.mjs'; await import('./made.mjs');", "warning"),
        ("import './maker.mjs'; await import('./wants.mjs');", "warning"),
        ("import './maker.mjs'; import './wants.mjs'; await import('./plain.mjs');", "error"),
    ],
)
def test_a_late_import_may_find_what_earlier_code_wrote(tmp_path, start, severity):
    files = {
        "src/plain.mjs": "",
        "src/wants.mjs": "import './made.mjs';",
        "src/maker.mjs": "import fs from 'fs'; fs.writeFileSync(new URL('made.mjs', import.meta.url), '');",
    }
    write_files(tmp_path, skill_files(entry=start + ENTRY, files=files))
    assert [(found.rule, found.severity) for found in diagnose(tmp_path)] == [("unresolved-import", severity)]
    assert cskill("run", "demo", "hi", cwd=tmp_path).code == (severity == "error")


@pytest.mark.parametrize(
    ("own", "inner"),
    [
        ("import 'p'; const here = __dirname;", "global.__dirname = '.';"),
        (
            "import './alias.cjs';",
            "const M = require('module'), r = M._resolveFilename;\n"
            "M._resolveFilename = (name, ...rest) => r(name.replace('aliased', 'path'), ...rest);",
        ),
    ],
)
@pytest.mark.parametrize("helps", [True, False])
def test_any_package_may_avert_a_fault(tmp_path, own, inner, helps):
    harmless = "global.fs = require('fs');"
    files = package("p", {}, {"index.js": "require('./inner');", "inner.js": inner if helps else harmless})
    alias = {"src/alias.cjs": "require('p'); require('aliased');"}
    write_files(tmp_path, files | skill_files(entry=own + ENTRY, files=alias))
    assert [found.severity for found in diagnose(tmp_path)] == ["warning"]
    assert cskill("run", "demo", "hi", cwd=tmp_path).code == (not helps)


@pytest.mark.parametrize(
    "shim",
    [
        "Object.assign(globalThis, shims);",
        "for (const [key, value] of Object.entries(shims)) globalThis[key] = value;",
        "Object.keys(shims).map((key) => Object.defineProperty(global, key, { value: '.' }));",
    ],
)
def test_a_global_with_a_computed_name_may_avert_a_fault(tmp_path, shim):
    files = {"src/shims.mjs": f"const shims = {{ __dirname: '.' }};\n{shim}"}
    write_files(tmp_path, skill_files(entry=f"import './shims.mjs';\n__dirname;\n{ENTRY}", files=files))
    assert errors(diagnose(tmp_path)) == set()
    assert cskill("run", "demo", "hi", cwd=tmp_path).code == 0


@pytest.mark.parametrize(
    ("entry", "code", "target"),
    [
        ("index.mjs", f"import {{ a }} from './config.mjs';\n{ENTRY}", "config.mjs"),
        ("index.js", "require('./config'); exports.action = () => 1;", "config.js"),
        ("index.js", "require('./config'); exports.action = () => 1;", "config/index.json"),
        ("index.py", "from .config import a\naction = repr", "config.py"),
        ("index.py", "from . import config\naction = repr", "config.py"),
    ],
)
@pytest.mark.parametrize(
    ("runtime", "severity"), [("any", "warning"), ("recursive", "warning"), ("main", "error")]
)
def test_an_import_that_a_spec_would_satisfy(tmp_path, entry, code, target, runtime, severity):
    files = {f"src/{entry}": code, f"specs/{target}.md": "A value.", f"old/{target}": "export const a = 1;"}
    write_files(tmp_path, skill_files(entry=None, files=files))
    [found] = [found for found in diagnose(tmp_path, runtime) if found.rule != "python-entry"]
    assert (found.severity, found.fixes) == (severity, ())
    assert f"from `specs/{target}.md`. Run `cskill generate`." in found.message


@pytest.mark.parametrize("word", ["null", "void", "catch", "function", "instanceof", "default"])
def test_a_reserved_word_as_an_exports_name(tmp_path, word):
    helper = (
        f"function own(a) {{\n    return 1;\n}}\nexport {{ own as {word} }};\n"
        "export const other = /*@__PURE__*/ String('x', (a, b) => {\n});\nexport * from 'node:os';\n"
    )
    entry = f"import {{ {word} as own, other, «missing-export|nope» }} from './u.mjs';\n{ENTRY}"
    assert_marked(tmp_path, skill_files(entry=entry, files={"src/u.mjs": helper}))


@pytest.mark.parametrize(
    "files",
    [
        {"index.js": "\ufeffexports.action = () => 1;"},
        {"index.js": "\ufeff'use strict'; exports.action = () => 1;"},
        {"index.js": "\ufeff#!/usr/bin/env node\nexports.action = () => 1;"},
        {"index.js": "module.exports = require('./a.cjs');", "a.cjs": "\ufeffexports.action = () => 1;"},
        {"index.mjs": "export { action } from './a.cjs';", "a.cjs": "\ufeffexports.action = () => 1;"},
    ],
)
def test_a_bom_in_commonjs_is_named_where_this_node_trips_over_it(tmp_path, files):
    write_files(tmp_path, skill_files(entry=None, files={f"src/{name}": files[name] for name in files}))
    fails = cskill("run", "demo", "hi", cwd=tmp_path).code
    assert ["byte order mark" in found.message for found in diagnose(tmp_path)] == [True] * fails


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def action(): return 1", {"action-not-function"}),
        ("def action(args, prompt): return 1", {"action-not-function"}),
        ("def action(args, *, debug): return 1", {"action-not-function"}),
        ("def action(args=None, prompt='', *, debug=None): return 1", set()),
        ("def action(*given): return 1", set()),
        ("@lambda f: lambda args: f()\ndef action(): return 1", set()),
    ],
)
def test_a_python_action_must_take_its_argument(tmp_path, source, expected):
    write_files(tmp_path, skill_files(entry=None, files={"src/index.py": source}))
    assert errors(diagnose(tmp_path)) == expected
    assert cskill("run", "demo", "hi", cwd=tmp_path).code == len(expected)


def test_checking_runs_no_code_and_writes_nothing(tmp_path):
    spy = f"require('fs').writeFileSync({json.dumps(str(tmp_path / 'ran'))}, '');"
    python_spy = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    esm_spy = (
        f"import {{ createRequire }} from 'module';\nconst require = createRequire(import.meta.url);{spy}"
    )
    entry = f"import {{ a }} from './a.cjs';\nimport {{ b }} from 'p';\n{esm_spy}\n{ENTRY}"
    files = {
        **skill_files(entry=entry, files={"src/a.cjs": f"{spy} module.exports = require('./b.cjs');"}),
        "skills/demo/src/b.cjs": f"{spy} exports.a = 1;",
        **package("p", {}, {"index.js": f"#!/bin/sh\n'use strict';{spy} exports.b = 1;"}),
        **skill_files("py", None, {"src/index.py": f"{python_spy}from . import impl\naction = impl.run\n"}),
        "skills/py/src/impl.py": f"{python_spy}def run(args): return 1\n",
        "preload.cjs": spy,
        "json.py": python_spy,
    }
    before = read_tree(write_files(tmp_path, files))
    done = cskill("check", cwd=tmp_path, env={"NODE_OPTIONS": "--require ./preload.cjs"})
    assert (done.code, done.stderr) == (0, "")
    assert read_tree(tmp_path) == before


def test_without_node_the_rest_is_checked_and_that_is_said_once(tmp_path):
    files = {**skill_files("a", "let a; let a;" + ENTRY), **skill_files("b", "import './gone.mjs';" + ENTRY)}
    done = cskill(
        "check", "--format", "json", cwd=write_files(tmp_path, files), env={"PATH": "", "CSKILL_NODE": ""}
    )
    assert [found["rule"] for found in done.json["diagnostics"]] == ["unresolved-import"]
    assert done.stderr.count("Node was not found") == 1


SUPPLIER = "from . import r\nr.action = repr"
EXTENDED_PACKAGE = {
    "p/__init__.py": "__path__.append(__path__[0] + '/../more')",
    "more/extra.py": "action = repr",
}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"index.py": "async def action(args): return 1"}, set()),
        ({"index.py": "from .impl import run as action", "impl.py": "def run(args): return 1"}, set()),
        ({"index.py": "from .impl import *", "impl.py": "def action(args): return 1"}, set()),
        ({"index.py": "from . import impl\naction = impl.run", "impl.py": "def run(a): return 1"}, set()),
        ({"index.py": "from .a.b import action", "a/b.py": "action = lambda args: 1"}, set()),
        ({"index.py": "try:\n import nope\nexcept ImportError: pass\ndef action(a): return 1"}, set()),
        ({"index.py": "globals()['action'] = print"}, set()),
        ({"index.py": "action = None\naction = print"}, set()),
        ({"index.py": "from sys import path\npath.append('x')\nimport helper\naction = print"}, set()),
        (
            {
                "index.py": "from .c import RED\naction = print",
                "c.py": "import enum\n@enum.global_enum\nclass C(enum.IntEnum): RED = 1",
            },
            set(),
        ),
        ({"index.py": "action = None\nfrom .i import *", "i.py": "action = repr"}, set()),
        ({"index.py": "def action(): pass\nfrom .i import *", "i.py": "action = repr"}, set()),
        ({"index.py": "from .i import *\naction = None", "i.py": "action = repr"}, {"action-not-function"}),
        ({"index.py": "from . import i", "i.py": "from . import index\nindex.action = repr"}, set()),
        ({"index.py": "from . import p\nfrom .r import action", "r.py": "", "p.py": SUPPLIER}, set()),
        ({"index.py": "if 1:\n from . import p\nfrom .r import action", "r.py": "", "p.py": SUPPLIER}, set()),
        (
            {
                "index.py": "from .r import action",
                "r.py": "",
                "__init__.py": "from . import r\nsetattr(r, 'act' + 'ion', repr)",
            },
            set(),
        ),
        ({"index.py": "from .p.extra import action", **EXTENDED_PACKAGE}, set()),
        ({"index.py": "from .p import extra\naction = extra.action", **EXTENDED_PACKAGE}, set()),
        (
            {
                "index.py": "from .six.moves import action",
                "six.py": "from sys import modules as m\naction = repr\nm[__name__ + '.moves'] = m[__name__]",
            },
            set(),
        ),
        ({"index.py": "from .h import w\naction = repr", "h.py": "match {}:\n case {**w}: pass"}, set()),
        ({"index.py": "def run(args): return 1"}, {"missing-action"}),
        ({"index.py": "class A:\n def action(self): pass"}, {"missing-action"}),
        ({"index.py": "a = 'x'\naction = a"}, {"action-not-function"}),
        ({"index.py": "from .impl import action", "impl.py": "action = {}"}, {"action-not-function"}),
        ({"index.py": "from .impl import action", "impl.py": "def run(a): pass"}, {"missing-export"}),
        ({"index.py": "from .gone import action"}, {"unresolved-import"}),
        ({"index.py": "from impl import action", "impl.py": "def action(a): pass"}, {"unresolved-import"}),
        ({"index.py": "from .impl import action", "impl.py": "def action(:"}, {"syntax-error"}),
        ({"index.py": "def action(args):\n await args"}, {"syntax-error"}),
        ({"index.py": "def action(args): return 'é'".encode("utf-16")}, {"syntax-error"}),
        ({"index.py": "import nope\naction = print", "../requirements.txt": "nope>=1"}, set()),
        ({"index.py": "import fitz\naction = print", "../requirements.txt": "PyMuPDF>=1"}, set()),
    ],
)
def test_python_entries_fail_when_their_run_does(tmp_path, files, expected):
    write_files(
        tmp_path, skill_files(entry=None, files={f"src/{name}": text for name, text in files.items()})
    )
    found = diagnose(tmp_path)
    assert errors(found) == expected
    if expected:
        assert cskill("run", "demo", "hi", "--format", "json", cwd=tmp_path).json["error"]["phase"] == "load"


@pytest.mark.parametrize(
    ("runtime", "severity"), [("any", "info"), ("main", "error"), ("recursive", "error")]
)
def test_the_library_does_not_load_python(tmp_path, runtime, severity):
    write_files(tmp_path, skill_files(entry=None, files={"src/index.py": "def action(args): return 1"}))
    assert [(found.rule, found.severity) for found in diagnose(tmp_path, runtime)] == [
        ("python-entry", severity)
    ]
