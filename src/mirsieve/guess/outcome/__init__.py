"""Guessing what a survival outcome or a quantity means. Start at `events`."""
