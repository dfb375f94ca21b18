"""Compares cskill's profiles with the real hosts, on seeded random front matter, folders and plugins."""

import argparse
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cskill.agent_skills.placement import why_overlooked
from cskill.agent_skills.plugins import FORMATS, plugins_of
from cskill.agent_skills.readings import Reading, read_as
from cskill.contract.coding_agents import CODING_AGENTS, INSTALLER
from cskill.files.snapshot import Snapshot
from cskill.skills.model import Skill
from tests.hosts import layouts
from tests.hosts.real import RealHosts
from tests.support.front_matter import random_skill_text
from tests.support.workspaces import write_files

_MOST_SHOWN = 8


def front_matter(real, host, choose, count):
    """Each comparison gives what was tried, what the host did, and what cskill says."""
    root = next(iter(CODING_AGENTS[host].folders), "skills")
    texts = {f"s{number}": random_skill_text(choose, f"s{number}") for number in range(count)}
    write_files(real.project, {f"{root}/{name}/SKILL.md": text for name, text in texts.items()})
    loaded = getattr(real, host)()
    readings = {name: read_as(host, text.encode(), name) for name, text in texts.items()}
    ours = {name: _as_shown(host, it) for name, it in readings.items() if isinstance(it, Reading)}
    names = Counter(name for name, _ in ours.values())
    by_name = {it.name: it[1:] for it in loaded}
    by_folder = {it.folder: it[1:] for it in loaded}
    for folder, text in texts.items():
        our = ours.get(folder)
        # Of several skills with one name, most hosts keep whichever they read first.
        if our is None or names[our[0]] == 1:
            yield (
                text,
                by_name.get(our[0] if our else folder) if host == INSTALLER else by_folder.get(folder),
                our,
            )


def _as_shown(host, reading):
    """Claude Code lists a description on one line."""
    return reading.name, reading.description.replace("\n", " ") if host == "claude" else reading.description


def folders(real, host, choose, count):
    searched = CODING_AGENTS[host].folders
    files = layouts.agent_folders(choose, count, searched) if searched else layouts.collection(choose)
    write_files(real.project, files)
    real.trust()
    return _placed(real, host, files, lambda snapshot, skill: not why_overlooked(snapshot, host, skill))


def plugins(real, host, choose, count):
    files, names = layouts.marketplace(choose, FORMATS[host])
    write_files(real.project, files)
    real.install_plugins(host, names)
    return _placed(
        real,
        host,
        files,
        lambda snapshot, skill: any(it.host == host for it in plugins_of(snapshot, skill.folder)),
    )


def _placed(real, host, files, is_loaded):
    found, snapshot = {it.description for it in getattr(real, host)()}, Snapshot()
    for path, text in files.items():
        if isinstance(text, str) and (said := re.search(r"description: (In (.*))", text)):
            skill = Skill(str(real.project / said[2]), "skill", Path(path).name)
            yield said[2], said[1] in found, is_loaded(snapshot, skill)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="the node_modules folder that has the hosts")
    parser.add_argument("--hosts", nargs="+", choices=CODING_AGENTS, default=list(CODING_AGENTS))
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--count", type=int, default=500, help="files for each seed")
    arguments = parser.parse_args()
    status = 0
    for host in arguments.hosts:
        for part in arguments.parts:
            results = list(_results(arguments, host, part))
            differing = [it for it in results if it[1] != it[2]]
            for case, theirs, ours in sorted(differing, key=lambda it: len(repr(it)))[:_MOST_SHOWN]:
                print(f"  {case}\n    the host {theirs!r}\n    cskill   {ours!r}")
            if results:
                loaded = sum(bool(theirs) for _, theirs, _ in results)
                print(
                    f"{host}, {part}: {len(differing)} of {len(results)} differ; it loaded {loaded}.",
                    flush=True,
                )
            status |= bool(differing)
    return status


def _results(arguments, host, part):
    # An extension of Gemini CLI is no more than a `skills` folder, which the loader reads as any other.
    if part == "plugins" and not (host in FORMATS and FORMATS[host].lists_skills):
        return
    # The installer's verdicts depend on the whole repository, so it gets many small ones.
    rounds = 20 if (host, part) == (INSTALLER, "folders") else 1
    for seed in arguments.seeds:
        choose = random.Random(seed)
        for _ in range(rounds):
            with tempfile.TemporaryDirectory() as temporary:
                top = Path(temporary).resolve()
                real = RealHosts(arguments.packages.resolve(), top / "project", top / "home")
                write_files(real.project, {".git/HEAD": "ref: refs/heads/main\n"})
                for case, theirs, ours in _PARTS[part](real, host, choose, arguments.count):
                    yield f"seed {seed}: {case!r}", theirs, ours


_PARTS = {"front-matter": front_matter, "folders": folders, "plugins": plugins}

if __name__ == "__main__":
    sys.exit(main())
