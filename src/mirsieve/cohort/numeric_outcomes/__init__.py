"""Reading survival and quantities from a sample sheet."""
