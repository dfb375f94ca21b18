"""The disk as cskill sees it: read through a snapshot, watched, and written safely."""
