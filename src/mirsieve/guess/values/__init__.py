"""Guessing what the numbers are, and which columns may be markers. Start at `tables`."""
