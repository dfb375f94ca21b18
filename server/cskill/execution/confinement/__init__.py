"""Keeps a run's writes in its scratch copy, and its processes off the network.

The child's own functions refuse on every system, and know the line at fault. Beneath them, the system's guard
also holds child processes and native code. All follow one set of `Rules`, and add to one report.
"""
