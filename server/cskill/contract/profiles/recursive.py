"""The library with `RecursiveSkilledAgent`, as of commit 87a1eef."""

from cskill import contract
from cskill.contract.members import (
    COMMON,
    COMMON_PATHS,
    COMMON_RARE_LLM_MEMBERS,
    COMMON_RESULT,
    MOVED_PATHS,
    Member,
)
from cskill.contract.profile import Profile

_RESULT = f"{COMMON_RESULT} subsystem reviewMode sessionMemory adHoc"

PROFILE = Profile(
    name="recursive",
    rank=1,
    agent_class="RecursiveSkilledAgent",
    agent_module="RecursiveSkilledAgents/RecursiveSkilledAgent.mjs",
    discovery_modules=(
        "RecursiveSkilledAgents/constants/skillFileTypes.mjs",
        "RecursiveSkilledAgents/services/SkillDiscoveryService.mjs",
        "RecursiveSkilledAgents/RecursiveSkilledAgent.mjs",
    ),
    session_modules=("LLMAgents/AgenticSession.mjs", "LLMAgents/SOPAgenticSession.mjs"),
    agent_field="recursiveAgent",
    members={
        "args": (
            *COMMON["args"],
            Member("recursiveAgent", "RecursiveSkilledAgent", "The agent that runs this skill."),
            Member("sessionMemory", "Map", "Lasts between the calls of one session."),
            Member("user", "object | null", "`context.user`, or null."),
            Member("attachments", "array", "`context.attachments`, or an empty array."),
        ),
        "agent": (
            Member(
                "executePrompt",
                "(text, { skillName, context })",
                "Runs the named skill and resolves to `{ skill, result }`. With no name, "
                "the model picks one.",
            ),
            *COMMON["agent"],
            Member("executeWithReviewMode", "(text, options, mode)", "`executePrompt` with a review."),
            Member("executePromptWithReview", "(text, options)", "`executePrompt`, model-reviewed."),
            Member("awaitPreparations", "()", "Waits for pending code generation."),
            Member("reloadSkills", "()", "Discovers the skills again and returns their number."),
            Member("findSkillFile", "(name)", "A skill's `{ filePath, type, record }`, or null."),
            Member("getStartDir", "()", "The folder from which skills were discovered."),
            Member("getSkillsDir", "()", "The `skills` folder inside the start folder."),
            Member("getUserSkills", "()", "The records of the skills that are not built in."),
            Member("getSessionMemory", "(sessionId)", "The Map of one session, or of the default one."),
            Member("clearSessionMemory", "(sessionId)", "Empties the Map of one session."),
        ),
        "llm": COMMON["llm"],
        "llm-option": (
            *COMMON["llm-option"],
            Member("tier", "string", "Chooses a model by tier, such as `'code'`."),
            Member("model", "string", "A model's own name. A tier such as `'code'` throws here."),
        ),
    },
    rare_members={
        "context": "sessionMemory",
        "result": _RESULT,
        "answer": _RESULT,
        "export": """AnthropicSkillsSubsystem MCPSkillsSubsystem MemoryContainer RecursiveSkilledAgent
            SKILL_FILE_NAMES SKILL_FILE_TYPES SkillDiscoveryService SkillExecutor SkillFileNames
            SkillFileTypes SkillRegistry SkillSelector createSectionKey isDirectory isReadableFile
            parseSkillDocument""",
        "constructor": """additionalSkillRoots dbAdapter enableSummary exposeInternalSkills
            fallbackSessionType inputReader llmAgent onProcessingBegin onProcessingEnd onProcessingProgress
            outputWriter searchUpwards sessionConfig skillFilter tierConfig""",
        "agent": """additionalSkillRoots buildSearchText chooseSkillByHeuristic chooseSkillWithLLM
            cleanupSessions dbAdapter debugLogger deleteSession discoveryService enableSummary
            executePromptWithHumanReview executeWithoutExplicitSkill executor exposeInternalSkills
            fallbackSessionType findAchillesSkillRoots getActionReporter getActiveSessions
            getAdditionalSkillRoots getSessionStats hasSession inputReader isBuiltInSkill logger
            onProcessingBegin onProcessingEnd onProcessingProgress outputWriter pendingPreparations
            readUserPrompt registerDiscoveredSkills registerSkillFromDirectory registerSkillFromFile
            registerSkillsFromRoot registry searchUpwards selectOrchestratorForPrompt selector
            setActionReporter skillAliases skillCatalog skillFilter skillToSubsystem stopCleanupTimer
            subsystemFactory subsystems tierConfig""",
        "llm": f"""{COMMON_RARE_LLM_MEMBERS} classifyMessage getActionReporter getCallLog
            getSupportedModes getSupportedTiers inputReader outputWriter parseMarkdownIdeas
            parseMarkdownKeyValues responseToJSON setActionReporter setDebugEnabled setDebugLogger
            setInputReader setOutputWriter""",
    },
    replacements={"executeSkill": "executePrompt(text, { skillName })", "refreshSkills": "reloadSkills()"},
    exported_paths=(*COMMON_PATHS, "RecursiveSkilledAgents"),
    moved_paths={path: new for path, new in MOVED_PATHS.items() if not path.startswith("services/")},
    skill_call="executePrompt",
    tier_option="tier",
    header_variables={"X-Soul-Agent": "AGENT_NAME"},
    searches="upward",
    answers_to_title=True,
    built_in_skills=(*contract.BUILT_IN_SKILLS, "ask-user"),
    built_ins_win=True,
    hides_orchestrated=False,
    records_have_state=False,
    escapes_entry_path=False,
    generates_at_start=True,
    loads_side_modules=True,
)
