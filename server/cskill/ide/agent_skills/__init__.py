"""Editor features in the Markdown and the scripts of a `SKILL.md` skill."""
