"""What the numbers are: scale, gaps and features."""
