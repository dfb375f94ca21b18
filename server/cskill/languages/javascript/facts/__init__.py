"""What one module holds and does, read from its tree. Nothing here gives a verdict."""
