"""The library with `MainAgent`, as of commit 838a64b."""

from cskill import contract
from cskill.contract.members import (
    COMMON,
    COMMON_PATHS,
    COMMON_RARE_LLM_MEMBERS,
    COMMON_RESULT,
    MOVED_PATHS,
    Member,
    Rewrite,
)
from cskill.contract.profile import Profile

PROFILE = Profile(
    name="main",
    rank=2,
    agent_class="MainAgent",
    agent_module="MainAgent/MainAgent.mjs",
    discovery_modules=("MainAgent/services/discoverSkills.mjs",),
    session_modules=(
        "LLMAgents/LoopAgenticSession/LoopAgentSession.mjs",
        "LLMAgents/SOPAgenticSession/SOPAgenticSession.mjs",
    ),
    agent_field="mainAgent",
    members={
        "args": (
            *COMMON["args"],
            Member("mainAgent", "MainAgent", "The agent that runs this skill."),
            Member("model", "string | undefined", "The model that the caller chose, if it chose one."),
            Member("signal", "AbortSignal | undefined", "Present if the caller can cancel this call."),
        ),
        "agent": (
            Member(
                "executePrompt",
                "(text, { context, model, signal })",
                "Lets the model plan with all skills. It ignores `skillName`; `executeSkill` runs one skill.",
            ),
            Member(
                "executeSkill",
                "(name, text, { context, model, signal })",
                "Runs the named skill and resolves to `{ skill, result }`.",
            ),
            *COMMON["agent"],
            Member("buildSkills", "()", "Generates code for skills that have specs and no entry."),
            Member("refreshSkills", "()", "Discovers the skills again."),
            Member("enableSkills", "(names)", "Makes disabled skills callable again."),
            Member("disableSkills", "(names)", "Hides skills from planning and refuses calls to them."),
            Member("cancelCurrentSession", "(reason)", "Stops planning and pending model calls."),
        ),
        "llm": COMMON["llm"],
        "llm-option": (
            *COMMON["llm-option"],
            Member("model", "string", "Chooses a model by name or by tier, such as `'code'`."),
        ),
    },
    rare_members={
        "agent": """context debugSkillRegistrationSummary disableInternalSkills logger reasoningEffort
            subsystemFactory supervisor""",
        "record": "enabled",
        "result": COMMON_RESULT,
        "answer": "result status",
        "llm": f"{COMMON_RARE_LLM_MEMBERS} logger modelConfig reasoningEffort setModelConfig",
    },
    replacements={
        "executeWithReviewMode": "executeSkill(name, text)",
        "reloadSkills": "refreshSkills()",
        "getStartDir": "startDir",
        "getUserSkills": "getSkills()",
        "findSkillFile": "getSkillRecord(name)",
        "getSkillsDir": "startDir",
    },
    rewrites={
        "getStartDir": Rewrite("$agent.startDir"),
        "getSkillsDir": Rewrite("`${$agent.startDir}/skills`"),
        "getUserSkills": Rewrite("$agent.getSkills().filter((skill) => !skill.isInternal)"),
        "isBuiltInSkill": Rewrite("Boolean($first?.isInternal)"),
        "reloadSkills": Rewrite("$agent.refreshSkills().registered", "$agent.refreshSkills()"),
        "findSkillFile": Rewrite(
            "[$agent.getSkillRecord($arguments)]"
            ".map((record) => record && { filePath: record.filePath, type: record.type, record })[0]",
            "$agent.getSkillRecord($arguments)",
            ("filePath", "type"),
        ),
    },
    exported_paths=(*COMMON_PATHS, "MainAgent", "AgenticKnowledgeUnits", "jwt", "jwt/*"),
    moved_paths={**MOVED_PATHS, "MainAgent/index.mjs": "MainAgent", "MainAgent/MainAgent.mjs": "MainAgent"},
    skill_call="executeSkill",
    tier_option="model",
    default_tier="plan",
    tier_aliases={
        "coding": "code",
        "free": "fast",
        "long-context": "deep",
        "research": "deep",
        "thinking": "plan",
        "vision": "plan",
        "writing": "write",
    },
    tag_names_model=True,
    sends_effort=True,
    sends_whole_history=True,
    ignored_descriptors=(*contract.FORMER_DESCRIPTORS, "mskill.md", "SKILL.md"),
    dies_of_faulty_descriptor=True,
)
