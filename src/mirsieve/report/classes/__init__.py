"""What a page shows of classes."""
