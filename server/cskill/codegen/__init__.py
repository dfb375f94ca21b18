"""Turns specs into code: plan, ask, verify, and only then write."""
