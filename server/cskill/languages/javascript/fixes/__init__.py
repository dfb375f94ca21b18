"""The edits that fix faults, move modules and upgrade code."""
