"""The faults that follow from the facts, across the modules that an entry loads."""
