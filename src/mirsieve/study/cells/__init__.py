"""Cells, and the one reading of the placeholders, numbers and dates in them."""
