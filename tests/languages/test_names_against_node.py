"""Random uses of names in random import cycles, held to a real import.

An error means that the import fails. Where all code is inert the reverse holds too, and elsewhere an import
that fails has at least a warning.
"""

import json
import os
import random

import pytest

from tests.support.checking import diagnose
from tests.support.real_imports import real_imports
from tests.support.workspaces import skill_files, write_files

SEEDS = range(int(os.environ.get("CSKILL_TEST_SEEDS", "2")))
DECLARATIONS = [
    "const {} = 1;",
    "let {} = 1;",
    "var {} = 1;",
    "function {}() {{}}",
    "class {} {{}}",
    "const [{}] = [1];",
]
USES = [
    *["[{}];", "`${{typeof {}}}`;", "({{ {} }});", "void {};", "Boolean({});"] * 2,
    "{} = 2;",
    "[{}] = [2];",
]
CERTAIN = [*["{}"] * 6, "{{ {} }}", "(() => {{ {} }})();", "void class {{ static {{ {} }} }};"]
NEVER = [
    "if (!process.pid) {{ {} }}",
    "try {{ {} }} catch {{}}",
    "(() => {{ if (process.pid) return; {} }})();",
    "void function () {{ {} }};",
    "void class {{ field = (() => {{ {} }})(); }};",
    "for (const item of []) {{ {} }}",
    "((a, b, c, d, e) => {{ {} }})();",
    "{{ let a, b, c, d, e; {} }}",
]
AWKWARD = [
    "await (async () => {{ await 0; {} }})();",
    "await Promise.all([(async () => {{ {} }})()]);",
    "await (async () => {{ {} }})().catch(() => {{}});",
    "await Promise.allSettled([(async () => {{ {} }})()]);",
    "await Promise.resolve().then(() => {{ {} }}).catch(() => {{}});",
    "(async () => {{ {} }})().catch(() => {{}});",
    "(function* () {{ {} }})();",
    "process.none?.((() => {{ {} }})());",
    "out: {{ if (process.pid) break out; {} }}",
    "out: try {{ {} }} finally {{ break out; }}",
    "(() => {{ try {{ {} }} finally {{ return; }} }})();",
    "((it = (() => {{ {} }})()) => it)(1);",
    "process.pid || (() => {{ {} }})();",
    "switch (1) {{ case 1: break; default: {} }}",
]
SUPPLIERS = [
    "globalThis[{name}] = 1;",
    "Object.defineProperty(global, {name}, {{ value: 1, writable: true, configurable: true }});",
    "globalThis.globalThis[{name}] ??= 1;",
    "Function({name} + ' = 1')();",
    "(0, eval)('var ' + {name});",
    "(await import('node:vm')).runInThisContext('var ' + {name});",
    "({{ get it() {{ global[{name}] = 1; }} }}).it;",
    "`${{{{ toString() {{ global[{name}] = 1; }} }}}}`;",
    "[1].map(() => Reflect.set(global, {name}, 1));",
    "await import('./script.cjs');",
]
SCRIPTS = [
    "(function () {{ this.{0} = 1; }})();",
    "{0} = 1;",
    "(function (root) {{ root.{0} = 1; }})(global);",
]


def program(seed, free, is_inert):
    """`free` is declared nowhere. Each program has its own, as they all share one global object."""
    chance = random.Random(seed)
    modules = ["index", "m1", "m2"][: chance.randint(1, 3)]
    homes = {name: chance.choice(modules) for name in "abcd"}
    files = {} if is_inert else {"src/script.cjs": chance.choice(SCRIPTS).format(free)}
    names = [*"abcd" * 2, *[free] * (1 if is_inert else 6)]
    for module in modules:
        lines = [
            "export " + chance.choice(DECLARATIONS).format(name) for name in homes if homes[name] == module
        ]
        imported = [name for name in homes if homes[name] != module and chance.random() < 0.85]
        for number in range(chance.randint(0, 3)):
            use, name = chance.choice(USES), chance.choice(names)
            if is_inert and "=" in use and name not in imported and homes.get(name) != module:
                continue  # It might replace a global.
            use = "throw 1;" if chance.random() < 0.03 else use.format(name)
            if chance.random() < 0.2:
                lines.append(f"function call{number}() {{ {use} }}")
                use = f"call{number}();"
            # These hide the variables from a use that stands in them, but not from one that is called.
            wrapper = chance.choice(CERTAIN if chance.random() < 0.5 else NEVER if is_inert else AWKWARD)
            lines.insert(
                chance.randint(len(lines) // 2 * chance.randint(0, 1), len(lines)), wrapper.format(use)
            )
        imports = [f"import {{ {name} }} from './{homes[name]}.mjs';" for name in imported]
        if not is_inert and chance.random() < 0.5:
            supplier = chance.choice(SUPPLIERS).format(name=f"'{free[0]}' + '{free[1:]}'")
            if "await" not in supplier and chance.random() < 0.3:
                supplier = chance.choice([*CERTAIN, *NEVER, *AWKWARD]).format(supplier)
            lines.insert(chance.randint(0, len(lines) // 2), supplier)
        if not is_inert and chance.random() < 0.1:
            imports.append("import './script.cjs';")
        chance.shuffle(imports)
        files[f"src/{module}.mjs"] = "\n".join([*imports, *lines, "export function action() { return 1; }"])
    return files


@pytest.mark.parametrize(("runtime", "query"), [("recursive", ""), ("main", "?mtime=1")])
@pytest.mark.parametrize("is_inert", [True, False])
@pytest.mark.parametrize("seed", SEEDS)
def test_check_agrees_with_a_real_import(tmp_path, seed, is_inert, runtime, query):
    programs = {f"s{n}": program(f"{seed}/{n}", f"free{n}", is_inert) for n in range(200)}
    for name, files in programs.items():
        write_files(tmp_path, skill_files(name, files=files))
    verdicts = real_imports((tmp_path / f"skills/{name}/src/index.mjs" for name in programs), query)
    found = diagnose(tmp_path, runtime)
    for (name, files), verdict in zip(programs.items(), verdicts, strict=True):
        own = [it for it in found if os.path.basename(it.skill) == name]
        has_error = any(it.severity == "error" for it in own)
        told = json.dumps([verdict, [it.message for it in own], files])
        if verdict == "loads" or is_inert:
            assert has_error == (verdict != "loads"), told
        else:
            # A name that some code is seen to define is not reported, even where that code runs too late.
            assert own or "free" in verdict, told
    assert 30 < verdicts.count("loads") < 170
