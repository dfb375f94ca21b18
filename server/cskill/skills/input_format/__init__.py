"""What Input Format promises about the prompt. It is prose, so whatever cannot be read is unknown."""
