"""Private copies of a project, in which a skill can write what it likes."""
