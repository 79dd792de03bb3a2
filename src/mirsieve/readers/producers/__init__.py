"""Tables in which each sample has a column for each measure."""
