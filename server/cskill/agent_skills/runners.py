"""Which script a command starts, and with which words."""

import re
from itertools import dropwhile
from typing import NamedTuple

from cskill.agent_skills.shell_lines import Word
from cskill.base.lazy_pattern import lazy_pattern

SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".bash")

_PREFIX = lazy_pattern(
    r"[$%>❯!]|PS>|sudo|time|env|nohup|exec|timeout|\d+[smh]?|then|do|if|[A-Za-z_]\w*=.*",  # noqa: RUF001
    re.DOTALL,
)
_INTERPRETER = lazy_pattern(
    r"(?:.*/)?(python[23]?(?:\.\d+)?|py|node|bun|deno|tsx|ts-node|bash|sh|zsh|source)(?:\.exe)?"
)
_OWN_PROGRAM = lazy_pattern(
    r"(?:\./|[${<].*/)(?:[\w-]+/)*[\w-]+(?:\.rb|\.pl|\.swift)?|scripts/[\w-]+\.(?:rb|pl)"
)
LAUNCHERS = ("uv", "poetry", "pipx", "pdm", "pipenv", "hatch")
_TAKES_A_VALUE = (
    *("--with", "--with-requirements", "--with-editable", "--python", "-p", "--project", "--env-file"),
    *("--extra", "--group", "-W", "-X", "--require", "-r", "--import", "--loader"),
)
_FOR_EACH = ("xargs", "parallel", "find")
"""Their own words are mixed with the script's."""
_WRAPPERS = (
    *_FOR_EACH,
    "while",
    "until",
    "elif",
    "else",
    "watch",
    "nice",
    "conda",
    "mamba",
    "micromamba",
    "pixi",
    "dotenv",
)
_OTHER_INTERPRETER = lazy_pattern(
    r"ruby|perl|php|lua|julia|swift|Rscript|osascript|pwsh|powershell|\$\{?(?:PY|PYTHON|NODE|BUN)(?:_[A-Z]+)?\}?"
)
_MOST_WORDS = 40
_RUNS_NO_FILE = ("-c", "-e", "--eval", "-n", "--check", "--test", "-")


class ScriptStart(NamedTuple):
    runner: str
    """Such as `python3.12` or `node`. Empty where the script is started by its own name."""
    script: Word
    arguments: list[Word]
    is_module: bool = False
    """As in `python -m scripts.report`."""


def launch_of(words: list[Word]) -> ScriptStart | None:
    at = next((at for at, word in enumerate(words) if not _PREFIX.fullmatch(word.text)), len(words))
    runner, pinned = "", ""
    while at < len(words):
        word, following = words[at], words[at + 1].text if at + 1 < len(words) else ""
        if word.text in LAUNCHERS and following == "run":
            runner, at = "python", at + 2
        elif interpreter := _INTERPRETER.fullmatch(word.text):
            runner, at = interpreter[1], at + 1 + (following == "run")
        elif word.text == "npx":
            runner, at = "npx", at + 1
        elif word.text in _RUNS_NO_FILE:
            return None
        elif runner and word.text == "-m" and following:
            return ScriptStart(pinned or runner, words[at + 1], words[at + 2 :], is_module=True)
        elif runner and word.text.startswith("-"):
            is_version = word.text in ("--python", "-p") and re.fullmatch(r"3\.\d+", following)
            pinned = f"python{following}" if is_version else pinned
            at += 1 + (word.text in _TAKES_A_VALUE)
        elif word.text.endswith(SCRIPT_SUFFIXES) or re.search(r"(^|/)(scripts|bin)/[\w-]+$", word.text):
            return ScriptStart(pinned or runner, word, words[at + 1 :])
        elif not runner and following and _OWN_PROGRAM.fullmatch(word.text):
            return ScriptStart("", word, words[at + 1 :])
        else:
            return None
    return None


def indirect_launch_of(words: list[Word]) -> ScriptStart | None:
    """Through a program that cskill does not model, and which may add words of its own."""
    words = list(dropwhile(lambda it: _PREFIX.fullmatch(it.text), words))
    program, rest = words[0].text if words else "", words[1:]
    for at, word in enumerate(rest[:_MOST_WORDS]) if program in _WRAPPERS else ():
        is_run = rest[at - 1].text in ("-exec", "-execdir") if at else program != "find"
        may_start = is_run or word.text in LAUNCHERS or _INTERPRETER.fullmatch(word.text)
        if may_start and (launch := launch_of(rest[at:])):
            return launch._replace(arguments=[]) if program in _FOR_EACH else launch
    if _OTHER_INTERPRETER.fullmatch(program):
        rest = list(dropwhile(lambda it: it.text.startswith("-"), rest))
        if rest and re.fullmatch(r"\S*/[\w-]+\.\w+", rest[0].text):
            return ScriptStart(program, rest[0], rest[1:])
    return None
