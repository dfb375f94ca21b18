"""The set-ups of docs/editors.md, word for word, in their editors."""

import json
import re
import subprocess

import pytest

from tests.editors.rigs import (
    HERE,
    PATIENCE,
    RIGS,
    SHOUT_CODE,
    SHOUT_SPEC,
    documented_setup,
    environment,
    started,
    wait_for,
)
from tests.support.model_server import ModelServer
from tests.support.workspaces import write_files


@pytest.fixture
def env(workspace, tmp_path):
    """A skill to generate, a model that will do it, and a home with no configuration."""
    write_files(workspace, SHOUT_SPEC)
    with ModelServer(SHOUT_CODE) as model:
        home = str(tmp_path)
        yield environment(HOME=home, XDG_CONFIG_HOME=home, XDG_DATA_HOME=home, LANG="C.UTF-8", **model.env())


def output_of(command, workspace, env):
    done = subprocess.run(
        command, cwd=workspace, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_neovim_diagnoses_generates_and_runs(workspace, env, tmp_path):
    write_files(tmp_path, {"init.lua": documented_setup("lua")})
    neovim = [RIGS / "nvim/bin/nvim", "--headless", "-n", "-u", tmp_path / "init.lua"]

    seen = json.loads(output_of([*neovim, "-l", HERE / "neovim.lua", str(PATIENCE)], workspace, env))

    assert seen == {
        "before": ["entry-not-generated"],
        "result": "FROM NEOVIM!",
        "typed": "unresolved-import",
        "marked": "'./absent.mjs'",
    }


def test_emacs_diagnoses_generates_and_runs(workspace, env, tmp_path):
    write_files(tmp_path, {"init.el": documented_setup("elisp")})
    emacs = ["emacs", "--batch", "-f", "package-initialize", "-l", tmp_path / "init.el"]

    seen = output_of([*emacs, "-l", HERE / "emacs.el"], workspace, {**env, "PATIENCE": str(PATIENCE)})

    assert "src/index.mjs" in seen


class Terminal:
    """A program in a tmux of its own."""

    def __init__(self, socket, env):
        self.env = env
        self.tmux = ["tmux", "-f", "/dev/null", "-S", socket]

    def send(self, *arguments):
        return subprocess.run(
            [*self.tmux, *arguments], env=self.env, capture_output=True, text=True, check=True
        ).stdout

    def screen(self):
        return self.send("capture-pane", "-p")

    def see(self, text):
        wait_for(lambda: text in self.screen(), self.screen)

    def menu(self):
        """A diagnostic may quote an action's title too, but it stands at the right of the screen."""
        return re.findall(r"(?m)^.{0,16}((?:Generate from|Run: |Test).*?)(?:  |$)", self.screen())

    def code_action(self, title):
        self.send("send-keys", "Space", "a")
        wait_for(lambda: any(title in line for line in self.menu()), self.screen)
        steps = next(index for index, line in enumerate(self.menu()) if title in line)
        self.send("send-keys", *["Down"] * steps, "Enter")


def test_helix_diagnoses_generates_and_runs(workspace, env, tmp_path):
    write_files(tmp_path, {"helix/languages.toml": documented_setup("toml")})
    terminal = Terminal(tmp_path / "tmux", env)
    with started([*terminal.tmux, "-D"], env=env):
        wait_for((tmp_path / "tmux").exists)
        size = ["-x", "160", "-y", "30"]
        terminal.send(
            "new-session", "-d", *size, "-c", workspace, RIGS / "hx/bin/hx", "skills/shout/cskill.md"
        )
        terminal.see("entry-not-generated")

        terminal.code_action("Generate from specs")
        terminal.see("generated src/index.mjs")
        wait_for(lambda: "entry-not-generated" not in terminal.screen(), terminal.screen)

        terminal.code_action("Run: shouts")
        terminal.see("HI!")
