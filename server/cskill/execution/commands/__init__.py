"""Runs a command line of a `SKILL.md` skill, as a coding agent would."""
