"""What a skill is given in every version of the library. Each profile adds its own."""

from typing import Literal, NamedTuple

Table = Literal[
    "args",
    "agent",
    "llm",
    "llm-option",
    "record",
    "descriptor",
    "context",
    "result",
    "answer",
    "export",
    "constructor",
]
"""Whose members are meant. `llm-option` stands for the options of a model call, `constructor` for those of
the agent's class, and `context` for what the library adds to the caller's. `result` is what a call of a named
skill gives, and `answer` what the agent's `executePrompt` gives."""


class Member(NamedTuple):
    name: str
    signature: str
    doc: str
    profiles: tuple[str, ...] = ()
    """The names of the profiles that have it. `Runtime.members` fills this in."""


class Rewrite(NamedTuple):
    """What stands for a call of a method that is gone, with `$agent`, `$arguments` and `$first` from it."""

    exact: str
    plain: str = ""
    """Shorter, but its result has another shape."""
    alike: tuple[str, ...] = ()
    """The members that both results have."""


RESPONSE_SHAPES = ("text", "code", "json", "json-code")
MODEL_TIERS = ("fast", "deep", "plan", "code", "write", "ultra")
GATEWAY_PREFIX = "soul_gateway/"
"""Before the name of a tier or a model, it chooses the gateway as the provider."""
ANTHROPIC_LIMIT = 1000
"""The tokens of a reply that the library allows over Anthropic's protocol, unless `params` has a limit."""

_LLM_AGENT = Member("llmAgent", "LLMAgent", "Calls the configured model.")

COMMON: dict[Table, tuple[Member, ...]] = {
    "args": (
        Member(
            "promptText", "string", "The raw prompt. Nothing parses it, and Input Format creates no fields."
        ),
        _LLM_AGENT,
        Member("context", "object", "What the caller passed. Each of its keys is also copied onto `args`."),
    ),
    "agent": (
        Member(
            "getSkillRecord",
            "(name)",
            "A skill's `{ name, type, shortName, skillDir, filePath, descriptor }`, or null.",
        ),
        Member("getSkills", "()", "The records of all registered skills."),
        Member("listSkillsByType", "(type)", "The records of one type, such as `'cskill'`."),
        Member("ensureSubsystem", "(type)", "The subsystem that runs one type of skill."),
        Member("shutdown", "()", "Ends the agent's sessions."),
        _LLM_AGENT,
        Member("startDir", "string", "The folder from which skills were discovered."),
    ),
    "llm": (
        Member(
            "executePrompt",
            "(text, { responseShape })",
            "Sends the text in a short task template and resolves to the reply. "
            "`responseShape` is `text`, `code`, `json` or `json-code`; the last two parse the reply.",
        ),
        Member(
            "complete", "({ prompt, history, params })", "Sends the prompt as it is; resolves to the text."
        ),
        Member("cancel", "()", "Aborts the model calls under way."),
    ),
    "record": (
        Member("name", "string", "The long name, such as `shout-cskill`."),
        Member("shortName", "string", "The name of the skill's folder."),
        Member("type", "string", "Such as `'cskill'` or `'orchestrator'`."),
        Member("skillDir", "string", "The skill's folder."),
        Member("filePath", "string", "The path of its descriptor."),
        Member("descriptor", "object", "The descriptor as it was parsed: `{ name, rawContent, sections }`."),
        Member("preparedConfig", "object | null", "What the skill's subsystem made of the descriptor."),
        Member("isInternal", "boolean", "Whether the skill is one of the library's own."),
    ),
    "descriptor": (
        Member("name", "string", "The title."),
        Member("rawContent", "string", "The whole text."),
        Member("sections", "object", "The text under each heading, by keys such as `'input-format'`."),
    ),
    "llm-option": (
        Member(
            "responseShape", " | ".join(f"'{shape}'" for shape in RESPONSE_SHAPES), "How to read the reply."
        ),
    ),
    "context": (),
    "result": (),
    "answer": (),
    "export": (),
    "constructor": (),
}
COMMON_RESULT = "skill preparedConfig result session variables"
COMMON_RARE_LLM_MEMBERS = """detectIntents getInputCounter getOutputCounter interpretMessage
    invokerStrategy name resolveConfirmation startLoopAgentSession startSOPLangAgentSession"""

COMMON_PATHS = (
    *("LLMAgents", "DBTableSkillsSubsystem", "utils/*", "package.json"),
    *("BacklogManager", "BacklogManager/backlogIO.mjs", "BacklogManager/backlogDomain.mjs"),
)
FORMER_PATHS = ("SkilledAgents", "InteractiveSkillsSubsystem", "InteractiveSkillsSubsystem/*")
"""What commits that no profile describes have exported."""
_SERVICES = ("index", "SpecsManager", "IOServices", "InputReader", "OutputWriter", "CLIEventLoop")
MOVED_PATHS = {
    "index.mjs": "",
    **{f"services/{name}.mjs": "" for name in _SERVICES},
    **{f"LLMAgents/{name}.mjs": "LLMAgents" for name in ("index", "LLMAgent", "LLMAgentRegistry")},
    "DBTableSkillsSubsystem/index.mjs": "DBTableSkillsSubsystem",
    "BacklogManager/BacklogManager.mjs": "BacklogManager",
}
