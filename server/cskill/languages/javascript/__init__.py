"""JavaScript as Node loads it, worked out without running it."""
