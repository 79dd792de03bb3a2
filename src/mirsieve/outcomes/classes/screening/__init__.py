"""Tests of each miRNA between classes, one method a file."""
