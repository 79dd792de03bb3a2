"""A number, or an ordered grade."""
