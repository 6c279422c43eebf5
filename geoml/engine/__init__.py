"""Where work runs, and what the machine and its scheduler say about it. Nothing here knows of models."""
