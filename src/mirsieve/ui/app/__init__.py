"""The app: the same commands in a browser, served to this computer alone.

The server works inside its folder, so every path here is relative, and is the one that a
result's command quotes.
"""
