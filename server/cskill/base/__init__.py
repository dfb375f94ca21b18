"""Plain values and text. Nothing here knows of skills."""
