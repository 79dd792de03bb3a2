"""From grids to tables: the expression values and the sample sheets, read as their layouts say."""
