"""Asks the real hosts what they load. Each runs with no network, no keys and a home folder of its own."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support.workspaces import write_files

_LONGEST_RUN = 300


class Loaded(NamedTuple):
    folder: str | None
    """The name of the skill's folder, where the host tells it."""
    name: str
    description: str


class Session(NamedTuple):
    events: list[dict]
    """What Claude Code printed."""
    texts: list[str]
    """What it sent to the model as messages. Empty if it never asked the model."""


class RealHosts(NamedTuple):
    """Each method named after a host gives the skills that it offers to its model."""

    packages: Path
    """The `node_modules` folder that has them all."""
    project: Path
    home: Path

    def start(self, program, *arguments, output=subprocess.PIPE):
        self.home.mkdir(exist_ok=True)
        search = os.pathsep.join([os.path.dirname(shutil.which("node")), os.defpath])
        return subprocess.Popen(
            [
                shutil.which("unshare"),
                "--map-root-user",
                "--net",
                self.packages / ".bin" / program,
                *arguments,
            ],
            cwd=self.project,
            env={"HOME": str(self.home), "PATH": search, "DISABLE_TELEMETRY": "1"},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
        )

    def run(self, program, *arguments):
        # Into a file, as some of them exit before a pipe has taken all.
        printed = self.home.with_name("printed")
        with printed.open("w") as output, self.start(program, *arguments, output=output) as process:
            try:
                process.communicate(timeout=_LONGEST_RUN)
            finally:
                process.kill()
        return printed.read_bytes().decode()

    def claude_session(self, prompt, *options):
        """With the prompt `/NAME ARGUMENTS`, the texts hold that skill's body as the model gets it."""
        script, claude = Path(__file__).with_name("claude_session.py"), self.packages / ".bin/claude"
        record = json.loads(self.run(sys.executable, script, claude, "-p", prompt, *options))
        contents = [message["content"] for it in record["requests"][-1:] for message in it["messages"]]
        blocks = [block for it in contents for block in ([{"text": it}] if isinstance(it, str) else it)]
        return Session(record["events"], [block["text"] for block in blocks if "text" in block])

    def trust(self):
        """Until then, Claude Code loads no plugin from the project's own `.claude/skills`."""
        settings = {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}}
        write_files(self.home, {".claude.json": json.dumps(settings)})

    def install_plugins(self, host, names):
        """From the project, as a marketplace that is called `market`."""
        self.run(host, "plugin", "marketplace", "add", "./")
        for name in names:
            self.run(host, "plugin", "add" if host == "codex" else "install", f"{name}@market")

    def claude(self):
        text = "\n".join(self.claude_session("Hello").texts)
        listing = text.partition("available for use with the Skill tool:\n\n")[2].partition("\n\n")[0]
        rows = re.findall(r"(?m)^- (\S+)(?: \((\S+)\))?: (.*)", listing)
        return [Loaded(folder, name or folder, html.unescape(said)) for folder, name, said in rows]

    def codex(self):
        messages = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "cskill", "version": "0"}}},
            {"method": "initialized"},
            {"id": 2, "method": "skills/list", "params": {"cwds": [str(self.project)], "forceReload": True}},
        ]
        with self.start("codex", "app-server") as codex:
            codex.stdin.writelines(json.dumps(message) + "\n" for message in messages)
            codex.stdin.flush()
            reply = next(message for message in map(json.loads, codex.stdout) if message.get("id") == 2)
        return _loaded(it for it in reply["result"]["data"][0]["skills"] if it["scope"] != "system")

    def gemini(self):
        loader = (self.packages / "@google/gemini-cli-core/dist/src/skills/skillLoader.js").as_uri()
        script = f"""const {{ loadSkillsFromDir }} = await import({json.dumps(loader)});
            const folders = ['.gemini', '.agents'].map((it) => `${{process.cwd()}}/${{it}}/skills`);
            const skills = await Promise.all(folders.map(loadSkillsFromDir));
            console.log('\\n' + JSON.stringify(skills.flat()));"""
        printed = self.run(shutil.which("node"), "--input-type=module", "--eval", script)
        return _loaded(json.loads(printed.split("\n")[-2]))

    def copilot(self):
        skills = json.loads(self.run("copilot", "skill", "list", "--json"))
        return _loaded(it for it in skills if it["source"] != "builtin")

    def opencode(self):
        skills = json.loads(self.run("opencode", "debug", "skill"))
        return _loaded(it for it in skills if it["location"] != "<built-in>" and "description" in it)

    def installer(self):
        printed = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", self.run("skills", "add", ".", "--list"))
        return [Loaded(None, *row) for row in re.findall(r"(?m)^│    (.*)\n│\n│      (.*)$", printed)]


def _loaded(skills):
    def folder(skill):
        return os.path.basename((skill.get("path") or skill["location"]).removesuffix("/SKILL.md"))

    return [Loaded(folder(skill), skill["name"], skill["description"]) for skill in skills]
