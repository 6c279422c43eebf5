"""From a run to a decision: the settings that reach a value, and design charts."""
