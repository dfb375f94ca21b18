"""One module for each kind of skill, with its `KIND`. Adding a module adds a kind."""
