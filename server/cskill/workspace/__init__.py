"""Files as cskill sees them: the disk under unsaved buffers, and where the skills are."""
