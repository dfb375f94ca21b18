"""cskill's own files and limits."""
