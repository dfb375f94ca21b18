"""Compares what cskill expects Claude Code to run and to replace in a skill's text with what it really does.

Usage: python -m tests.hosts.rewriting NODE_MODULES [TEXTS]
"""

import random
import re
import sys
import tempfile
from pathlib import Path

from cskill.agent_skills.host_commands import with_host_commands
from cskill.agent_skills.pages import passages
from cskill.base.text import LineIndex
from tests.agent_skills.support import IN_CLAUDE, skill_text
from tests.hosts.real import RealHosts
from tests.support.checking import diagnose
from tests.support.workspaces import write_files

AROUND = [
    *("!`%s`", "a !`%s` b", "a!`%s`", "(!`%s`)", "**!`%s`**", "\\!`%s`", "`a` !`%s` `b`", "` !`%s` `"),
    *("`` !`%s` ``", "``!`%s` ``", "`!` or `%s`", "<!-- !`%s` -->", "> !`%s`", "| !`%s` |", "    !`%s`"),
    *("```!\n%s\n```", "```md\n!`%s`\n```", "~~~!\n%s\n~~~", "``` !\n%s\n```", "a ```!%s``` b"),
]
CODE = [
    *("f() { echo %s; }", 'f() { echo "%s"; }', "f() { echo \\%s; }", "f() { echo %sx %s.50; }"),
    *("awk '{print %s}'", "awk '{ print %s, %s }'", "awk -F: '{print %s}'", "awk '/a/ {print %s}'"),
    *("awk -v a=b '{print %s}'", "awk '{s += %s}'", "awk '{print %s; exit}'", "gawk '{print %s}'"),
]


def differences(hosts, choose):
    marked = [choose.choice(AROUND) % f"echo ran{number}x" for number in range(20)]
    code = [choose.choice(CODE).replace("%s", f"${choose.randrange(3)}") for _ in range(10)]
    blocks = [f"```bash\n{line} # code{number}x\n```" for number, line in enumerate(code)]
    text = skill_text("\n\n".join(marked + blocks), "argument-hint: <a> <b> <c>\n")
    write_files(hosts.project, {f"{IN_CLAUDE}/SKILL.md": text})
    sent = "\n".join(hosts.claude_session("/rows a b c", "--allowedTools", "Bash").texts)
    lines = LineIndex(text)
    commands = [
        it.text.strip()
        for it in with_host_commands(lines, list(passages(lines)), is_for_claude=True)
        if it.role
    ]
    reported = [
        lines.line(place.span.line) for found in diagnose(hosts.project) for place in (found, *found.related)
    ]
    for number, written in enumerate(marked):
        is_run = re.search(rf"(?<!echo )ran{number}x", sent) is not None
        if is_run != (f"echo ran{number}x" in commands):
            yield f"{'Runs' if is_run else 'Does not run'} {written!r}"
    for number, written in enumerate(code):
        line = f"{written} # code{number}x"
        is_replaced = line not in sent and line.replace("\\$", "$") not in sent
        if is_replaced != (line in reported):
            yield f"{'Changes' if is_replaced else 'Keeps'} {written!r}"


def main(packages, texts="10"):
    found = []
    for seed in range(int(texts)):
        with tempfile.TemporaryDirectory() as folder:
            hosts = RealHosts(Path(packages).resolve(), Path(folder, "project"), Path(folder, "home"))
            found += differences(hosts, random.Random(seed))
    print(*found, f"Claude Code's rewriting: {len(found)} differences in {texts} texts.", sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
