"""Builds workspaces for tests."""

import base64
import json
import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
DESCRIPTOR = "# demo\n\n## Description\nA demo.\n\n## Input Format\nFree text.\n"
ENTRY = "export const action = ({ promptText }) => promptText.toUpperCase();\n"

CONFORMANCE = [
    json.loads(line)
    for line in (REPOSITORY / "fixtures/conformance/cases.jsonl").read_text("utf-8").split("\n")
    if line
]


def write_files(root, files):
    """Content is text, bytes, or `{"base64": …}`, `{"symlink": target}` or `{"dir": True}`."""
    for name, content in files.items():
        path = Path(root) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_bytes(content.encode())
        elif isinstance(content, bytes):
            path.write_bytes(content)
        elif "base64" in content:
            path.write_bytes(base64.b64decode(content["base64"]))
        elif "symlink" in content:
            os.symlink(content["symlink"], path)
        else:
            path.mkdir(exist_ok=True)
    return root


def skill_files(name="demo", entry=ENTRY, files=None, folder=None):
    """A working skill, as files for `write_files`. `files` adds to it; None removes a file."""
    own = {"cskill.md": DESCRIPTOR.replace("# demo", f"# {name}"), "src/index.mjs": entry, **(files or {})}
    folder = folder or f"skills/{name}"
    return {f"{folder}/{path}": content for path, content in own.items() if content is not None}


def read_tree(root):
    """Every file's bytes, to prove that nothing changed."""
    root = Path(root)
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }
