"""Asks the real hosts what they load. Each runs with no network, no keys and a home folder of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

_LONGEST_RUN = 300


class Session(NamedTuple):
    events: list[dict]
    """What Claude Code printed."""
    texts: list[str]
    """What it sent to the model as messages. Empty if it never asked the model."""


class RealHosts(NamedTuple):
    """Each method named after a host gives the names and descriptions that it offers to its model."""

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
        return _pairs(it for it in reply["result"]["data"][0]["skills"] if it["scope"] != "system")

    def gemini(self):
        loader = (self.packages / "@google/gemini-cli-core/dist/src/skills/skillLoader.js").as_uri()
        script = f"""const {{ loadSkillsFromDir }} = await import({json.dumps(loader)});
            const folders = ['.gemini', '.agents'].map((it) => `${{process.cwd()}}/${{it}}/skills`);
            const skills = await Promise.all(folders.map(loadSkillsFromDir));
            console.log('\\n' + JSON.stringify(skills.flat()));"""
        printed = self.run(shutil.which("node"), "--input-type=module", "--eval", script)
        return _pairs(json.loads(printed.split("\n")[-2]))

    def copilot(self):
        skills = json.loads(self.run("copilot", "skill", "list", "--json"))
        return _pairs(it for it in skills if it["source"] != "builtin")

    def opencode(self):
        skills = json.loads(self.run("opencode", "debug", "skill"))
        return _pairs(it for it in skills if it["location"] != "<built-in>" and "description" in it)

    def installer(self):
        printed = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", self.run("skills", "add", ".", "--list"))
        return re.findall(r"(?m)^│    (.*)\n│\n│      (.*)$", printed)


def _pairs(skills):
    return [(skill["name"], skill["description"]) for skill in skills]
