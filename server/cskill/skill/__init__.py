"""What a skill is: the runtime's contract, and the files that authors write."""
