"""`SKILL.md`: how each coding agent reads it, and whether the commands in it work.

Nothing here is imported until a workspace has such a file.
"""
