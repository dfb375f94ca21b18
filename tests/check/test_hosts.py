"""What a host supplies is no error, and check asks the Node that a run gets."""

import json
import os
import shutil

import pytest

from tests.execution.support import install_library
from tests.support.checking import diagnose, errors
from tests.support.command import cskill
from tests.support.workspaces import ENTRY, skill_files, write_files

AGENT = ".ploinky/repos/shop/agent"
MANIFEST = {"manifest.json": json.dumps({"container": "node:20", "volumes": {"data": "/data"}})}
DEPS = ".ploinky/deps/global/linux-x64-node20"


def agent_with(root, code, files=None):
    return write_files(root / AGENT, {**MANIFEST, **skill_files(entry=f"{code}\n{ENTRY}"), **(files or {})})


@pytest.mark.parametrize(
    "specifier",
    [
        "mcp-sdk",
        "node-pty/lib/index.js",
        "/Agent/client/a.mjs",
        "file:///shared/a.mjs",
        "/data/a.mjs",
        "../../../../Agent/client/a.mjs",
        "/code/node_modules/flexsearch/index.js",
        "../../../node_modules/flexsearch/index.js",
    ],
)
def test_what_ploinky_supplies_is_a_warning_where_it_is_not_on_this_machine(tmp_path, specifier):
    (found,) = diagnose(agent_with(tmp_path, f"import '{specifier}';"))
    assert (found.rule, "Ploinky" in found.message) == ("uninstalled-dependency", True)


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("import 'left-pad';", "unresolved-import"),
        ("import '/Agents/a.mjs';", "unresolved-import"),
        ("import '/code/lib/gone.mjs';", "unresolved-import"),
        ("import { gone } from '/code/lib/a.mjs';", "missing-export"),
        ("import { gone } from 'mcp-sdk';", "missing-export"),
    ],
)
def test_a_real_fault_under_ploinky_stays_an_error(tmp_path, code, rule):
    write_files(tmp_path, {f"{DEPS}/node_modules/mcp-sdk/index.js": "exports.client = 1;"})
    assert errors(diagnose(agent_with(tmp_path, code, {"lib/a.mjs": "export const a = 1;"}))) == {rule}


def test_another_programs_manifest_supplies_nothing(tmp_path):
    root = agent_with(tmp_path, "import 'mcp-sdk';", {"manifest.json": '{"name": "An app", "icons": []}'})
    assert errors(diagnose(root)) == {"unresolved-import"}


@pytest.mark.parametrize("place", [f"{DEPS}/node_modules/achillesAgentLib", "achillesAgentLib", "elsewhere"])
def test_ploinkys_library_decides_the_runtime_and_runs_the_skill(tmp_path, place):
    write_files(tmp_path, {f"{DEPS}/node_modules/mcp-sdk/index.js": "exports.client = 1;"})
    shutil.move(install_library(tmp_path / "staging", "main", stand_in=True), tmp_path / place)
    code = "import { MainAgent } from 'achillesAgentLib';\n"
    code += "import { client } from 'mcp-sdk';\nimport '/code/lib/a.mjs';"
    root = agent_with(tmp_path, code, {"lib/a.mjs": ""})
    env = {"PLOINKY_AGENTLIB_DIR": str(tmp_path / place) if place == "elsewhere" else ""}
    assert cskill("check", "--strict", cwd=root, env=env).code == 0
    run = cskill("run", "demo", "hi", "--format", "json", cwd=root, env=env).json
    assert (run.get("result"), run["engine"], run["runtime"], run["stderr"]) == ("HI", "library", "main", "")


def test_host_imports_cover_what_they_name_and_no_more(tmp_path):
    settings = {"cskill.toml": 'host-imports = ["kit", "/opt/host/*"]\n'}
    imports = "".join(
        f"import '{name}';\n" for name in ("kit", "kit/deep.js", "/opt/host/a/b.mjs", "kitchen")
    )
    (found,) = diagnose(write_files(tmp_path, settings | skill_files(entry=imports + ENTRY)))
    assert "`kitchen`" in found.message


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script")
def test_behind_a_version_manager_each_application_gets_its_own_node(tmp_path):
    """The shim's `old` Node is one that claims to lack a built-in module."""
    old = "require('module').isBuiltin = () => false;"
    old += "Object.defineProperty(process.versions, 'node', { value: '20.99.0' });"
    shim = f"""#!/bin/sh
    if [ "$(cat .node-version 2>/dev/null)" = old ]; then set -- --require {tmp_path}/old.cjs "$@"; fi
    exec {shutil.which("node")} "$@"
    """
    entry = "import 'node:test';\nexport const action = () => process.versions.node;"
    files = {"bin/node": shim, "old.cjs": old, "a/.node-version": "old", "b/.node-version": "new"}
    write_files(
        tmp_path,
        files | skill_files(entry=entry, folder="a/skills/a") | skill_files(entry=entry, folder="b/skills/b"),
    )
    (tmp_path / "bin/node").chmod(0o755)
    env = {"CSKILL_NODE": str(tmp_path / "bin/node")}

    def broken():
        return [
            found["skill"]
            for found in cskill("check", "--format", "json", cwd=tmp_path, env=env).json["diagnostics"]
        ]

    assert broken() == ["a/skills/a"]
    assert cskill("run", "a/skills/a", cwd=tmp_path, env=env).stdout == "20.99.0\n"
    write_files(tmp_path, {"a/.node-version": "new", "b/.node-version": "old"})
    assert broken() == ["b/skills/b"]
