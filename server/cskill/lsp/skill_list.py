"""The answer to `cskill/skills`, from which editors draw their views."""

from cskill.ide.model import Place
from cskill.ide.overview import SkillSummary, base_folder
from cskill.lsp.workspace import Workspace
from cskill.operations.check_json import skill_json


def list_skills(workspace: Workspace, _: object) -> object:
    summaries = workspace.summaries()
    return {
        "skills": [_skill_json(workspace, summary) for summary in summaries if not summary.skill.is_agent],
        "agents": [_skill_json(workspace, summary) for summary in summaries if summary.skill.is_agent],
    }


def _skill_json(workspace: Workspace, summary: SkillSummary) -> dict[str, object]:
    skill, contents, convert = summary.skill, summary.contents, workspace.convert
    return {
        **skill_json(skill, base_folder(skill, workspace.live.roots)),
        "uri": convert.spellings.uri(skill.folder),
        "descriptor": convert.uri(skill.descriptor_path),
        "entry": contents.entry and convert.uri(contents.entry),
        "state": summary.state,
        "errors": summary.errors,
        "warnings": summary.warnings,
        "specs": contents.specs,
        "stale": contents.stale,
        "runs": contents.runs,
        "hasCode": skill.traits.has_code,
        "plans": skill.traits.plans,
        "allows": [convert.spellings.uri(other.folder) for other in summary.allows],
        "firstProblem": summary.first_problem and convert.location(summary.first_problem),
        "exampleProblems": [
            {"message": message, "location": convert.location(Place(contents.examples.path, span))}
            for message, span in contents.examples.problems
        ],
        "examples": [
            {
                "name": example.name,
                "prompt": example.prompt,
                "location": convert.location(Place(contents.examples.path, example.span)),
            }
            for example in contents.examples.examples
        ],
    }
