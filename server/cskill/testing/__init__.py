"""Examples as tests: running them apart from the project, judging them, and writing them down."""
