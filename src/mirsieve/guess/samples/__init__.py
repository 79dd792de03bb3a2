"""Guessing who the samples are. Start at `join`, then `selection`."""
