"""Survival and quantities: their vocabulary, and reading them from the sheet."""
