"""The contract between a skill and AchillesAgentLib. Check, run, generate and hover all read it here."""

import re
from typing import Literal, NamedTuple

Runtime = Literal["recursive", "main", "any"]
RUNTIMES: tuple[Runtime, ...] = ("recursive", "main", "any")
Generations = tuple[Runtime, ...]
RECURSIVE: Generations = ("recursive",)
MAIN: Generations = ("main",)
BOTH: Generations = ("recursive", "main")

LIBRARY = "achillesAgentLib"
LIBRARY_NAMES = (LIBRARY, "ploinky-agent-lib")
AGENT_CLASSES: dict[Runtime, str] = {"recursive": "RecursiveSkilledAgent", "main": "MainAgent"}
AGENT_FIELDS: dict[Runtime, str] = {"recursive": "recursiveAgent", "main": "mainAgent"}
MINIMUM_NODE = (20, 19)

SKILLS_FOLDER = "skills"
DESCRIPTOR = "cskill.md"
EXAMPLES = "examples.toml"
SPECS_FOLDER = "specs"
BACKUP_FOLDER = ".backup"
ACTION = "action"
INPUT_FORMAT = "input-format"

JAVASCRIPT_ENTRIES = ("src/index.mjs", "src/index.js")
PYTHON_ENTRY = "src/index.py"
ENTRIES = (*JAVASCRIPT_ENTRIES, PYTHON_ENTRY)
"""The first of these that is a regular file is the entry."""

GENERATOR = "mirror-code-generator"
BUILT_IN_SKILLS: dict[str, Generations] = {
    **dict.fromkeys((GENERATOR, "bash", "edit", "glob", "grep", "read", "webfetch", "write"), BOTH),
    "ask-user": RECURSIVE,
}


class Kind(NamedTuple):
    """A kind of skill, known by its descriptor."""

    name: str
    descriptor: str
    record_type: str
    """The `type` of its record in the library, and the suffix of its long name."""
    generations: Generations


KINDS = {
    kind.name: kind
    for kind in (
        Kind("cskill", DESCRIPTOR, "cskill", BOTH),
        Kind("oskill", "oskill.md", "orchestrator", BOTH),
        Kind("tskill", "tskill.md", "dbtable", BOTH),
        Kind("dcgskill", "dcgskill.md", "dynamic-code-generation", BOTH),
        Kind("mskill", "mskill.md", "mcp", RECURSIVE),
        Kind("skill", "SKILL.md", "anthropic", RECURSIVE),
    )
}
FORMER_DESCRIPTORS = ("cgskill.md", "iskill.md")
FORMER_SKILLS_FOLDER = ".AchillesSkills"


class Member(NamedTuple):
    """A field of `args`, a member of an agent, or an option of a model call."""

    name: str
    signature: str
    doc: str
    generations: Generations = BOTH


ARGUMENTS = (
    Member("promptText", "string", "The raw prompt. Nothing parses it, and Input Format creates no fields."),
    Member("llmAgent", "LLMAgent", "Calls the configured model."),
    Member("context", "object", "What the caller passed. Each of its keys is also copied onto `args`."),
    Member("recursiveAgent", "RecursiveSkilledAgent", "The agent that runs this skill.", RECURSIVE),
    Member("mainAgent", "MainAgent", "The agent that runs this skill.", MAIN),
    Member("sessionMemory", "Map", "Lasts between the calls of one session.", RECURSIVE),
    Member("user", "object | null", "`context.user`, or null.", RECURSIVE),
    Member("attachments", "array", "`context.attachments`, or an empty array.", RECURSIVE),
    Member("model", "string | undefined", "The model that the caller chose, if it chose one.", MAIN),
    Member("signal", "AbortSignal | undefined", "Present if the caller can cancel this call.", MAIN),
)

AGENT_MEMBERS = (
    Member(
        "executePrompt",
        "(text, { skillName, context })",
        "Runs the named skill and resolves to `{ skill, result }`. With no name, the model picks one.",
        RECURSIVE,
    ),
    Member(
        "executePrompt",
        "(text, { context, model, signal })",
        "Lets the model plan with all skills. It ignores `skillName`; `executeSkill` runs one skill.",
        MAIN,
    ),
    Member(
        "executeSkill",
        "(name, text, { context, model, signal })",
        "Runs the named skill and resolves to `{ skill, result }`.",
        MAIN,
    ),
    Member(
        "getSkillRecord",
        "(name)",
        "A skill's `{ name, type, shortName, skillDir, filePath, descriptor }`, or null.",
    ),
    Member("getSkills", "()", "The records of all registered skills."),
    Member("listSkillsByType", "(type)", "The records of one type, such as `'cskill'`."),
    Member("ensureSubsystem", "(type)", "The subsystem that runs one type of skill."),
    Member("shutdown", "()", "Ends the agent's sessions."),
    Member("llmAgent", "LLMAgent", "Calls the configured model."),
    Member("startDir", "string", "The folder from which skills were discovered."),
    Member("buildSkills", "()", "Generates code for skills that have specs and no entry.", MAIN),
    Member("refreshSkills", "()", "Discovers the skills again.", MAIN),
    Member("enableSkills", "(names)", "Makes disabled skills callable again.", MAIN),
    Member("disableSkills", "(names)", "Hides skills from planning and refuses calls to them.", MAIN),
    Member("cancelCurrentSession", "(reason)", "Stops planning and pending model calls.", MAIN),
    Member("executeWithReviewMode", "(text, options, mode)", "`executePrompt` with a review.", RECURSIVE),
    Member("executePromptWithReview", "(text, options)", "`executePrompt`, model-reviewed.", RECURSIVE),
    Member("awaitPreparations", "()", "Waits for pending code generation.", RECURSIVE),
    Member("reloadSkills", "()", "Discovers the skills again and returns their number.", RECURSIVE),
    Member("findSkillFile", "(name)", "A skill's `{ filePath, type, record }`, or null.", RECURSIVE),
    Member("getStartDir", "()", "The folder from which skills were discovered.", RECURSIVE),
    Member("getSkillsDir", "()", "The `skills` folder inside the start folder.", RECURSIVE),
    Member("getUserSkills", "()", "The records of the skills that are not built in.", RECURSIVE),
    Member("getSessionMemory", "(sessionId)", "The Map of one session, or of the default one.", RECURSIVE),
    Member("clearSessionMemory", "(sessionId)", "Empties the Map of one session.", RECURSIVE),
)

LLM_MEMBERS = (
    Member(
        "executePrompt",
        "(text, { responseShape })",
        "Sends the text in a short task template and resolves to the reply. "
        "`responseShape` is `text`, `code`, `json` or `json-code`; the last two parse the reply.",
    ),
    Member("complete", "({ prompt, history, params })", "Sends the prompt as it is; resolves to the text."),
    Member("cancel", "()", "Aborts the model calls under way."),
)

RESPONSE_SHAPES = ("text", "code", "json", "json-code")
MODEL_TIERS = ("fast", "deep", "plan", "code", "write", "ultra")
MODEL_OPTIONS = (
    Member("responseShape", " | ".join(f"'{shape}'" for shape in RESPONSE_SHAPES), "How to read the reply."),
    Member("tier", "string", "Chooses a model by tier, such as `'code'`.", RECURSIVE),
    Member("model", "string", "A model's own name. A tier such as `'code'` throws here.", RECURSIVE),
    Member("model", "string", "Chooses a model by name or by tier, such as `'code'`.", MAIN),
)

# Members that exist but that authors seldom need: never reported as missing, never suggested.
_RARE_AGENT_MEMBERS = {
    "recursive": """additionalSkillRoots buildSearchText chooseSkillByHeuristic chooseSkillWithLLM
        cleanupSessions dbAdapter debugLogger deleteSession discoveryService enableSummary
        executePromptWithHumanReview executeWithoutExplicitSkill executor exposeInternalSkills
        fallbackSessionType findAchillesSkillRoots getActionReporter getActiveSessions
        getAdditionalSkillRoots getSessionStats hasSession inputReader isBuiltInSkill logger
        onProcessingBegin onProcessingEnd onProcessingProgress outputWriter pendingPreparations
        readUserPrompt registerDiscoveredSkills registerSkillFromDirectory registerSkillFromFile
        registerSkillsFromRoot registry searchUpwards selectOrchestratorForPrompt selector
        setActionReporter skillAliases skillCatalog skillFilter skillToSubsystem stopCleanupTimer
        subsystemFactory subsystems tierConfig""",
    "main": """context debugSkillRegistrationSummary disableInternalSkills logger reasoningEffort
        subsystemFactory supervisor""",
}
_RARE_LLM_MEMBERS_IN_BOTH = """detectIntents getInputCounter getOutputCounter interpretMessage
    invokerStrategy name resolveConfirmation startLoopAgentSession startSOPLangAgentSession"""
_RARE_LLM_MEMBERS = {
    "recursive": f"""{_RARE_LLM_MEMBERS_IN_BOTH} classifyMessage getActionReporter getCallLog
        getSupportedModes getSupportedTiers inputReader outputWriter parseMarkdownIdeas
        parseMarkdownKeyValues responseToJSON setActionReporter setDebugEnabled setDebugLogger
        setInputReader setOutputWriter""",
    "main": f"{_RARE_LLM_MEMBERS_IN_BOTH} logger modelConfig reasoningEffort setModelConfig",
}


_NOT_IN_NAMES = re.compile(r"[^a-z0-9_-]+")


def generations(runtime: Runtime) -> Generations:
    return BOTH if runtime == "any" else (runtime,)


def available(members: tuple[Member, ...], runtime: Runtime) -> list[Member]:
    """The members that exist in this generation; for `any`, in either."""
    return [member for member in members if runtime == "any" or runtime in member.generations]


def agent_member_names(runtime: Runtime) -> set[str]:
    return _names(AGENT_MEMBERS, _RARE_AGENT_MEMBERS, runtime)


def llm_member_names(runtime: Runtime) -> set[str]:
    return _names(LLM_MEMBERS, _RARE_LLM_MEMBERS, runtime)


def _names(members: tuple[Member, ...], rare: dict[str, str], runtime: Runtime) -> set[str]:
    documented = {member.name for member in available(members, runtime)}
    return documented.union(*(rare[generation].split() for generation in generations(runtime)))


def normalise_name(name: str) -> str:
    """A skill's name as the library compares it."""
    return _NOT_IN_NAMES.sub("-", name.lower()).strip("-")


def long_name(folder_name: str, title: str | None, kind: str, generation: Runtime) -> str:
    """The `name` of a skill's record, such as `shout-cskill`."""
    base = title if generation == "recursive" and title else folder_name
    return normalise_name(f"{normalise_name(base)}-{KINDS[kind].record_type}")


def aliases(folder_name: str, title: str | None, kind: str, runtime: Runtime) -> set[str]:
    """The normalised names that a skill answers to; for `any`, in either generation."""
    names = {normalise_name(folder_name)}
    for generation in generations(runtime):
        names.add(long_name(folder_name, title, kind, generation))
        if generation == "recursive" and title:
            names.add(normalise_name(title))
    return names - {""}
