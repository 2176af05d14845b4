"""Values that gave way to bait, and that do more than log in. What the real one leads to cannot have run."""
