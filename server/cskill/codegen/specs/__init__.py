"""From code to specs. The code itself is never written."""
