"""Knows secrets, by value and by form. Every prompt and every recorded example passes through here."""
