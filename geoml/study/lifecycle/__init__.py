"""Starting a run, resuming it, and what is written when."""
