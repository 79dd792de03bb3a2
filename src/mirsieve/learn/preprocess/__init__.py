"""Normalise, filter, impute and balance: learn on training rows, apply to any."""
