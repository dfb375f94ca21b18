"""Which members of the library's agents cskill's built-in engine offers, in each language.

Check, completion and both child runtimes read this table. A Python skill runs on the built-in engine alone,
so there a member that is not listed can never work.
"""

from cskill.contract.members import Table
from cskill.contract.profile import Profile
from cskill.contract.runtime import runtime_of

_BOTH, _JAVASCRIPT = ("javascript", "python"), ("javascript",)
_OFFERS: dict[Table, dict[tuple[str, ...], str]] = {
    "llm": {_BOTH: "executePrompt complete", _JAVASCRIPT: "cancel name"},
    "agent": {
        _BOTH: """llmAgent startDir executePrompt executeSkill getSkillRecord getSkills listSkillsByType
            findSkillFile getStartDir getSkillsDir getUserSkills getSessionMemory clearSessionMemory""",
        _JAVASCRIPT: """executeWithReviewMode executePromptWithReview executePromptWithHumanReview
            awaitPreparations reloadSkills refreshSkills enableSkills disableSkills cancelCurrentSession
            isBuiltInSkill hasSession getActiveSessions shutdown getActionReporter logger debugLogger
            dbAdapter inputReader outputWriter context reasoningEffort disableInternalSkills""",
    },
}


def offered(table: Table, profile: Profile, language: str) -> set[str]:
    listed = {
        name for languages, names in _OFFERS[table].items() if language in languages for name in names.split()
    }
    if table == "agent" and profile.skill_call != "executePrompt":
        listed.discard("executePrompt")  # On such a version it always plans, which only the library can do.
    return listed & runtime_of(profile).member_names(table)
