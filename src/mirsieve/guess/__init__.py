"""From files to the options that describe them, or to questions. Only `loading` imports this."""
