"""A study: what its file says, and reading its cohorts as it says. Nothing here guesses."""
