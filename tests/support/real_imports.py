"""Imports entries in real Node."""

import json
import subprocess
import tempfile
from pathlib import Path

from cskill.settings.node import require_node
from cskill.settings.user import UserSettings


def real_imports(entries, query="", *, apart=False):
    """For each: `loads`, `no action`, `never ends` or its error. `apart` gives each its own globals."""
    urls = json.dumps([Path(entry).as_uri() + query for entry in entries])
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "verdicts.json")
        command = [require_node(UserSettings()).path, Path(__file__).with_suffix(".mjs"), output]
        subprocess.run([*command, "apart" * apart], input=urls.encode(), capture_output=True, check=True)
        return json.loads(output.read_bytes())
