"""What a fit found, as a record, as tables and in words."""
