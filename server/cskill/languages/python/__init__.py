"""Python entries, understood without running them."""
