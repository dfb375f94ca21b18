"""A documented command starts a bundled script by its own path, and the system cannot run it.

Without an execute bit, the shell answers "Permission denied". Installers keep a file's mode. Where git does
not trust the disk's modes, as on Windows, the mode in its index counts. Without a `#!` line, the shell reads
Python or JavaScript as a shell script.

Commit the script with the bit (`git add --chmod=+x`), or put its interpreter before it.
"""

from cskill.rules.rule import for_coding_agents, rule_of_faults

# Found in agent_skills/direct_runs.py: direct_run_fault
check = rule_of_faults("not-executable", "warning", __doc__, for_coding_agents)
