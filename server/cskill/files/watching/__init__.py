"""Notices when a file that a snapshot has read changes."""
