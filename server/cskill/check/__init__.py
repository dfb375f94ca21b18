"""Runs the rules over skills: once, from a cache, or continuously."""
