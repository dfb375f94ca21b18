"""What a skill is, where the skills are, and the files that their authors write."""
