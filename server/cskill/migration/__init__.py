"""Bringing skills up to a version of the library: the rewrites, what is left by hand, and the proof."""
