"""An error needs proof. Each case is imported in real Node, with globals of its own.

A case is the text of `index.mjs`. A line such as `--- a.cjs` starts another file.
"""

import os
import re

import pytest

from tests.support.checking import diagnose
from tests.support.real_imports import real_imports
from tests.support.workspaces import ENTRY, skill_files, write_files

SET = "globalThis['L' + 'ib'] = {}"
"""Defines `Lib` in a way that no search for the name finds."""
EXPORT = "exports.action = () => 1;"
WRITE = "require('fs').writeFileSync(__dirname + '/made.cjs', '');"

ABSORBED = [
    "await (async () => { Lib.x; })().catch(() => {});",
    "await (async function () { throw 1; })().then(null, () => {});",
    "await (async () => { Lib.x; })()['catch'](() => {});",
    "await (async () => { Lib.x; })()?.catch(() => {});",
    "await ((async () => { Lib.x; })()).catch(() => {});",
    "await (async () => require('fs'))().catch(() => {});",
    "await (async () => { await import('./gone.mjs'); })().catch(() => {});",
    "async function f() { Lib.x; }\nawait f().catch(() => {});",
    "async function f() { Lib.x; }\nconst p = f(); try { await p; } catch {}",
    "async function f() { Lib.x; }\nawait Promise.allSettled([f(), import('./gone.mjs')]);",
    "async function f() { Lib.x; }\nawait Promise.any([f(), 1]);",
    "async function f() { Lib.x; }\nawait Promise.all([f()]).catch(() => {});",
    "async function f() { Lib.x; }\nconst Promise = { all() {} }; await Promise.all([f()]);",
    "async function f() { Lib.x; }\nasync function g() { await f(); }\nawait g().catch(() => {});",
    "const Promise = { all: ([p]) => p.catch(() => {}) }; await Promise.all([import('./gone.mjs')]);",
    "await new Promise(() => { Lib.x; }).catch(() => {});",
    "await import('./a.mjs').catch(() => {});\n--- a.mjs\nLib.x;",
    "try { await import('./a.mjs'); } catch {}\n--- a.mjs\nimport './gone.mjs';",
    "(function () { try { Lib.x; } finally { return; } })();",
    "out: try { throw 1; } finally { break out; }",
    "function f() { Lib.x; }\ntry { f(); } catch {}",
    "process.on('uncaughtException', () => {}); queueMicrotask(() => { Lib.x; });",
    f"--- index.js\nfunction await() {{ return () => 1; }}\nawait (() => Lib.x)(); {EXPORT}",
]
NOT_REACHED = [
    "out: { break out; Lib.x; }",
    "out: { if (process.pid) break out; throw 1; }",
    "do { break; } while (Lib);",
    "for (const it of []) Lib.x; for (; false; Lib.x);",
    "switch (1) { case 1: break; case Lib: Lib.x; }",
    "(function* () { Lib.x; })(); (async function* () { Lib.x; })();",
    "function* g() { yield 1; Lib.x; }\ng().next();",
    "class A { x = Lib.x; static f() { Lib.x; } static { if (!process.pid) Lib.x; } }",
    "((a = Lib.x) => a)(1); const { b = Lib.x } = { b: 1 }, [c = Lib.x] = [1];",
    "let a; [a = Lib.x] = [1]; ({ a = Lib.x } = { a: 1 });",
    "process.none?.(Lib.x); process.none?.[Lib.x]; process.none?.a.b(Lib.x); process.none?.a[Lib].c;",
    "if (!process.pid) { var f = () => Lib.x; }\nf?.();",
    "typeof Lib; typeof (Lib); typeof Lib !== 'undefined' && Lib.x; typeof /* a */ Lib;",
    "1 || Lib; 0 && Lib; 1 ?? Lib; 1 ? 1 : Lib; 1 /* a */ || Lib;",
    "let a = 1; a ||= Lib; a ??= Lib; const b = 1; b ||= 2;",
    "(() => { if (process.pid) return; Lib.x; })();",
    "(() => { switch (1) { default: return; } Lib.x; })();",
    "(() => { out: { return; } Lib.x; })();",
    "(() => { { { return; } } Lib.x; })();",
    "(() => { try { return; } finally {} Lib.x; })();",
    "let f = () => Lib.x; f = () => 1; f();",
    "var f = () => Lib.x; var f = () => 1; f();",
    "let f = () => Lib.x; for (f of [() => 1]); f();",
    "let f = () => Lib.x; eval('f = () => 1'); f();",
    "function f() { Lib.x; }\n((f) => f())(() => 1);",
    "const f = () => later; const later = 1; f();",
    "(() => { return /*\n*/ Lib.x; })(); (() => { return\nLib.x; })();",
    "class A { static a = A; static { A.b = 1; } }",
    "const { a, b = a } = { a: 1 }; for (const c of [a]) c;",
    f"--- index.js\n{EXPORT} if (process.pid) return; Lib.x; require('./gone');",
    f"--- index.js\n{EXPORT} return; throw 1;",
    f"--- index.js\nfunction f() {{ throw 1; }}\n{{ function f() {{}} }}\nf(); {EXPORT}",
    f"--- index.js\nfunction f(g) {{ var g = g; arguments[0] = 1; }}\nf(); delete Lib; {EXPORT}",
    f"--- index.js\nif (!process.pid) {{ var require = () => Lib.x; }}\nrequire('fs'); {EXPORT}",
    f"--- index.js\nif (require.main === module) require('./gone'); {EXPORT}",
    f"--- index.js\n(function f() {{ f = 1; }})(); {EXPORT}",
]
SUPPLIERS = [
    f"{SET};",
    f"if (process.pid) {SET};",
    f"try {{ {SET}; }} catch {{}}",
    f"for (const it of [1]) {SET};",
    f"function f() {{ {SET}; }}\nf();",
    f"((a = ({SET})) => a)();",
    f"const {{ a = ({SET}) }} = {{}};",
    f"new (class {{ a = ({SET}); }})();",
    f"class A {{ static {{ {SET}; }} }}",
    f"class A {{ [({SET}, 'a')]() {{}} }}",
    f"class A {{ static get a() {{ {SET}; }} }}\nA.a;",
    f"class A {{ static get\na() {{ {SET}; }} }}\nA.a;",
    f"class A {{ get a() {{ {SET}; }} }}\nA.prototype.a;",
    f"class A {{ get a() {{ {SET}; }} }}\nconst {{ prototype: {{ a }} }} = A;",
    f"class A {{ get a() {{ {SET}; }} }}\nconst key = 'prototype'; A[key].a;",
    f"class A {{ static [Symbol.hasInstance]() {{ {SET}; }} }}\n1 instanceof A;",
    f"({{ get a() {{ {SET}; }} }}).a;",
    f"const o = {{ set a(it) {{ {SET}; }} }}; o.a = 1;",
    f"`${{{{ toString() {{ {SET}; }} }}}}`;",
    f"const valueOf = () => {{ {SET}; }}; +{{ valueOf }};",
    f"const o = {{}}; o['toString'] = () => {{ {SET}; }}; String(o);",
    f"JSON.stringify({{ 'toJSON': () => {SET} }});",
    f"JSON.parse('1', () => {SET});",
    f"JSON.parse(...['1', () => {SET}]);",
    f"[...{{ *[Symbol.iterator]() {{ {SET}; }} }}];",
    f"await {{ then(done) {{ {SET}; done(); }} }};",
    f"[1].forEach(() => {SET});",
    f"const a = []; a.join = () => {SET}; a.join();",
    f"(() => {SET})`a`;",
    f"new Proxy({{}}, {{ get: () => {SET} }}).a;",
    f"Math.max = () => {SET}; Math.max();",
    f"const Math = {{ max: () => {SET} }}; Math.max();",
    f"import path from 'path'; let {{ join }} = path; join = () => {SET}; join();",
    f"await new Promise((done) => setTimeout(() => done({SET})));",
    f"(async () => {SET})();",
    f'(0, eval)("{SET}");',
    f'Function("{SET}")();',
    f'(() => {{}}).constructor("{SET}")();',
    f'import "data:text/javascript,{SET}";',
    "import vm from 'node:vm'; vm.runInThisContext('var Lib = {}');",
    "import { Script } from 'vm'; new Script('let Lib = {}').runInThisContext();",
    "Object.defineProperty(globalThis, 'Lib', { value: {} });",
    "Reflect.set(global, 'Li' + 'b', {});",
    "const root = globalThis.globalThis; root.Lib = {};",
    "const { global: root } = globalThis; root.Lib ??= {};",
    "[globalThis.Lib] = [{}];",
    "for (globalThis.Lib of [{}]);",
    f"Math.__defineGetter__('a', () => {SET}); Math.a;",
    "Object.prototype.Lib = {};",
    "({}).__proto__.Lib = {};",
    "Object.setPrototypeOf(globalThis, { Lib: {} });",
    "Object.getPrototypeOf({}).Lib = {};",
]
SUPPLYING_FILES = {
    "a.cjs": [
        "(function () { this.Lib = {}; })();",
        "Lib = {};",
        "[Lib] = [{}];",
        "({ Lib } = { Lib: {} });",
        "for (Lib of [{}]);",
        "(function (root, make) { root.Lib = make(); })(Function('return this')(), () => ({}));",
        "(function (root) { root.Lib = {}; })(typeof self !== 'undefined' ? self : global);",
        "module.exports = global; module.exports['Lib'] = {};",
        "exports = global; exports.Lib = {};",
        "var exports = global; exports.Lib = {};",
        "with (global) { global['L' + 'ib'] = {}; }",
        "require('p');",
        "try { require('./b'); } catch {}\n--- b.js\nLib = {};",
        "require('./b.txt');\n--- b.txt\nLib = {};",
        "require('./' + 'b');\n--- b.js\nLib = {};",
    ],
    "a.mjs": [
        "import 'p';",
        f"await import('./b.mjs');\n--- b.mjs\n{SET};",
        f"export * from './b.mjs';\n--- b.mjs\n{SET};",
        f"import {{ f }} from './b.mjs'; f();\n--- b.mjs\nexport const f = () => {SET};",
        f"import * as b from './b.mjs'; `${{b}}`;\n--- b.mjs\nexport function toString() {{ {SET}; }}",
    ],
}
OTHERWISE_AVERTED = [
    f"Lib = ({SET});",
    f"const o = {{}}; o[({SET}, 'a')] = Lib;",
    f"class A {{ static a = Lib; [({SET}, 'b')]() {{}} }}",
    f"await Promise.all([(async () => {{ await 0; Lib.x; }})(), (async () => {SET})()]);",
    f"import './a.mjs'; import './b.mjs';\n--- a.mjs\nawait 0; Lib.x;\n--- b.mjs\n{SET};",
    f"import './a.mjs'; import './b.mjs';\n--- a.mjs\nawait (0); Lib.x;\n--- b.mjs\n{SET};",
    f"import './a.mjs'; import './b.mjs';\n--- a.mjs\nfor await (const a of [1]); Lib;\n--- b.mjs\n{SET};",
    f"import './a.mjs'; import './b.mjs';\n--- a.mjs\n{SET};\n--- b.mjs\nLib.x;",
    f"import './a.mjs'; export function f() {{ {SET}; }}\n"
    "--- a.mjs\nimport { f } from './index.mjs'; f(); Lib;",
    f"import './a.mjs'; import './b.mjs';\n--- a.mjs\nawait [0]; Lib.x;\n--- b.mjs\n{SET};",
    "function \\u004cib() {}\nLib.x;",
    "import './a.mjs?1';\n--- a.mjs\nimport './b.mjs'; export const a = 1;\n"
    "--- b.mjs\nimport { a } from './a.mjs'; a;",
    "import vm from 'vm'; vm.runInThisContext('var __dirname, module = {}'); module.exports = __dirname;",
    f"--- index.js\nwith ({{ Lib: 1 }}) Lib; eval('var Other'); Other; {EXPORT}",
    f"--- index.js\nwith ({{ require() {{}} }}) require('./gone'); {EXPORT}",
    f"--- index.js\neval('require = () => 1'); require('./gone'); {EXPORT}",
    f"--- index.js\narguments[1] = () => 1; require('./gone'); {EXPORT}",
    f"--- index.js\nmodule.require = () => 1; require('./gone'); {EXPORT}",
    f"--- index.js\nmodule.constructor['_lo' + 'ad'] = () => 1; require('./gone'); {EXPORT}",
    f"--- index.js\n{WRITE} require('./made.cjs'); {EXPORT}",
    f"--- index.js\nrequire('fs').openSync(__dirname + '/a.js', 'w'); require('./a'); {EXPORT}",
    f"--- index.js\nrequire.extensions['.js'] = () => {{}}; require('./a'); {EXPORT}\n--- a.js\n(",
    f"--- index.js\nrequire.cache[require.resolve('./a')] = {{ loaded: true }}; require('./a'); {EXPORT}\n"
    "--- a.js\nthrow 1;",
    f"import './a.cjs'; await import('./b.mjs');\n--- a.cjs\n{WRITE}\n--- b.mjs\nimport './made.cjs';",
    "const createRequire = () => () => 1, require = createRequire(import.meta.url); require('./gone');",
]
ODD_ACTIONS = [
    "export let action; action = () => 1;",
    "export let action = null; ({ action } = { action() {} });",
    "export var action = 1; for (action of [() => 1]);",
    "export var action = 1; { var action = () => 1; }",
    "export let action = 1; eval('action = () => 1');",
    "export const { action } = { action() {} };",
    "export const action = (0, () => 1);",
    "export const action = await (() => 1);",
    "const f = () => 1; export { f as 'action' };",
    "const undefined = () => 1; export const action = undefined;",
    "export const then = (done) => done({ action() {} });",
    "export * from './a.mjs';\n--- a.mjs\nexport const then = (done) => done({ action() {} });",
    "--- index.js\nexports.then = (done) => done({ action() {} });",
    "--- index.js\nexports.action = () => 1; if (process.pid) return; exports.action = 1;",
    "--- index.js\nexports.action = null; require('./a');\n--- a.js\nrequire('./index').action = () => 1;",
    "--- index.js\nexports.action = null; require('./a');\n--- a.js\nmodule.parent.exports.action = () => 1;",
    "--- index.js\nexports.action = null; eval('exp' + 'orts.action = () => 1');",
    "--- index.js\nexports.action = () => 1; Object.freeze(exports); exports.action = 1;",
    "--- index.js\nvar action = 1; function action() {} var action = () => 1; module.exports = { action };",
    "--- index.js\nlet f = () => 1; exports.action = f; f = 1;",
    "--- index.js\n0 && (module.exports = { action }); this['act' + 'ion'] = () => 1;",
    "export { action } from './a.cjs';\n"
    "--- a.cjs\nexports.action = void 0; Object.assign(this, { action() {} });",
]
LOADING = [
    *ABSORBED,
    *NOT_REACHED,
    *(f"{supplier}\nLib.x;" for supplier in SUPPLIERS),
    *(f"import './{name}'; Lib.x;\n--- {name}\n{it}" for name, all in SUPPLYING_FILES.items() for it in all),
    *OTHERWISE_AVERTED,
]

USUAL_START = """\
import fs from 'node:fs';
import path, { join } from 'node:path';
import { fileURLToPath } from 'node:url';
const here = path.dirname(fileURLToPath(import.meta.url)), file = join(here, 'index.mjs');
const KINDS = Object.freeze({ a: new Set(['a']), b: /b/, 'c': () => 1, d() {} }), { a, b = 1 } = KINDS;
const PROMPT = ['a', `${process.env.NONE ?? 1}`].join('\\n');
class Fault extends Error { static code = 1; get kind() {} toString() {} }
function setting(name) { if (!name) return null; return Number(name); }
let text = setting('1') + setting('2');
try { text = JSON.parse(fs.readFileSync(file, 'utf8')); } catch { text = null; }
"""
PROVED = [
    "Lib.x;",
    f"{USUAL_START}const dir = os.tmpdir();",
    f"import './a.mjs'; export const b = {{ c: [Lib] }};\n--- a.mjs\n{USUAL_START}",
    f"import './a.mjs'; {SET};\n--- a.mjs\nclass A extends Lib {{}}",
    "import './a.mjs'; import 'p';\n--- a.mjs\nLib.x;",
    "Lib.x; globalThis.Lib = {};",
    "function later() { globalThis.Lib = {}; }\nLib.x;",
    "import data from './a.json' with { type: 'json' }; data.a; Lib;\n--- a.json\n{}",
    "await (async () => { await 0; Lib.x; })();",
    "async function main() { Lib.x; }\nawait main();",
    "class A { static { Lib.x; } }",
    "Lib = 1;",
    "const a = 1; a++;",
    "throw new Error(`No ${process.env.KEY}`);",
    "import * as a from './a.mjs'; a.gone();\n--- a.mjs\nexport {};",
    "await import('./a.mjs');\n--- a.mjs\nLib.x;",
    "import 'p'; import './gone.mjs';",
    "import 'p'; import { gone } from 'path';",
    "--- index.mjs\nimport 'p'; module.exports = { action() {} };",
    "--- index.js\nconst { join } = require('path'), a = require('./a'); exports.b = a; require('./gone');\n"
    f"{EXPORT}\n--- a.js\n'use strict'; module.exports = {{ a() {{}} }}; module.exports.b = 1;",
    f"--- index.js\nrequire('./a'); {EXPORT}\n--- a.js\nLib.x;",
]
UNPROVED = [
    "import 'p'; Other.x;",
    "import 'p'; history.length;",
    "import 'p'; const fs = require('fs');",
    "import 'p'; await import('./gone.mjs');",
    "import 'p'; await import('./a.mjs');\n--- a.mjs\nimport { gone } from 'path';",
    "import 'p'; import '../../../shared.mjs';",
    "process.exit(); Lib.x;",
    "await new Promise(() => {}); throw 1;",
    "await Promise.reject(1); Lib.x;",
    "process.on('uncaughtException', () => {}); early; let early;",
    "import { f } from './a.mjs'; f(); const a = 1; a = 2;\n--- a.mjs\nexport function f() {}",
    "--- index.js\nexports.action = null; require('p');",
]
AROUND = {
    "node_modules/p/index.js": "(function () { this.Lib = {}; })();",
    "shared.mjs": "Other.x;",
}


def files_of(case, entry_end):
    first, *named = re.split(r"(?:^|\n)--- (\S+)\n", case)
    files = {"index.mjs": f"{first}\n{entry_end}"} if first else {}
    return files | dict(zip(named[::2], named[1::2], strict=True))


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """Node's verdict and the diagnostics, by case."""
    root, entries = write_files(tmp_path_factory.mktemp("awkward"), AROUND), {}
    for number, case in enumerate([*LOADING, *ODD_ACTIONS, *PROVED, *UNPROVED]):
        files = files_of(case, "" if case in ODD_ACTIONS else ENTRY)
        write_files(root, skill_files(f"s{number}", None, {f"src/{it}": files[it] for it in files}))
        entries[case] = root / f"skills/s{number}/src" / next(iter(files))
    found = diagnose(root)
    return {
        case: (verdict, [it for it in found if os.path.basename(it.skill) == entry.parts[-3]])
        for (case, entry), verdict in zip(
            entries.items(), real_imports(entries.values(), apart=True), strict=True
        )
    }


@pytest.mark.parametrize("case", [*LOADING, *ODD_ACTIONS])
def test_what_loads_has_no_error(outcomes, case):
    verdict, found = outcomes[case]
    assert (verdict, [it.message for it in found if it.severity == "error"]) == ("loads", [])
    assert not any("loading throws" in it.message for it in found)


@pytest.mark.parametrize("case", PROVED)
def test_a_fault_after_inert_code_is_an_error(outcomes, case):
    verdict, found = outcomes[case]
    assert verdict != "loads"
    assert [it.rule for it in found if it.severity == "error"] not in ([], ["internal-error"])


@pytest.mark.parametrize("case", UNPROVED)
def test_a_fault_after_other_code_is_a_warning_that_says_may(outcomes, case):
    verdict, found = outcomes[case]
    assert verdict != "loads"
    assert {(it.severity, it.is_unproved, " may " in it.message) for it in found} == {("warning", True, True)}


def test_a_set_up_module_may_define_any_name(tmp_path):
    files = {"cskill.toml": 'host-setup = "host.mjs"', "host.mjs": f"export default () => {{ {SET}; }};"}
    write_files(tmp_path, files | skill_files(entry=f"Lib.x;\n{ENTRY}"))
    assert [(it.rule, it.severity) for it in diagnose(tmp_path)] == [("undefined-name", "warning")]
