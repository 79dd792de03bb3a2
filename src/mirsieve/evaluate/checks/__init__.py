"""Each check of a panel is one module here, and one line in the catalogue."""
