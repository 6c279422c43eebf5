"""What the spec asks of the cells: select, replace and derive."""
