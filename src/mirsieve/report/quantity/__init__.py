"""What a page shows of a quantity."""
