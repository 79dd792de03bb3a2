"""What the command line and the app are both made from: the commands, and what each one says.

Importing it loads no numeric library, so that help starts at once.
"""
