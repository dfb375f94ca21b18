"""From specs to code."""
