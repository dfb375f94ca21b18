"""One rule a file, grouped by subject. `registry` lists them."""
