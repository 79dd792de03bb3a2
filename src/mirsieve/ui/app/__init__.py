"""The app: an editor of study files in a browser, served to this computer alone.

A page is drawn from what is saved, and every control sends one edit. The server works inside its
folder, so every path here is relative, and is the one that a result's command quotes.
"""
