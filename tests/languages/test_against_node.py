"""Random module graphs: check must find a fault of the load exactly when a real import fails."""

import json
import os
import random

import pytest

from tests.support.checking import diagnose
from tests.support.real_imports import real_imports
from tests.support.workspaces import skill_files, write_files

NAMES = ["a", "b", "action", "default"]
SEEDS = range(int(os.environ.get("CSKILL_TEST_SEEDS", "3")))
BAD_SYNTAX = ["let x; let x;", "function f() { await 1; }", "/(/;", "const = 1;", "0755; export {};"]


class Graph:
    """Mostly sound, so that a fair share of graphs loads and each fault is often the only one."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.files = {}
        pick = self.random.choice
        self.type = pick([None, "module", "module", "commonjs"])
        typed = {"type": self.type} if self.type else {}
        homes = ["skills/demo/src", "skills/demo/src", "lib", "node_modules/pkg"]
        suffixes = [".mjs", ".mjs", ".mjs", ".js", ".cjs", ".json"]
        self.modules = [f"{pick(homes)}/m{n}{pick(suffixes)}" for n in range(self.random.randint(1, 4))]
        self.entry = f"skills/demo/src/index{pick(['.mjs', '.mjs', '.js'])}"
        self.files["package.json"] = json.dumps({**typed, "imports": {"#lib/*": "./lib/*"}})
        exports = pick(
            [
                None,
                {"./*": "./*"},
                {"./*": {"require": "./none/*", "import": "./*"}},
                {"./*": "./*", "./m1*": None},
                {"./*": ["bad", {"browser": "./x", "node": "./*"}]},
            ]
        )
        self.files["node_modules/pkg/package.json"] = json.dumps({**typed, "exports": exports})
        for path in [*self.modules, self.entry]:
            self.files[path] = self.source(path)

    def rarely(self, chance=0.03):
        return self.random.random() < chance

    def is_module(self, path):
        return path.endswith(".mjs") or (path.endswith(".js") and self.type != "commonjs")

    def source(self, path):
        if path.endswith(".json"):
            return "{,}" if self.rarely() else '{"a": 1}'
        text = self.module(path) if self.is_module(path) != self.rarely() else self.commonjs(path)
        return text + "\n" + (self.random.choice(BAD_SYNTAX) if self.rarely() else "")

    def specifier(self, importer, target):
        if target.startswith("node_modules/") and not importer.startswith("node_modules/"):
            return target.removeprefix("node_modules/")
        if target.startswith("lib/") and not importer.startswith("node_modules/") and self.rarely(0.3):
            return "#" + target
        specifier = "./" + os.path.relpath(target, os.path.dirname(importer)).replace(os.sep, "/")
        if self.rarely(0.1):
            link = f"{os.path.dirname(importer)}/link{len(self.files)}.mjs"
            self.files[link] = {"symlink": specifier}
            return "./" + os.path.basename(link)
        if self.rarely():
            return self.random.choice(
                [specifier.rpartition(".")[0], "../" + specifier, specifier + "/", "./", "node:nope", "nope"]
            )
        return specifier

    def module(self, path):
        pick, lines = self.random.choice, []
        own = [name for name in NAMES if self.rarely(0.7)]
        for number in range(self.random.randint(0, 2)):
            target = pick([*self.modules, self.entry] if self.rarely(0.2) else self.modules)
            attribute = " with { type: 'json' }" if target.endswith(".json") != self.rarely() else ""
            source = f"'{self.specifier(path, target)}'{attribute}"
            name = "default" if target.endswith(".json") and not self.rarely(0.1) else pick(NAMES)
            if self.rarely(0.1):
                source, name = pick(["'node:path'", "'path'"]), pick(["join", "join", "default", "a"])
            local = f"i{number}"
            exported = own.pop() if own and self.rarely(0.5) else f"x{number}"
            lines.append(
                pick(
                    [
                        f"import {{ {name} as {local} }} from {source}; export {{ {local} as {exported} }};",
                        f"export {{ {name} as {exported} }} from {source};",
                        f"import * as n{number} from {source};",
                        f"export * from {source};",
                        f"export * from {source};",
                        f"export * as {exported} from {source};",
                        f"import {source};",
                    ]
                )
            )
        for name in own:
            value = "5" if self.rarely(0.05) else "() => 1"
            lines.append(
                f"export default {value};" if name == "default" else f"export const {name} = {value};"
            )
        if self.rarely():
            lines.append(pick(["require('fs');", "const d = __dirname;", "typeof require;", "() => module;"]))
        return "\n".join(lines)

    def commonjs(self, path):
        forms = [
            "exports.a = f; exports.b = f; module.exports.action = f;",
            "const action = f, a = f; module.exports = { a, action, b: f };",
            "module.exports = { b: 1, action: f };",
            "exports['action'] = f; Object.defineProperty(exports, 'a', { value: f });",
        ]
        return "function f() {}\n" + self.random.choice(forms)


def could_hide_a_value(graph):
    """Check does not say what a value from CommonJS or a built-in is, once it is renamed to `action`."""
    return any(
        isinstance(text, str) and ("function f()" in text or "path'" in text) for text in graph.files.values()
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_check_agrees_with_a_real_import(tmp_path, seed):
    graphs = {str(tmp_path / f"g{n}"): Graph(f"{seed}/{n}") for n in range(200)}
    for root, graph in graphs.items():
        write_files(root, {**skill_files(entry=None), **graph.files})
    verdicts = real_imports(f"{root}/{graph.entry}" for root, graph in graphs.items())
    reported = {}
    for found in diagnose(tmp_path):
        assert found.rule != "internal-error", found
        if found.severity == "error" or found.is_unproved:
            reported.setdefault(os.path.dirname(os.path.dirname(found.skill)), []).append(found.message)
    for (root, graph), verdict in zip(graphs.items(), verdicts, strict=True):
        if verdict != "no action" or root in reported or not could_hide_a_value(graph):
            assert (verdict == "loads") == (root not in reported), json.dumps(
                [verdict, reported.get(root), graph.files]
            )
    assert 30 < verdicts.count("loads") < 170
