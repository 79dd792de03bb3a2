"""Guessing where the names, ids and values are in each file. Start at `inputs`."""
