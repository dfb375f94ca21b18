"""What the fronts can ask for. Each operation takes its working folder as an argument."""
