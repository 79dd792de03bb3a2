"""Reporting guidelines, answered as far as a run can answer them."""
