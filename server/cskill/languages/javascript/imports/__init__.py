"""Where imports lead, and which binding each imported name means."""
