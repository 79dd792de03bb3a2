"""What a page shows of survival."""
