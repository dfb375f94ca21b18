"""What loading an entry would do, worked out without running it. `interface.py` is the way in."""
