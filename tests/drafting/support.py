"""Skills to draft, and the real command."""

import textwrap
import tomllib

from tests.support.workspaces import skill_files

JSON = "A JSON object:\n"
FIRST_LINE = 7
"""Of Input Format's text."""
PARSE = "const input = JSON.parse(args.promptText);\n"


def skill(project, input_format, code, *, python=False, files=None, name="demo"):
    """`code` is the body of an action with the parameter `args`."""
    body = textwrap.dedent(code).strip("\n")
    if python:
        imports = "import json, multiprocessing, os, socket, subprocess, sys"
        own = {"src/index.py": f"{imports}\ndef action(args):\n{textwrap.indent(body, '    ')}\n"}
    else:
        imports = "import cp from 'node:child_process';\nimport fs from 'node:fs';"
        own = {"src/index.mjs": f"{imports}\nexport async function action(args) {{\n{body}\n}}\n"}
    descriptor = f"# {name}\n\n## Description\nA tool.\n\n## Input Format\n{input_format}\n"
    project.write(skill_files(name, None, {"cskill.md": descriptor, **own, **(files or {})}))


def draft(project, *arguments, **options):
    """What it says of the one skill."""
    done = project.cskill("draft", *arguments, "--format", "json", **options)
    assert done.code == 0, done.stdout + done.stderr
    [drafted] = done.json["skills"]
    return drafted


def examples(project):
    """By name."""
    return {it["name"]: it for it in tomllib.loads(project.examples())["example"]}
