"""A skill `rows` with one script, in each of the places where skills are kept."""

from pathlib import Path

from cskill.base.text import LineIndex
from tests.support.checking import assert_marked, diagnose

COUNT = 'import argparse\np = argparse.ArgumentParser()\np.add_argument("table")\np.parse_args()\n'
PLUGIN = {".claude-plugin/plugin.json": '{"name": "tables"}'}
IN_CLAUDE = ".claude/skills/rows"


def skill_text(body, front="", name="rows"):
    return f"---\nname: {name}\ndescription: Counts rows.\n{front}---\n\n{body}\n"


def block(command):
    return f"```bash\n{command}\n```"


def check(root, body, files=None, folder="skills/rows", front=""):
    own = {f"{folder}/SKILL.md": skill_text(body, front), f"{folder}/scripts/count.py": COUNT}
    return assert_marked(root, {".git": {"dir": True}, **own, **(files or {})})


def fixed(root, found):
    """The text after the diagnostic's fix, which must leave nothing to report."""
    path = Path(found.path)
    text = path.read_bytes().decode()
    for _, span, new in sorted(found.fixes[0].edits, reverse=True):
        lines = LineIndex(text)
        text = text[: lines.offset(*span[:2])] + new + text[lines.offset(*span[2:]) :]
    path.write_bytes(text.encode())
    assert diagnose(root) == []
    return text
