"""One module for each version of the library, with its `PROFILE` and under that profile's name."""

from cskill.base.packages import modules_in

RUNTIMES = (*modules_in(__name__), "any")
"""The names that users can choose. Every command needs them, and few need the profiles themselves."""
