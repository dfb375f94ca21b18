"""Every write to a user's file goes through this package."""

EDITS_FOLDER = "edits"
"""In the state folder: the journals of fixes and of new skills."""
