"""The way from a file to a table, through the other packages here."""
