"""What is known of one skill, for the rules and the editor."""
