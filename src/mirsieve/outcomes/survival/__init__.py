"""Time to an event, censored for some."""
