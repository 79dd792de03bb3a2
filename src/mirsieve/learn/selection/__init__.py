"""Training rows to an order of miRNAs."""
