"""The skills, each with its state."""

from typing import NamedTuple

from cskill.base.diagnostics import Diagnostic
from cskill.check.state import State, skill_state
from cskill.files.snapshot import Snapshot
from cskill.operations.check import CheckRequest, check
from cskill.operations.check_json import skill_json
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill


class Listing(NamedTuple):
    states: dict[Skill, State]
    notes: list[str]

    def to_json(self, cwd: str) -> dict[str, object]:
        return {
            "skills": [{**skill_json(skill, cwd), "state": state} for skill, state in self.states.items()]
        }


def list_skills(request: CheckRequest, user: UserSettings) -> Listing:
    report, snapshot = check(request, user), Snapshot()
    by_folder: dict[str, list[Diagnostic]] = {}
    for found in report.diagnostics:
        by_folder.setdefault(found.skill, []).append(found)
    states = {skill: skill_state(snapshot, skill, by_folder.get(skill.folder, ())) for skill in report.skills}
    return Listing(states, report.notes)
