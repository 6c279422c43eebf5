"""The kind `equation`: a search for the form, and the two classic forms."""
