"""Random uses of names in random import cycles: check reports an error exactly when a real import throws."""

import json
import os
import random
import subprocess

import pytest

from cskill.settings.node import require_node
from cskill.settings.user import UserSettings
from tests.support.checking import diagnose
from tests.support.workspaces import skill_files, write_files

SEEDS = range(int(os.environ.get("CSKILL_TEST_SEEDS", "2")))
IMPORT_ALL = """
import { pathToFileURL } from 'node:url';
const [query, ...entries] = process.argv.slice(2);
const verdicts = [];
for (const it of entries) verdicts.push(await import(pathToFileURL(it) + query).then(() => null, String));
process.stdout.write(JSON.stringify(verdicts));
"""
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
CERTAIN = [*["{}"] * 6, "{{ {} }}", "(() => {{ {} }})();", "await (async () => {{ await 0; {} }})();"]
NEVER = [
    "if (!process.pid) {{ {} }}",
    "try {{ {} }} catch {{}}",
    "(() => {{ if (process.pid) return; {} }})();",
    "void function () {{ {} }};",
    "(function* () {{ {} }})();",
    "void class {{ field = (() => {{ {} }})(); }};",
    "process.none?.((() => {{ {} }})());",
    "for (const item of []) {{ {} }}",
    "((a, b, c, d, e) => {{ {} }})();",
    "{{ let a, b, c, d, e; {} }}",
]


def program(seed):
    chance = random.Random(seed)
    modules = ["index", "m1", "m2"][: chance.randint(1, 3)]
    homes = {name: chance.choice(modules) for name in "abcd"}
    files = {}
    for module in modules:
        lines = [
            "export " + chance.choice(DECLARATIONS).format(name) for name in homes if homes[name] == module
        ]
        imported = [name for name in homes if homes[name] != module and chance.random() < 0.85]
        for number in range(chance.randint(0, 3)):
            use = (
                "throw 1;"
                if chance.random() < 0.03
                else chance.choice(USES).format(chance.choice("abcdabcde"))
            )
            if chance.random() < 0.2:
                lines.append(f"function call{number}() {{ {use} }}")
                use = f"call{number}();"
            # These hide the variables from a use that stands in them, but not from one that is called.
            wrapper = chance.choice(CERTAIN if chance.random() < 0.5 else NEVER)
            lines.insert(
                chance.randint(len(lines) // 2 * chance.randint(0, 1), len(lines)), wrapper.format(use)
            )
        imports = [f"import {{ {name} }} from './{homes[name]}.mjs';" for name in imported]
        chance.shuffle(imports)
        files[f"src/{module}.mjs"] = "\n".join([*imports, *lines, "export function action() { return 1; }"])
    return files


@pytest.mark.parametrize(("runtime", "query"), [("recursive", ""), ("main", "?mtime=1")])
@pytest.mark.parametrize("seed", SEEDS)
def test_check_agrees_with_a_real_import(tmp_path, seed, runtime, query):
    programs = {f"s{number}": program(f"{seed}/{number}") for number in range(200)}
    for name, files in programs.items():
        write_files(tmp_path, skill_files(name, files=files))
    script = write_files(tmp_path, {"import-all.mjs": IMPORT_ALL}) / "import-all.mjs"
    command = [
        require_node(UserSettings()).path,
        script,
        query,
        *(f"skills/{it}/src/index.mjs" for it in programs),
    ]
    verdicts = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
    reported = {
        os.path.basename(it.skill): it.message for it in diagnose(tmp_path, runtime) if it.severity == "error"
    }
    for (name, files), verdict in zip(programs.items(), verdicts, strict=True):
        assert (verdict is not None) == (name in reported), json.dumps([verdict, reported.get(name), files])
    assert 40 < verdicts.count(None) < 170
