"""Every guess about what a column or a row is."""
