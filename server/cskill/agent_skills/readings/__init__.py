"""The name and description that each host takes from a `SKILL.md`, or why it drops the skill."""

from collections.abc import Callable

from cskill.agent_skills.readings import claude, codex, copilot, gemini, installer, opencode
from cskill.agent_skills.readings.model import Dropped, Reading

__all__ = ["Dropped", "Reading", "read_as"]

_READERS: dict[str, Callable[[bytes, str], Reading | Dropped]] = {
    "claude": claude.read,
    "codex": codex.read,
    "gemini": gemini.read,
    "copilot": copilot.read,
    "opencode": opencode.read,
    "installer": installer.read,
}


def read_as(host: str, data: bytes, folder_name: str) -> Reading | Dropped:
    """Raises `TooLarge`."""
    return _READERS[host](data, folder_name)
