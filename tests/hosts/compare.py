"""Compares cskill's profiles with the real Codex and Gemini CLI, on seeded random front matter."""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cskill.agent_skills.readings import Reading, read_as
from tests.support.front_matter import random_skill_text
from tests.support.workspaces import write_files

_MOST_SHOWN = 15


def start(command, project):
    """With no network, no keys and a fresh home."""
    home = project.parent / "home"
    home.mkdir(exist_ok=True)
    return subprocess.Popen(
        [shutil.which("unshare"), "--map-root-user", "--net", shutil.which("node"), *command],
        cwd=project,
        env={"HOME": str(home)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
    )


def loaded_by_codex(packages, project):
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "cskill", "version": "0"}}},
        {"method": "initialized"},
        {"id": 2, "method": "skills/list", "params": {"cwds": [str(project)], "forceReload": True}},
    ]
    with start([packages / "@openai/codex/bin/codex.js", "app-server"], project) as codex:
        codex.stdin.writelines(json.dumps(message) + "\n" for message in messages)
        codex.stdin.flush()
        reply = next(message for message in map(json.loads, codex.stdout) if message.get("id") == 2)
    return {skill["path"]: skill for skill in reply["result"]["data"][0]["skills"]}


def loaded_by_gemini(packages, project):
    loader = (packages / "@google/gemini-cli-core/dist/src/skills/skillLoader.js").as_uri()
    script = f"""const {{ loadSkillsFromDir }} = await import({json.dumps(loader)});
        const skills = await loadSkillsFromDir(process.cwd() + '/.agents/skills');
        (await import('node:fs')).writeFileSync('loaded.json', JSON.stringify(skills));"""
    with start(["--input-type=module"], project) as gemini:
        gemini.communicate(script)
    return {skill["location"]: skill for skill in json.loads((project / "loaded.json").read_text("utf-8"))}


def differences(packages, texts):
    with tempfile.TemporaryDirectory() as temporary:
        project = Path(temporary).resolve() / "project"
        write_files(project, {f".agents/skills/{name}/SKILL.md": text for name, text in texts.items()})
        for host, load in (("codex", loaded_by_codex), ("gemini", loaded_by_gemini)):
            loaded = load(packages, project)
            for name, text in texts.items():
                skill = loaded.get(str(project / ".agents/skills" / name / "SKILL.md"))
                reading = read_as(host, text.encode(), name)
                theirs = skill and (skill["name"], skill["description"])
                if theirs != (reading[:2] if isinstance(reading, Reading) else None):
                    yield f"{host}: {text!r}\n    it reads {theirs}\n    we say   {reading}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="the node_modules folder that has both hosts")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4])
    parser.add_argument("--count", type=int, default=500, help="files for each seed")
    arguments = parser.parse_args()
    found = []
    for seed in arguments.seeds:
        choose = random.Random(seed)
        texts = {f"s{number}": random_skill_text(choose, f"s{number}") for number in range(arguments.count)}
        found += differences(arguments.packages.resolve(), texts)
    print(*found[:_MOST_SHOWN], sep="\n")
    print(f"{len(found)} of {2 * arguments.count * len(arguments.seeds)} readings differ.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
