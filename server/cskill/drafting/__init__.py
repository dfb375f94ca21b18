"""Drafts examples with no model: makes up prompts, runs them, and keeps the few that show something."""
