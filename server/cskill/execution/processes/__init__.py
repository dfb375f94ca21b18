"""Starting a process under a guard that ends all that it leaves, and talking to it."""
