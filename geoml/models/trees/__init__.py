"""Growing regression trees, and turning them into a predictor."""
