"""Project settings (`cskill.toml`) and the user's own settings."""
