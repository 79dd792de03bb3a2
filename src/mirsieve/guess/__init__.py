"""From files to the options that describe them, or to questions. Start at `cohort`."""
