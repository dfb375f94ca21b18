"""Runs skills, in child processes that never outlive the run."""
