"""An orchestrator: a model plans with the skills that it allows."""

from cskill.skills.kind import DESCRIPTION, Kind, Section

ALLOWED = Section(
    "Allowed Skills",
    ("allowed-skills", "skill-allowlist", "skill-allow-list", "skills"),
    "The skills that the plan may use, one name a line. An empty list allows every skill.",
    lists_skills=True,
    must_be_whole=True,
)
PREPARATION = Section(
    "Preparation",
    ("preparation", "prep", "context-prep"),
    "What to gather before planning.",
    must_be_whole=True,
)
ALLOWED_IN_PREPARATION = Section(
    "Allowed Prep Skills",
    ("allowed-prep-skills", "allowed-preparation-skills", "prep-skills"),
    "The skills that preparation may use, one name a line.",
    lists_skills=True,
    must_be_whole=True,
)
INSTRUCTIONS = Section(
    "Instructions",
    ("instructions", "guidance", "overview", "orchestration-guidance"),
    "What the model is told while it plans.",
    must_be_whole=True,
)
AGENTS = ("allowed-agents", "agents", "agent-allowlist")
SESSION_TOOLS = ("final_answer", "cannot_complete", "clarify_context")
"""A planner has these beside the skills."""

KIND = Kind(
    "oskill",
    "oskill.md",
    "orchestrator",
    rank=2,
    sections=(DESCRIPTION, INSTRUCTIONS, ALLOWED, PREPARATION, ALLOWED_IN_PREPARATION),
    other_keys=("session", "session-type", *AGENTS),
    can_run=True,
    has_template=True,
    plans=True,
)
